"""What jobs ask for, and sharing one machine's GPUs. nvidia-smi is a script here."""

import json
import re
import subprocess
import sys
from itertools import combinations

import pytest

from cards import H100
from checkout import SNAKEMAKE
from commands import call
from winnow_mt import WORKFLOW

CLAIM = """
import os, sys, time
from winnow_mt.runtime.gpu_claims import claimed
with claimed(int(sys.argv[1])):
    started = time.time()
    time.sleep(0.4)
    print([os.environ["CUDA_VISIBLE_DEVICES"].split(","), started, time.time()])
"""


@pytest.fixture
def four_gpus(cards):
    cards([H100] * 4)


def dry_run(folder, *arguments):
    """Each job's text, by its first output."""
    result = call(*SNAKEMAKE, "-n", *arguments, folder=folder)
    jobs = (job for job in (result.stdout + result.stderr).split("rule ") if "    output: " in job)
    return {re.search(r"output: ([^,\n]+)", job)[1]: job for job in jobs}


def test_the_profile_plans_both_papers_with_no_data(tmp_path):
    for name in ("profiles", "slurm"):
        (tmp_path / name).symlink_to(WORKFLOW / name)
    jobs = dry_run(tmp_path, "--profile", "slurm")
    tables = [*(f"uva-table{n}.md" for n in range(1, 5)), "uva-figure1.svg", "kaze-table2.md"]
    assert {path for path in jobs if "_papers" in path} == {f"results/_papers/{t}" for t in tables}
    translations = [path.split("/")[1:3] for path in jobs if "/translation." in path]
    assert len({system for system, _ in translations}) == 9 + 5 + 2
    assert {name for name, testset in translations if "wmt25" in testset} == {"kaze", "kaze-14b"}
    sampling = "results/_shared/wmt25-ja-zh/samples/qwen-72b/1-of-2.parquet"
    assert re.search(r"gres=gpu:h100:4\b.*tensor_parallel=4", jobs[sampling])

    own = {"preset": "papers"}
    large = {"memory": 94, "partition": "big", "constraint": "nvl"}
    own["cluster"] = {"account": "mt", "qos": "long", "large": large}
    (tmp_path / "own.json").write_text(json.dumps(own))
    jobs = dry_run(tmp_path, sampling, "--profile", "slurm", "--configfile", "own.json")
    assert len(jobs) == 5  # with the test set, the model and the environment
    for wanted in ("gpu:h100:2", "tensor_parallel=2", "slurm_account=mt", "slurm_partition=big"):
        assert wanted in jobs[sampling]
    assert "qos=long, constraint=nvl" in jobs[sampling]


@pytest.mark.parametrize(
    "options", [["--profile", WORKFLOW / "slurm"], ["--executor", "slurm", "--jobs", "5"]]
)
def test_the_executor_decides_and_default_resources_apply(tmp_path, options):
    (tmp_path / "own.json").write_text('{"preset": "gpu", "cluster": {"large": {"gpu": "a-80gb"}}}')
    defaults = ["slurm_account=x", "slurm_partition=p", "slurm_extra='--nice=5'"]
    jobs = dry_run(tmp_path, *options, "--configfile=own.json", "--default-resources", *defaults)
    job = jobs["results/_shared/example/samples/qwen-14b/1-of-1.parquet"]
    for wanted in ("slurm_account=x", "slurm_partition=p", "--nice=5 --gpus-per-node=a-80gb:1"):
        assert wanted in job
    assert "threads: 100000" not in job
    assert "gpus=1," in job


def test_one_machine_divides_its_cores_by_gpus(tmp_path, four_gpus):
    jobs = dry_run(tmp_path, "-c16", "--config", "preset=kaze")
    sampling = jobs["results/_shared/wmt25-ja-zh/samples/qwen-72b/1-of-1.parquet"]
    assert re.search(r"threads: 16\n.*gpus=4, tensor_parallel=4", sampling)
    scoring = jobs["results/kaze/wmt25-ja-zh/work/pool/1-of-1/remedy.parquet"]
    assert re.search(r"threads: 4\n.*gpus=1", scoring)


@pytest.mark.parametrize(("visible", "names"), [(None, "0123"), ("3,1", "13")])
def test_concurrent_jobs_never_share_a_gpu(four_gpus, monkeypatch, visible, names):
    if visible:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    needs = [1, 2, 1, 2, 1, 1]
    jobs = [
        subprocess.Popen([sys.executable, "-c", CLAIM, str(n)], stdout=subprocess.PIPE, text=True)
        for n in needs
    ]
    claims = [json.loads(job.communicate()[0].splitlines()[-1].replace("'", '"')) for job in jobs]
    assert [len(gpus) for gpus, _, _ in claims] == needs
    assert {gpu for gpus, _, _ in claims for gpu in gpus} <= set(names)
    overlapping = [(a, b) for a, b in combinations(claims, 2) if a[1] < b[2] and b[1] < a[2]]
    assert overlapping
    assert all(set(a[0]).isdisjoint(b[0]) for a, b in overlapping)
