"""The cascade, recombination and early stop, through the workflow."""

import json
from xml.etree import ElementTree

from sacrebleu import CHRF

from project import RESULTS
from texts import ENGLISH, GERMAN
from winnow_mt.api import Winnow

WRONG = ["Der Zug ist ein rotes Tier mit Ohren.", "Meine Schwester kauft kein Auto in der Stadt."]


def test_splices_pass_through_the_cascade_and_win(project):
    sources = [" ".join(ENGLISH[:2]), ENGLISH[2]]
    good = [" ".join(GERMAN[:2]), GERMAN[2]]
    pools = [[f"{GERMAN[0]} {WRONG[1]}", f"{WRONG[0]} {GERMAN[1]}", "Nein.", "Doch."], GERMAN[2:6]]
    project.write("text.txt", sources)
    for number, texts in enumerate(zip(*pools, strict=True)):
        project.write(f"{number}.txt", texts)
    project.config["shards"] = 2  # the second has nothing to align
    project.system |= {"generators": [], "candidates": {"text": [f"{n}.txt" for n in range(4)]}}
    project.system |= {"metrics": ["similarity", "consensus"], "weights": {"similarity": 3}}
    project.system |= {"recombine": True, "cascade": {"floor": 3}}
    project.run("all")

    assert project.translation() == "\n\n".join(good) + "\n"
    rows = project.candidates().to_pylist()
    assert next(row["donors"] for row in rows if row["selected"]) == [0, 1]
    assert all(row["score_consensus"] is not None for row in rows)
    assert sum(row["score_similarity"] is not None for row in rows) < len(rows) - 1
    assert Winnow("en", "de", config=project.config).select(sources, pools) == good

    project.system["weights"] = {"consensus": 5}
    assert project.run() == {"select": 1, "assemble": 1, "translations": 1}


def test_the_replay_agrees_with_real_runs(project):
    project.write("text.txt", ["Yes.", " ".join(ENGLISH[:2]), *ENGLISH[4:6]])
    project.write("reference.txt", references := ["Ja.", " ".join(GERMAN[:2]), *GERMAN[4:6]])
    project.config["testsets"]["text"]["reference"] = "reference.txt"
    project.config["generators"]["t5"] = {"samples": 32, "block": 8}
    project.system["metrics"] = ["similarity", "consensus"]

    def outcome():
        rows = project.candidates().to_pylist()
        scored = {(r["source"], r["text"]) for r in rows if r["score_similarity"] is not None}
        chrf = CHRF().corpus_score(project.translation().strip().split("\n\n"), [references])
        return round(chrf.score, 6), sum(row["tokens"] for row in rows), len(scored)

    project.run("tradeoffs", "translations")
    paper, result = outcome(), json.loads((project.folder / RESULTS / "tradeoff.json").read_text())
    assert ElementTree.parse(project.folder / RESULTS / "tradeoff.svg").findall(".//{*}polyline")
    project.system["cascade"], project.config["generators"]["t5"]["min_novelty"] = True, 0.1
    project.make()
    replayed = {
        point["method"]: (round(point["chrf"], 6), point["tokens"]["t5"], *point["pairs"].values())
        for point in result["points"]
        if point["samples"] == 32
    }
    assert (replayed["paper"], replayed["all three"]) == (paper, outcome())
    assert outcome()[1] < paper[1]


def test_kaze_fast_gives_the_costly_metrics_only_shortlists(project):
    project.config = {"preset": "kaze-fast"}
    project.run("all", "-n")
    for round in ("sentences", "spliced"):
        for metric in ("kiwi", "metricx-xxl", "remedy"):
            is_whole = f"work/{round}/1-of-1/{metric}.parquet" in project.last.stdout
            is_cut = f"work/{round}-shortlist/1-of-1/{metric}.parquet" in project.last.stdout
            assert (is_whole, is_cut) == (metric == "kiwi", metric != "kiwi")
