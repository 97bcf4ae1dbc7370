"""`winnow evaluate` and `winnow autorank`, as users run them."""

import csv
import json
import re

import pytest
from sacrebleu import CHRF

from commands import winnow
from loopback import chat_server
from texts import ENGLISH, GERMAN

FILES = ["--source", "src.txt", "--from", "en", "--to", "de", "--lines"]


@pytest.fixture(autouse=True)
def files(workspace, tmp_path):
    texts = {"src": ENGLISH, "ref": GERMAN}
    texts |= {"good": [*GERMAN[:7], "Nein."], "bad": ["", *GERMAN[:7]]}
    for name, lines in texts.items():
        (tmp_path / f"{name}.txt").write_text("\n".join(lines) + "\n")


def scores(*arguments):
    return json.loads(winnow(*arguments, "--json").stdout)


@pytest.mark.parametrize(
    ("pair", "options", "bleu", "chrf"),
    [
        ("ja-zh", [], 22.92, 21.61),
        ("en-zh", [], 33.49, 31.56),
        ("en-ja", ["--tokenize", "char"], 29.84, 26.21),
    ],
)
def test_uva_mt_gets_its_published_scores(data, pair, options, bleu, chrf):
    folder, (source, target) = data / "wmt24", pair.split("-")
    files = [folder / f"system-outputs/{pair}/UvA-MT.txt", "--from", source, "--to", target]
    files += ["--source", folder / f"sources/{pair}.txt", "--lines"]
    files += ["--documents", folder / f"documents/{pair}.docs"]
    files += ["--reference", folder / f"references/{pair}.refA.txt"]
    result = scores("evaluate", *files, *options)
    found = [result["UvA-MT"][metric]["score"] for metric in ("bleu", "chrf")]
    assert found == pytest.approx([bleu, chrf], abs=0.006)  # sacreBLEU's en-zh chrF is 31.5545
    assert "news" in result["UvA-MT"]["bleu"]["domains"]
    assert "canary" not in result["UvA-MT"]["bleu"]["domains"]


def test_autorank_gives_all_41_official_values(data):
    result = scores("autorank", *sorted((data / "wmt25/automatic_scores").iterdir()))
    names = {
        "Shy-hunyuan-MT": "Shy",
        "CommandA-WMT": "CommandA-MT",
        "EuroLLM-22B-pre.": "EuroLLM-22B",
    }
    with (data / "wmt25/autorank.tsv").open() as file:
        rows = [
            (r["System Name"].removesuffix("[M]"), r["AutoRank"])
            for r in csv.DictReader(file, delimiter="\t")
        ]
    official = {names.get(name, name.removesuffix("-pre")): rank for name, rank in rows}
    assert len(official) == 41
    assert {name: f"{row['autorank']['score']:.1f}" for name, row in result.items()} == official


def test_an_empty_line_is_scored_as_empty_and_the_tables_are_written(tmp_path):
    result = scores("evaluate", "good.txt", "bad.txt", *FILES, "--reference=ref.txt", "-o", "out")
    expected = CHRF().corpus_score(["", *GERMAN[:7]], [GERMAN])
    assert result["bad"]["chrf"]["score"] == pytest.approx(expected.score)
    assert result["bad"]["chrf"]["p"] < 0.05
    names = {path.name for path in (tmp_path / "out").iterdir()}
    assert names == {"report.html", "scores.tsv", "scores.md", "scores.tex"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["short.txt", "--reference", "ref.txt"], "short.txt has 1 lines, but .*src.txt has 8"),
        (["--reference", "short.txt"], "short.txt has 1 lines, but .*src.txt has 8"),
        ([], "bleu needs text with references"),
        (["--reference", "ref.txt", "--baseline", "god"], "did you mean 'good'"),
    ],
)
def test_a_fault_gets_one_message(tmp_path, options, message):
    (tmp_path / "short.txt").write_text("Eins\n")
    [line] = winnow("evaluate", "good.txt", *FILES, *options, succeeds=False).stderr.splitlines()
    assert re.search(message, line)


@pytest.mark.full
def test_unbabel_comet_and_the_fast_path_agree(tmp_path, standin):
    shared = {"model": str(standin("comet")), "reference": True}
    metrics = {"fast": {"kind": "comet", **shared}, "theirs": {"kind": "unbabel", **shared}}
    (tmp_path / "my.yaml").write_text(json.dumps({"metrics": metrics}))
    options = ["--reference", "ref.txt", "--config", "my.yaml", "--metrics", "fast,theirs"]
    result = scores("evaluate", "good.txt", *FILES, *options)["good"]
    assert result["fast"]["score"] == pytest.approx(result["theirs"]["score"], abs=1e-4)
    assert "reference:yes" in result["fast"]["signature"]


def test_the_judge_lists_errors_then_scores_and_is_asked_once(tmp_path):
    asked = []

    def reply(body, _):
        [message] = body["messages"]
        asked.append(message["content"])
        if "<errors>" not in asked[-1]:
            return "major - all of it" if "Nein." in asked[-1] else "no errors"
        if "major - all" in asked[-1]:
            return "Hard to say." if body["temperature"] < 0.2 else "20/100"
        return "100"

    with chat_server(reply) as url:
        config = {"generators": {"llm": {"engine": "openai", "url": url, "model": "m"}}}
        config["metrics"] = {"judge": {"kind": "esa", "generator": "llm"}}
        (tmp_path / "my.yaml").write_text(json.dumps(config))
        options = [*FILES, "--config", "my.yaml", "--metrics", "judge"]
        result = scores("evaluate", "good.txt", *options)
        assert result["good"]["judge"]["score"] == (7 * 100 + 20) / 8
        assert "prompts:winnow-" in result["good"]["judge"]["signature"]
        assert len(asked) == 8 * 2 + 2
        assert scores("evaluate", "good.txt", "ref.txt", *options)["ref"]["judge"]["score"] == 100
        assert len(asked) == 8 * 2 + 2 + 2


def test_lines_are_not_scored_as_one_segment_by_mistake():
    result = winnow("evaluate", "good.txt", *FILES[:-1], "--reference", "ref.txt", succeeds=False)
    assert "add --lines" in result.stderr


def test_empty_files_are_no_result(tmp_path):
    for name in ("src", "ref", "good"):
        (tmp_path / f"{name}.txt").write_text("")
    result = winnow("evaluate", "good.txt", *FILES, "--reference", "ref.txt", succeeds=False)
    assert "no text" in result.stderr


@pytest.mark.parametrize(
    ("values", "message"), [("[0.5, Infinity]", "a score by m is infinite"), ('"57"', "needs JSON")]
)
def test_an_imported_score_must_be_a_finite_number_in_a_list(tmp_path, values, message):
    (tmp_path / "a.jsonl").write_text(f'{{"document_id": "d", "metric_scores": {{"m": {values}}}}}')
    assert f"a.jsonl:1: {message}" in winnow("autorank", "a.jsonl", succeeds=False).stderr
