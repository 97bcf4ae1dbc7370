"""Fine-tuning through the workflow, and every kind of system in one score table."""

import shutil

import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM

from project import Project
from texts import ENGLISH, GERMAN, SENTENCES
from winnow_mt.tables import read_table

pytestmark = pytest.mark.full
DAYS = [("Monday", "Montag"), ("Tuesday", "Dienstag"), ("Friday", "Freitag"), ("Sunday", "Sonntag")]
PAIRS = [(f"{day}: {en}", f"{tag}: {de}") for en, de in SENTENCES for day, tag in DAYS]


def tuning(folder, base, **settings):
    project = Project(folder)
    (folder / "pairs.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in PAIRS))
    corpus = {"source": "en", "target": "de", "files": "pairs.tsv", "checks": []}
    model = {"trainer": "trl", "base": str(base), "data": "pairs", "batch": 4, "save_every": 4}
    project.config = {
        "cache": "cache",
        "corpora": {"pairs": corpus},
        "models": {"m": model | settings},
    }
    return project


def losses(project):
    return [point["loss"] for point in project.read("_models/m/summary.json")["curve"]]


def weights(project):
    return load_file(project.folder / "results/_models/m/model/model.safetensors")


def test_every_kind_of_system_reaches_the_table(tmp_path, base, smollm):
    project = tuning(tmp_path, base, learning_rate=2e-4, epochs=2, save_every=100)
    project.config["corpora"]["pairs"] |= {"metric": "similarity", "keep": 1}
    project.config["subsets"] = {"best": {"corpus": "pairs", "threshold": 0.5, "size": 30}}
    project.config["models"]["m"]["data"] = "best"
    project.write("text.txt", [f"Sunday: {text}" for text in ENGLISH[:2]])
    project.write("ref.txt", [f"Sonntag: {text}" for text in GERMAN[:2]])
    tower = {"engine": "ctranslate2", "model": str(smollm), "samples": 0, "greedy": True}
    project.config |= {
        "testsets": {
            "text": {"path": "text.txt", "reference": "ref.txt", "source": "en", "target": "de"}
        },
        "generators": {
            "tower": tower | {"max_tokens": 64},
            "converted": {"model": "m", "engine": "ctranslate2"},
        },
        "systems": {
            "tuned": {"generators": ["m"]},
            "converted": {"generators": ["converted"]},
            "tower": {"generators": ["tower"]},
            "self-refined": {"generators": ["tower"], "draft": "tower"},
            "edited": {"generators": ["tower"], "draft": "tuned"},
            "guided": {"generators": ["tower"], "draft": "tuned", "metrics": ["similarity"]},
        },
    }
    assert project.run("all")["edit"] == 2  # the last two share their edits
    print(losses(project))
    assert losses(project)[-1] < losses(project)[0] / 2
    [comparison] = project.read("_tables/text.json")["comparisons"]
    assert list(comparison["systems"]) == list(project.config["systems"])
    for system in ("tuned", "converted"):
        candidates = read_table(tmp_path / f"results/{system}/text/candidates.parquet")
        assert candidates["truncated"].to_pylist() == [False, False]  # it stopped at its end token
        assert comparison["systems"][system]["chrf"]["score"] > 80


def test_examples_do_not_see_each_other_and_processes_change_nothing(tmp_path, shallow):
    project = tuning(tmp_path, shallow, learning_rate=1e-3, held_out=2, batch=4)
    project.run("results/_models/m/model")
    alone = losses(project)

    model, total, count = AutoModelForCausalLM.from_pretrained(shallow), 0, 0
    for row in read_table(tmp_path / "results/_models/m/work/examples/valid.parquet").to_pylist():
        size = sum(label != -100 for label in row["labels"])
        total += size * model(**{key: torch.tensor([ids]) for key, ids in row.items()}).loss.item()
        count += size
    assert alone[0] == pytest.approx(total / count, abs=1e-3)

    shutil.rmtree(tmp_path / "results/_models")
    project.config["models"]["m"]["processes"] = 2
    project.run("results/_models/m/model")
    assert len(alone) == 3
    assert losses(project)[1] == pytest.approx(alone[1], abs=1e-2)  # the last batch is filled up


@pytest.mark.parametrize("lora", [None, 4])
def test_a_killed_run_ends_as_an_undisturbed_one(tmp_path, shallow, lora):
    project = tuning(tmp_path, shallow, learning_rate=1e-3, epochs=2, lora=lora)
    target, runs = "results/_models/m/model", tmp_path / "results/_models/m/work/runs"
    # It is killed while this checkpoint is being written.
    assert project.kill_when(lambda: any(runs.glob("*/checkpoint-8")), target)
    project.run(target)
    assert "resuming" in project.last.stdout
    assert "update 0," not in project.last.stdout
    assert not any(runs.glob("*/checkpoint-*"))
    resumed, curve = weights(project), losses(project)
    assert curve[-1] < curve[0]
    assert resumed.keys() == load_file(shallow / "model.safetensors").keys()

    shutil.rmtree(tmp_path / "results/_models")
    project.run(target)
    assert losses(project) == curve
    torch.testing.assert_close(weights(project), resumed)
