"""The workflow's evaluation, and its report in a real browser."""

import json

import pytest
from sacrebleu import CHRF

from loopback import serving_files
from texts import ENGLISH, GERMAN

MARKUP = "</script><img src=x onerror=alert(1)> <!-- $data 日本語と中文"


def test_quality_against_n_is_what_a_run_at_that_n_gives(project):
    project.write("text.txt", [" ".join(ENGLISH[:3]), *ENGLISH[3:]])
    references = [" ".join(GERMAN[:3]), *GERMAN[3:]]
    project.write("ref.txt", references)
    project.config["testsets"]["text"]["reference"] = "ref.txt"
    project.config["generators"]["t5"]["temperature"] = 1.2
    project.make("all")
    chrf, _ = project.read("demo/text/work/analysis.json")["curves"]
    assert [size for size, _ in chrf["points"]] == [1, 2, 4, 8, 16]

    [comparison] = project.read("_tables/text.json")["comparisons"]
    system, greedy = (comparison["systems"][name] for name in ("demo", "demo (greedy)"))
    assert (chrf["system"], chrf["greedy"]) == (system["chrf"]["score"], greedy["chrf"]["score"])
    assert [m for m in system if system[m]["inflated"]] == ["chrf", "chrf++"]  # by consensus
    assert not any(result["inflated"] for result in greedy.values())
    assert (comparison["baseline"], comparison["independent_metrics"]) == (
        "demo (greedy)",
        ["bleu"],
    )

    for settings, value in [
        ({"samples": 4}, chrf["points"][2][1]),
        ({"samples": 0}, chrf["greedy"]),
    ]:
        project.config["generators"]["t5"] |= {**settings, "greedy": not settings["samples"]}
        project.make()
        output = project.translation().strip().split("\n\n")
        assert CHRF().corpus_score(output, [references]).score == pytest.approx(value)


def test_the_report_works_offline_and_shows_text_as_text(project, page):
    sources = [f"{ENGLISH[i % 8]} ({i})" for i in range(30)]
    german = [f"{GERMAN[i % 8]} ({i})" for i in range(30)]
    records = [
        {"doc_id": f"d{i}", "domain": ["news", "<i>web"][i % 2], "src_text": source}
        | {"refs": {"refA": {"ref": german[i]}} if i else {}}
        for i, source in enumerate(sources)
    ]
    outputs = {"a": german, "b": [text.replace("Zug", f"Bus {MARKUP}") for text in german]}
    files = {
        name: [{"doc_id": f"d{i}", "hypothesis": text} for i, text in enumerate(texts)]
        for name, texts in outputs.items()
    }
    files["theirs"] = [{"document_id": "d1", "metric_scores": {"XCOMET-XL": [0.5, 0.7]}}]
    for name, rows in {"text": records, **files}.items():
        (project.folder / f"{name}.jsonl").write_text("".join(json.dumps(r) + "\n" for r in rows))
    project.config["testsets"]["text"]["path"] = "text.jsonl"
    project.config["testsets"]["bare"] = {"path": "text.txt", "source": "en", "target": "de"}
    project.config["generators"]["t5"]["samples"] = 2
    project.config["systems"]["demo"]["testsets"] = ["bare"]
    project.config["systems"]["mix"] = {
        "candidates": {"text": ["a.jsonl", "b.jsonl"]},
        "metrics": ["consensus"],
    }
    project.config["evaluation"] = {
        "outputs": {"text": {"<b>other</b>": "b.jsonl"}},
        "scores": {"text": ["theirs.jsonl"]},
        "selected_by": {"theirs": ["kiwi"]},
    }
    project.run("all", "results/mix/text/submission.xml")

    page.goto((project.folder / "results/report.html").as_uri())
    text = page.inner_text("main")
    for expected in (
        "<b>other</b>",
        "29 paragraphs",
        "1 more",
        "0.600†",
        "Time and tokens",
        MARKUP,
    ):
        assert expected in text
    assert page.locator("main img, main b, main i").count() == 0
    assert page.locator("article").count() == 25
    page.get_by_text("Show more").click()
    assert page.locator("article").count() == 30
    page.get_by_label("Search").fill("日本語")
    assert page.locator("article").count() == 4
    assert page.locator("article").first.locator("del").first.inner_text().strip() in (
        "Zug",
        f"Bus {MARKUP}",
    )

    page.get_by_role("button", name="bare").click()
    assert "No references" in page.inner_text("main")
    assert (page.locator("svg").count(), page.locator("article").count()) == (1, 4)


def test_an_empty_test_set_and_a_named_one_reach_the_report(project):
    project.write("text.txt", [])
    project.config["generators"]["t5"]["samples"] = 2
    files = {"/DOCUMENT_IDS.tsv": b"d\n"}
    for name, text in (("src.eng", ENGLISH[0]), ("ref.deu", GERMAN[0])):
        files[f"/NTREX-128/newstest2019-{name}.txt"] = text.encode()
    with serving_files(files) as url:
        named = {"name": "ntrex", "mirror": url, "source": "en", "target": "de"}
        project.config["testsets"]["ntrex"] = named
        project.run("all")
    assert project.read("_tables/text.json")["comparisons"] == []
    [comparison] = project.read("_tables/ntrex.json")["comparisons"]
    assert comparison["systems"]["demo"]["chrf"]["score"] > 20
    assert project.run("all") == {}
