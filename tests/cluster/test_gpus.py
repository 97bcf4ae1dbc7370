"""Cards that are too old or too small, and machines that lack what a GPU job needs."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from transformers import AutoModelForCausalLM

from cards import H100, V100
from commands import winnow
from winnow_mt.config.presets import load_config
from winnow_mt.errors import WinnowError
from winnow_mt.generate.engine import Setup
from winnow_mt.generate.engines import ENGINES, transformers, vllm
from winnow_mt.models import devices
from winnow_mt.models.checkpoint import Checkpoint
from winnow_mt.runtime.environments import runnable
from winnow_mt.runtime.gpus import gpu_fault, hiding_unusable, visible_gpus
from winnow_mt.score.metrics import METRICS
from winnow_mt.workflow.preflight import examine


@pytest.mark.parametrize(
    ("card", "driver", "fault"),
    [
        (V100, "580.1", "Tesla V100 has compute capability 7.0, and CUDA 13 needs 7.5"),
        (H100, "550.54.15", "the NVIDIA driver is release 550, and CUDA 13 needs 580"),
        (V100, "470.82", "the NVIDIA driver is release 470, and CUDA 13 needs 580"),
    ],
)
def test_an_unusable_card_is_absent_with_one_message(cards, card, driver, fault, caplog):
    cards([card], driver)
    assert (visible_gpus(), gpu_fault()) == ((), fault)
    assert devices.default_device() == devices.default_device() == torch.device("cpu")
    assert caplog.text.count(fault) == 1


def test_the_usable_card_of_two_is_the_only_one_shown_to_workers(cards):
    cards([V100, H100])
    assert hiding_unusable() == {"CUDA_VISIBLE_DEVICES": "1", "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}


def test_torch_may_call_a_card_available_that_it_has_no_code_for(cards, monkeypatch):
    cards([V100, H100])
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "get_device_capability", [(7, 0), (9, 0)].__getitem__)
    assert devices.gpu_devices() == [torch.device("cuda", 1)]


def test_the_demo_runs_beside_a_card_that_is_too_old(cards, project):
    cards([V100])
    project.write("text.txt", ["Good morning."])
    project.system["metrics"] = ["similarity"]
    project.run()
    assert project.translation().endswith(" Morgen.\n")
    assert (project.last.stdout + project.last.stderr).count("Ignoring a GPU: Tesla V100") == 1


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
@pytest.mark.parametrize(
    ("driver", "cause"), [("550.1", "driver is release 550"), ("580.1", "finds no card")]
)
def test_a_job_that_was_given_a_gpu_never_uses_the_cpu(cards, project, driver, cause):
    project.write("text.txt", ["Good morning."])
    project.write("given.txt", ["Guten Morgen."])
    project.system |= {"generators": [], "candidates": {"text": ["given.txt"]}}
    project.system["metrics"] = ["similarity"]
    pool, model = "results/demo/text/work/pool/1-of-1.parquet", "resources/metrics/similarity.json"
    project.run(pool, model)
    cards([H100], driver)
    step = ["step", "--gpus", "1", "score", "--pool", pool, "--model", model, "--name", "s"]
    step += ["--metric", '{"kind": "similarity", "model": "m"}', "--store", "s", "--output", "out"]
    failure = winnow(*step, folder=project.folder, succeeds=False).stdout
    assert "this job was given a GPU" in failure
    assert cause in failure
    if driver == "550.1":
        winnow(*step, folder=project.folder, WINNOW_DEVICE="cpu")


def test_triton_needs_a_compiler_and_headers(cards, tmp_path, monkeypatch):
    cards([H100])
    python = tmp_path / "python"
    python.write_text(f"#!/bin/sh\necho {tmp_path}\n")
    python.chmod(0o755)
    monkeypatch.setenv("CC", "no-such-compiler")
    with pytest.raises(WinnowError, match=r"(?s)trl needs a C compiler.*Python\.h"):
        runnable("trl", python)
    assert runnable("comet", python) == python
    monkeypatch.setenv("CC", sys.executable)
    (tmp_path / "Python.h").touch()
    assert runnable("vllm", python) == python


def full_card(*_, **__):
    raise torch.OutOfMemoryError("CUDA out of memory")


def test_a_model_that_does_not_fit_is_named_with_the_card(cards, setup_for, monkeypatch, shallow):
    setup = setup_for("similarity")
    cards([H100])
    monkeypatch.setattr(Checkpoint, "table", full_card)
    with pytest.raises(WinnowError, match=r"1 x NVIDIA H100 of 80 GB: .*cluster\.large\.gpu"):
        METRICS["similarity"].scorer.load(setup)
    monkeypatch.setattr(AutoModelForCausalLM, "from_pretrained", full_card)
    with pytest.raises(WinnowError, match=r"does not fit.*gigabytes"):
        transformers.Transformers(Setup(shallow, "auto", False, [2], 64))


def test_72b_is_refused_on_two_cards_of_80_gb_and_not_of_94(cards, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"torch_dtype": "bfloat16"}))
    with (tmp_path / "model.safetensors").open("wb") as file:
        file.truncate(145_400_000_000)  # sparse
    setup = Setup(tmp_path, "auto", False, [2], 64, python=Path("unused"), tensor_parallel=2)
    cards([H100] * 2)
    with pytest.raises(WinnowError, match=r"145 GB.*2 x NVIDIA H100.*cluster\.large\.memory to 80"):
        vllm.Vllm(setup)
    cards([H100 | {"memory.total": 95830}] * 2)
    vllm.require_room(setup)


def test_the_doctor_compares_a_generator_with_the_real_cards(cards, project, shallow, workspace):
    cards([H100])
    project.config["generators"]["t5"] = {"engine": "vllm", "model": str(shallow), "gigabytes": 145}
    project.config["generators"]["t5"]["precision"] = "auto"
    problems = examine(load_config(project.config), on_cluster=False).problems
    assert any("generators.t5" in p and "1 x NVIDIA H100 of 80 GB" in p for p in problems)


def test_vllm_starts_without_flashinfers_sampler(tmp_path, shallow):
    python = tmp_path / "python"
    python.write_text(f"#!/bin/sh\nenv > {tmp_path}/variables\n")
    python.chmod(0o755)
    engine = vllm.Vllm(Setup(shallow, "auto", False, [2], 64, python=python))
    engine.close()
    assert "VLLM_USE_FLASHINFER_SAMPLER=0" in (tmp_path / "variables").read_text().split()


@pytest.mark.parametrize(
    ("settings", "environment"),
    [
        ({"samples": 0, "beam": 5}, "cublas"),
        ({}, None),  # top-p over the whole vocabulary
        ({"top_k": 256}, "cublas"),
        ({"top_p": 1}, "cublas"),
        ({"top_k": 10_000, "top_p": 1}, None),
    ],
)
def test_nmt_goes_to_a_gpu_only_with_what_ctranslate2_can_do_there(project, settings, environment):
    project.config["generators"] = {"mine": {"engine": "nmt", "model": "m"} | settings}
    generator = load_config(project.config).generators["mine"]
    assert ENGINES["nmt"].environment(generator, has_gpus=True) == environment


def test_a_misspelt_device_is_an_error():
    command = [sys.executable, "-m", "winnow_mt.gpu_check"]
    result = subprocess.run(command, env=os.environ | {"WINNOW_DEVICE": "gpu"}, capture_output=True)
    assert b"WINNOW_DEVICE must be cpu or cuda" in result.stderr
