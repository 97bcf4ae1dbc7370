"""The Python interface and `winnow score`, which run without the workflow."""

import json
import re

import pytest
import torch
from sacrebleu import CHRF
from transformers import AutoModel, AutoTokenizer
from typer.testing import CliRunner

from texts import ENGLISH, GERMAN
from winnow_mt import WORKFLOW
from winnow_mt.api import Winnow
from winnow_mt.cli.app import app
from winnow_mt.core.segment import Pair
from winnow_mt.errors import WinnowError

pytestmark = pytest.mark.usefixtures("workspace")


def score(*arguments):
    return CliRunner().invoke(app, ["score", *map(str, arguments)], catch_exceptions=False).stdout


def test_python_translates_as_the_workflow_does(project, capsys):
    sources = [" ".join(ENGLISH[:2]), ENGLISH[2]]
    project.write("text.txt", sources)
    project.config["generators"]["t5"]["samples"] = 4
    winnow = Winnow("EN", "deu_Latn", "demo", samples=4, metrics=["consensus"])
    first, blank, second = winnow.translate([sources[0], " ", sources[1]])
    pools = winnow.sample(sources)
    assert capsys.readouterr() == ("", "")
    project.run()
    assert (f"{first}\n\n{second}\n", blank) == (project.translation(), "")
    assert "samples," not in project.last.stdout  # they share the store
    assert pools[1] == project.candidates()["text"].to_pylist()[-5:]
    assert winnow.select(sources[1:], pools[1:]) == [second]
    assert winnow.translate([]) == winnow.select([], []) == winnow.score([], [], "consensus") == []


def test_the_documented_examples_run():
    examples = re.findall(r"```python\n(.*?)```", (WORKFLOW / "docs/python.md").read_text(), re.S)
    names = {}
    exec(examples[0], names)
    assert names["best"][0].startswith("Der Zug")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda w: w.translate("One text."), "a list of strings"),
        (lambda w: w.select(["One."], ["Eins."]), "a list of strings"),
        (lambda w: w.select(["One."], [[]]), "pool 0 has 0"),
        (lambda w: w.select(["One.", "Two."], [["Eins."]]), "2 paragraphs and 1 pools"),
        (lambda w: w.score(["One."], [], "kiwi"), "1 sources, 0 translations"),
        (lambda w: w.score(["One."], ["Eins."], "comet"), "comet needs references"),
        (lambda w: w.score(["One."], ["Eins."], "kiwy"), "did you mean 'kiwi'"),
    ],
)
def test_a_wrong_call_is_explained(call, message):
    with pytest.raises(WinnowError, match=message):
        call(Winnow("en", "de", "demo"))


def test_scores_equal_transformers_and_keep_their_lines(tmp_path, minilm):
    (tmp_path / "src").write_bytes(f"{ENGLISH[0]}\r\n  \r\n{ENGLISH[1]}".encode("utf-8-sig"))
    (tmp_path / "a.txt").write_text(f"{GERMAN[0]}\n\n{GERMAN[1]}\n")
    (tmp_path / "b.txt").write_text(f"{GERMAN[1]}\n\n\n")
    first, blank, last = score("a.txt", "b.txt", "-s", "src", "-m", "Similarity").splitlines()

    tokenizer, model = AutoTokenizer.from_pretrained(minilm), AutoModel.from_pretrained(minilm)

    def cosine(*texts):
        states = [model(**tokenizer(text, return_tensors="pt"))[0].mean(1) for text in texts]
        return pytest.approx(torch.cosine_similarity(*states).item(), abs=1e-4)

    assert [*map(float, first.split())] == [cosine(ENGLISH[0], text) for text in GERMAN[:2]]
    assert blank == "\t"
    assert [*map(float, last.split())] == [cosine(ENGLISH[1], text) for text in (GERMAN[1], "")]

    result = json.loads(score("b.txt", "-s", "src", "-r", "a.txt", "-m", "chrf", "--json"))
    expected = CHRF().sentence_score(GERMAN[1], GERMAN[:1]).score
    assert result["b"]["chrf"] == {"score": expected / 2, "scores": [expected, None, 0]}


@pytest.mark.parametrize("options", [[], ["--qe"]])
def test_metricx_records_get_a_prediction(tmp_path, standin, scorer_for, options):
    record = {"id": 7, "source": ENGLISH[0], "hypothesis": GERMAN[1], "reference": GERMAN[0]}
    (tmp_path / "in.jsonl").write_text(json.dumps(record) + "\n\n")
    score("in.jsonl", "-m", "metricx-xl", "--model", standin("metricx"), "-o", "out", *options)
    pair = Pair(ENGLISH[0], GERMAN[1], None if options else GERMAN[0])
    [expected] = scorer_for("metricx").score([pair])
    found = json.loads((tmp_path / "out").read_text())
    assert found == record | {"prediction": pytest.approx(expected, abs=0.05)}  # in bfloat16


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.txt -m kiwi", "give --source"),
        ("a.txt -m kiwi -s a.txt -r a.txt", "kiwi takes no references"),
        ("a.txt -m remedy -s a.txt", "give --from and --to"),
        ("a.txt -m kiwi -s a.txt -o a.txt", "also an input"),
        ("a.txt -m kiwi -s two.txt", "a.txt has 1 lines, but two.txt has 2"),
        ("latin.txt -m kiwi -s a.txt", "latin.txt:1: not utf-8 text: .*--encoding"),
    ],
)
def test_score_refuses_before_any_download(tmp_path, arguments, message):
    for name, text in {"a.txt": "Eins\n", "two.txt": "One\nTwo\n", "latin.txt": "Käse"}.items():
        (tmp_path / name).write_bytes(text.encode("latin-1"))
    with pytest.raises(WinnowError, match=message):
        score(*arguments.split())
