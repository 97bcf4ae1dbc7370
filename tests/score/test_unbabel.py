"""The worker of unbabel-comet, in the real environment."""

import shlex

import pytest
import torch

import standins
from texts import ENGLISH, GERMAN
from winnow_mt.core.segment import Pair
from winnow_mt.errors import WinnowError
from winnow_mt.score.comet_models import unbabel_scores

pytestmark = pytest.mark.full
PAIRS = list(map(Pair, ENGLISH[:5], GERMAN[:5]))
APPLE_SILICON = """
import torch
torch.backends.mps.is_available = lambda: True
"""
SMALL_GPU = """
import torch
from comet.models import UnifiedMetric
predict_step = UnifiedMetric.predict_step
def predict_if_it_fits(model, batch, *arguments, **options):
    if len(batch[0]["input_ids"]) > {rows}:
        raise torch.OutOfMemoryError("CUDA out of memory")
    return predict_step(model, batch, *arguments, **options)
UnifiedMetric.predict_step = predict_if_it_fits
"""
RUN_WORKER = """
import os, runpy, sys
sys.path.insert(0, os.path.dirname(sys.argv[1]))
runpy.run_path(sys.argv[1], run_name="__main__")
"""


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory, xlmr, comet_python):
    folder = tmp_path_factory.mktemp("kiwi")
    shape = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2}
    standins.comet("kiwi", folder, xlmr, comet_python, shape | {"num_hidden_layers": 2})
    return folder


@pytest.fixture(scope="module")
def expected(checkpoint, comet_python):
    scores = dict(zip(PAIRS, unbabel_scores(checkpoint, PAIRS, comet_python), strict=True))
    assert len(set(scores.values())) == len(PAIRS)
    return scores


@pytest.fixture
def python_after(tmp_path, comet_python):
    """A function from some code to a Python that runs it before the worker."""

    def write(code):
        command = shlex.join([str(comet_python), "-c", code + RUN_WORKER])
        (tmp_path / "python").write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (tmp_path / "python").chmod(0o755)
        return tmp_path / "python"

    return write


@pytest.mark.parametrize("machine", [APPLE_SILICON, SMALL_GPU.format(rows=1)], ids=["mps", "small"])
def test_the_machine_changes_no_score(checkpoint, expected, python_after, machine):
    scores = dict(zip(PAIRS, unbabel_scores(checkpoint, PAIRS, python_after(machine)), strict=True))
    assert scores == pytest.approx(expected, abs=1e-5)


def test_a_gpu_too_small_for_one_pair_is_reported(checkpoint, python_after):
    with pytest.raises(WinnowError, match="out of memory"):
        unbabel_scores(checkpoint, PAIRS, python_after(SMALL_GPU.format(rows=0)))


def test_code_in_a_checkpoint_never_runs(tmp_path, comet_python, monkeypatch):
    class CreatesFile:
        def __reduce__(self):
            return open, (str(tmp_path / "created"), "w")

    (tmp_path / "checkpoints").mkdir()
    torch.save({"state_dict": {}, "extra": CreatesFile()}, tmp_path / "checkpoints/model.ckpt")
    (tmp_path / "hparams.yaml").write_text("class_identifier: unified_metric\n")
    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")  # as users of fairseq set it
    with pytest.raises(WinnowError) as raised:
        unbabel_scores(tmp_path, PAIRS, comet_python)
    assert not (tmp_path / "created").exists()
    assert "holds more than weights" in str(raised.value)
