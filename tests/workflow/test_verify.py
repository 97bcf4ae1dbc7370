import json
import shutil

import pytest
import torch

from project import RESULTS
from texts import ENGLISH, GERMAN
from winnow_mt.core.segment import Pair
from winnow_mt.errors import WinnowError
from winnow_mt.models import gemma2
from winnow_mt.score.metrics.metricx import SCORE_TOKEN
from winnow_mt.score.settings import Metric
from winnow_mt.steps.verify import shuffled, verify


@pytest.fixture
def verifying(project):
    def configure(name, folder):
        project.write("text.txt", ENGLISH)
        project.write("a.txt", GERMAN)
        project.config |= {"verify": True, "metrics": {name: {"kind": name, "model": str(folder)}}}
        project.system |= {"generators": [], "metrics": [name], "candidates": {"text": ["a.txt"]}}
        return project

    return configure


def test_a_sound_metric_passes_before_it_scores(verifying, standin, scorer_for, tmp_path):
    """The stand-in's head is fitted to give 10 to these translations and 15 to their shuffles."""
    scorer = scorer_for("metricx")
    pairs = list(map(Pair, ENGLISH * 2, GERMAN + [shuffled(text) for text in GERMAN]))
    states = scorer.embed([tokens for [tokens] in scorer.encode(pairs)])
    targets = torch.tensor([10.0] * len(GERMAN) + [15.0] * len(GERMAN))
    folder = shutil.copytree(standin("metricx"), tmp_path / "fitted")
    weights = torch.load(folder / "pytorch_model.bin")
    weights["lm_head.weight"][SCORE_TOKEN] = torch.linalg.pinv(states) @ targets
    torch.save(weights, folder / "pytorch_model.bin")

    project = verifying("metricx", folder)
    project.config["metrics"]["metricx"]["precision"] = "float32"
    jobs = project.run("verify")
    assert (jobs["verify_metric"], jobs["score"]) == (1, 0)
    report = json.loads((tmp_path / RESULTS / "verified/metricx.json").read_text())
    assert (report["pairs"], report["wins"]) == (16, 1)
    jobs = project.run()
    assert (jobs["verify_metric"], jobs["score"]) == (0, 1)
    shutil.rmtree(folder)


def test_nothing_to_verify_is_no_pass(project):
    project.run("verify", succeeds=False)
    assert "no system uses Kiwi" in project.last.stderr
    assert "Traceback" not in project.last.stderr


@pytest.mark.parametrize("kind", [pytest.param("kiwi", marks=pytest.mark.full), "remedy"])
def test_weights_that_know_nothing_fail_and_nothing_is_scored(verifying, standin, kind):
    project = verifying(kind, standin(kind))
    with pytest.raises(WinnowError, match="it agrees with upstream, but prefers only"):
        project.make()
    assert project.stored("scores") == 0


def test_a_fault_in_the_fast_path_fails(verifying, standin, tmp_path, monkeypatch):
    project = verifying("remedy", standin("remedy"))
    pool, model = f"{RESULTS}/work/pool/1-of-1.parquet", "resources/metrics/remedy.json"
    project.make(pool, model)
    attend = gemma2._attend
    monkeypatch.setattr(
        gemma2, "_attend", lambda qkv, tile, shape: attend(qkv, tile, shape._replace(softcap=50))
    )
    metric = Metric(**project.config["metrics"]["remedy"])
    with pytest.raises(WinnowError, match="differs from upstream"):
        verify(tmp_path / pool, "remedy", metric, tmp_path / model, tmp_path / "report")
