"""What release 0.3.1 wrote or would write. A change here breaks users' stores, models or results.

Every expected value was recorded by running that release.
"""

import json
import shutil
from pathlib import Path

import pytest
import yaml

from texts import ENGLISH, GERMAN, SENTENCES, long_pair
from winnow_mt.core.files import digest, file_digest
from winnow_mt.generate.engine import Request
from winnow_mt.steps import finetune, train_nmt
from winnow_mt.tables import read_settings, read_table
from winnow_mt.train.settings import LlmSettings, NmtSettings

RELEASED = Path(__file__).with_name("released") / "format-1"


def test_a_released_project_opens_whole_and_nothing_is_computed_again(project):
    shutil.copytree(RELEASED, project.folder, dirs_exist_ok=True)
    shutil.copytree(RELEASED / "resources/store", project.cache / "store")
    results = project.folder / "results/mine/letters"
    before = read_table(results / "candidates.parquet")
    assert before["selected"].to_pylist().count(True) == 3

    project.config = yaml.safe_load((RELEASED / "config.yaml").read_text())
    project.config["cache"] = str(project.cache)
    project.run("translations", "--forceall")
    costs = read_settings(results / "candidates.parquet")["costs"]
    computed = {cost["stage"]: cost["computed"] for cost in costs}
    assert (computed["sample t5"], computed["score similarity"]) == (0, 0)
    assert read_table(results / "candidates.parquet").equals(before)
    expected = (RELEASED / "results/mine/letters/translation.txt").read_bytes()
    assert (results / "translation.txt").read_bytes() == expected


@pytest.mark.parametrize(
    ("request_", "key"),
    [
        (Request([1, 2], 1, 8), "eee114d52977ad5643758f8dbee9f046"),
        (Request([1, 2], 1, 8, beam=5), "5d08b05e22c2608bcf1902739d3f6ba7"),
        (
            Request([{"role": "user", "content": "é"}], 16, 8, 0.6, 0.95, 256, 7),
            "437fe2b74de0aaf3b46fd8798a0305f0",
        ),
    ],
)
def test_the_keys_of_samples(request_, key):
    assert request_.key == key


@pytest.mark.parametrize(
    ("module", "settings", "folder"),
    [
        (train_nmt, NmtSettings(), "e13a659bf2a550e0"),
        (train_nmt, NmtSettings(layers=2, arguments=["--x"]), "4ce3878612477c80"),
        (finetune, LlmSettings(), "5b7195910e9d7410"),
        (finetune, LlmSettings(lora=8), "29a0ae971215b509"),
    ],
)
def test_the_folders_of_trainings(module, settings, folder, tmp_path):
    (tmp_path / "data.json").write_text('{"digest": "data"}')
    base = dict.fromkeys(("name", "revision", "tokenizer_revision"), "r")
    (tmp_path / "base.json").write_text(json.dumps(base | {"folder": ".", "tokenizer": "."}))
    common = {"name": "m", "settings": settings, "runs": tmp_path / "runs", "summary": None}
    common["environment"] = tmp_path / "absent.txt"  # so it stops once the folder is made
    with pytest.raises((FileNotFoundError, KeyError)):  # noqa: PT012
        if module is train_nmt:
            train_nmt.train_nmt(data=tmp_path, checkpoint=None, **common)
        else:
            finetune.finetune(examples=tmp_path, base=tmp_path / "base.json", output=None, **common)
    assert [path.name for path in (tmp_path / "runs").iterdir() if path.is_dir()] == [folder]


def test_selection_evaluation_cleaning_and_training_data(project, smollm):
    sources = [" ".join(ENGLISH[:3]), ENGLISH[3], long_pair(5).source]
    references = [" ".join(GERMAN[:3]), GERMAN[3], long_pair(5).candidate]
    project.write("text.txt", sources)
    project.write("ref.txt", references)
    changes = [("Zug", "Bus"), ("Meer", "See"), ("Brot", "Obst"), ("Das", "Note: Das")]
    for number, change in enumerate(changes):
        project.write(f"{number}.txt", [text.replace(*change) for text in references])
    pairs = [(f"{a} {n}", f"{b} {n}") for a, b in SENTENCES for n in range(3)]
    pairs += [pairs[0], ("a &amp; b", "a &amp; b"), ("Yes", GERMAN[1])]
    (project.folder / "pairs.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in pairs))

    project.config["testsets"]["text"]["reference"] = "ref.txt"
    project.system |= {"generators": [], "candidates": {"text": [f"{n}.txt" for n in range(4)]}}
    project.system["recombine"] = True
    corpus = {"source": "en", "target": "de", "files": "pairs.tsv", "shards": 2}
    project.config["corpora"] = {"c": corpus | {"checks": ["identical", "ratio", "duplicate"]}}
    project.config["models"] = {
        "nmt": {"trainer": "fairseq", "data": "c", "vocabulary": 320},
        "llm": {"trainer": "trl", "data": "c", "base": str(smollm)},
    }
    files = {
        "demo/text/translation.txt": "c99d0cf0bd3a24b3a55d7aa7b727d4c3",
        "demo/text/summary.json": "301429a979a852ee1bf0a9b62de24558",
        "demo/text/submission.xml": "c0eb7043d199cef8d4bb1840245e6328",
        "demo/text/submission.jsonl": "09d0bcc808666fd3ff614ccc755c93f1",
        "_tables/text.tsv": "36c135d54ed6e746a1f057a42a816e2f",
        "_corpora/c/clean.de": "6bdcdf478a5b66059a1cd33c6ee35d00",
    }
    data = {
        "_models/nmt/work/data": "118e0f10983b8e36a7975f28aeea8007",
        "_models/llm/work/examples": "40d9ad09952a7930e01dc67415b0d3ca",
    }
    project.run(*(f"results/{path}" for path in (*files, *data)))
    found = {path: file_digest(project.folder / "results" / path) for path in files}
    found |= {path: project.read(f"{path}/data.json")["digest"] for path in data}
    found["candidates"] = digest(project.candidates().to_pylist())
    assert found == files | data | {"candidates": "ae52838811d894c7f28a086581ef8cb0"}
