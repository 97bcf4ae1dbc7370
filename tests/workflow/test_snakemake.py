"""The real workflow, with real small models."""

import json
import os
import shutil

import pytest

from loopback import serving
from project import RESULTS
from texts import ENGLISH, GERMAN
from winnow_mt.errors import WinnowError
from winnow_mt.tables import read_settings


def test_each_change_reruns_only_what_it_affects(project):
    assert project.run()["sample"] == 1
    assert project.translation().split("\n\n")[3].startswith("Das Museum ist")
    assert project.stored("samples") == 4 * 2  # the greedy output, and one block
    assert project.run() == {}

    project.system["metrics"] = ["consensus", "similarity"]
    assert project.run() == {"fetch": 1, "score": 1, "select": 1, "assemble": 1, "translations": 1}
    pairs = {(row["source"], row["text"]) for row in project.candidates().to_pylist()}
    assert project.stored("scores") == len(pairs)

    project.system["weights"] = {"similarity": 3}
    assert project.run() == {"select": 1, "assemble": 1, "translations": 1}
    for row in project.candidates().to_pylist():
        assert row["mean_rank"] == (row["rank_consensus"] + 3 * row["rank_similarity"]) / 4

    project.write("text.txt", [ENGLISH[0], ENGLISH[5], *ENGLISH[2:4]])
    os.utime(project.folder / "text.txt", (0, 0))  # as when an older copy is put back
    project.run()
    assert "17/17 samples" in project.last.stdout
    assert project.stored("samples") == 5 * 2
    pairs |= {(row["source"], row["text"]) for row in project.candidates().to_pylist()}
    assert project.stored("scores") == len(pairs)


def test_shards_and_decoding_settings_draw_only_the_samples_that_they_change(project):
    project.make()
    before = project.candidates()
    project.config["shards"] = 5  # one more than there are paragraphs
    assert project.make()["sample"] == 5
    assert project.stored("samples") == 4 * 2
    assert project.candidates()["score_consensus"] == before["score_consensus"]

    project.config["shards"], project.config["generators"]["t5"]["top_p"] = 1, 0.9
    project.make()
    assert project.stored("samples") == 4 * 2 + 4  # greedy decoding has no top-p


def test_raising_n_equals_a_fresh_run(project):
    project.config["generators"]["t5"]["samples"] = 5
    project.make()
    assert len(project.candidates()) == 4 * 6
    project.config["generators"]["t5"]["samples"] = 40
    project.make()
    assert "128/128 samples" in project.last.stdout
    raised = project.candidates()

    shutil.rmtree(project.cache / "store")
    shutil.rmtree(project.folder / "results")
    project.run("-c1")
    assert project.candidates().equals(raised)


def test_one_output_can_be_the_target(project):
    jobs = project.run("results/_shared/text/paragraphs.parquet")
    assert jobs == {"segment": 1}
    assert project.run("-n", f"{RESULTS}/summary.json")["assemble"] == 1


@pytest.mark.parametrize(("preset", "scores"), [("cpu", 4), ("gpu", 4), ("kaze", 6)])
def test_a_dry_run_shows_the_whole_plan_without_a_download(project, preset, scores):
    project.config = {"preset": preset, "shards": 3}
    jobs = project.run("all", "-n")
    assert jobs["score"] == 3 * scores
    assert jobs["verify_metric"] == (6 if preset == "kaze" else 0)
    assert not (project.folder / "resources").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"metrcs": []}, "unknown key: did you mean 'metrics'"),
        ({"candidates": {"text": ["none.txt"]}}, "none.txt: no such file"),
        ({"candidates": {"text": ["short.txt"]}}, "short.txt has 2 paragraphs, but text.txt has 4"),
    ],
)
def test_a_fault_shows_before_any_job(project, change, message):
    project.write("short.txt", GERMAN[:2])
    project.system |= change
    assert project.run(succeeds=False) == {}
    assert message in project.last.stderr
    assert "Traceback" not in project.last.stderr


def test_all_metrics_choose_among_files_and_samples(project, standin):
    project.write("text.txt", [" ".join(ENGLISH[:2]), *ENGLISH[2:4]])
    project.write("reference.txt", [" ".join(GERMAN[:2]), *GERMAN[2:4]])
    project.write("junk.txt", [" ".join(ENGLISH[:2]), "Übersetzung: " + GERMAN[2], "ja " * 20])
    project.config["testsets"]["text"]["reference"] = "reference.txt"
    project.config["generators"]["t5"]["samples"] = 2
    kinds = ["kiwi", "comet", "metricx", "remedy"]
    project.config["metrics"] = {k: {"kind": k, "model": str(standin(k))} for k in kinds}
    project.system |= {"metrics": kinds, "candidates": {"text": ["junk.txt"]}}
    project.make()

    rows = project.candidates().to_pylist()
    assert [row["origin"] for row in rows] == ["junk", "t5", "t5", "t5"] * 3
    assert [row["flaw"] for row in rows[::4]] == ["copy", "commentary", "loop"]
    assert [row["origin"] for row in rows if row["selected"]] == ["t5"] * 3
    for kind, best in [("kiwi", max), ("comet", max), ("metricx", min), ("remedy", max)]:
        first = min(rows[:4], key=lambda row, kind=kind: row[f"rank_{kind}"])
        assert first[f"score_{kind}"] == best(row[f"score_{kind}"] for row in rows[:4])
    settings = read_settings(project.folder / RESULTS / "candidates.parquet")
    assert all(settings["metrics"][kind]["revision"] for kind in kinds)


def test_a_changed_model_folder_is_scored_again(project, standin):
    folder = shutil.copytree(standin("remedy"), project.folder / "model")
    project.write("a.txt", GERMAN[:4])
    project.config["metrics"] = {"remedy": {"model": "./model"}}
    project.system |= {"generators": [], "metrics": ["remedy"], "candidates": {"text": ["a.txt"]}}
    project.make()
    before = project.candidates()["score_remedy"]
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"attn_logit_softcapping": 50.0}))
    project.make()
    assert project.candidates()["score_remedy"] != before


def test_a_test_set_can_be_a_url(project, monkeypatch):
    monkeypatch.setattr("tenacity.wait_exponential.__call__", lambda *_: 0)
    project.write("a.txt", GERMAN[:1])
    project.system |= {"generators": [], "candidates": {"text": ["a.txt"]}}
    with serving(200, b"Hello.\n", Content_Length=99) as url:
        project.config["testsets"]["text"]["path"] = f"{url}/text.txt"
        with pytest.raises(WinnowError, match="cannot download"):
            project.make()
    with serving(200, b"\nHello.\n") as url:
        project.config["testsets"]["text"]["path"] = f"{url}/text.txt"
        project.make()
    assert project.translation() == f"\n{GERMAN[0]}\n"
