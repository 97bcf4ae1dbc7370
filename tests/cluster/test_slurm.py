"""The `papers` preset on a real SLURM, with small models standing in by config alone."""

import json
import os
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import pytest

from checkout import RESOURCES
from commands import call
from slurm import running_cluster
from texts import trilingual
from winnow_mt import WORKFLOW
from winnow_mt.runtime.environments import build_environment

pytestmark = pytest.mark.full
PARTITIONS = {name: {"partition": name} for name in ("cpu", "large", "small")}
PARTITIONS["small"] |= {"gpu": "a6000-48gb", "constraint": "small"}
PROFILE = ["--profile", str(WORKFLOW / "slurm"), "--seconds-between-status-checks", "1"]
PROFILE += ["--slurm-init-seconds-before-status-checks=1", "--max-status-checks-per-second=10"]
PROFILE += ["--default-resources", "slurm_extra='--nice=1'"]


@pytest.fixture(scope="module")
def cluster():
    if os.getuid() or not all(map(shutil.which, ("slurmctld", "slurmd", "munged", "ip"))):
        pytest.skip("needs root, and Debian's slurmctld, slurmd, munge and iproute2")
    with tempfile.TemporaryDirectory() as folder, running_cluster(Path(folder)) as cluster:
        yield cluster


@pytest.fixture
def papers(project, lid, t5, shallow, standin, xlmr):
    for name in ("fairseq", "trl", "cublas"):  # the cluster has no network
        build_environment(name, RESOURCES)
    rows = trilingual()
    (project.folder / "pairs.tsv").write_text(
        "".join(f"{r['en']}\t{r['zh']}\n" for r in rows[2:60])
    )
    for code in ("en", "zh"):
        project.write(f"test.{code}", [row[code] for row in rows[:2]])
    document = {"doc_id": "d", "collection_id": "general", "src_lang": "ja", "tgt_lang": "zh"}
    document |= {"src_text": rows[0]["ja"], "refs": {"refA": {"ref": rows[0]["zh"]}}}
    (project.folder / "wmt25.jsonl").write_text(json.dumps(document))

    small = {"engine": "transformers", "model": str(t5), "max_tokens": 64, "resplit": False}
    nmt = {"vocabulary": 400, "layers": 1, "width": 32, "hidden_width": 32, "heads": 2}
    nmt |= {"max_length": 64, "batch_tokens": 512, "max_updates": 3, "validation": []}
    project.config = {
        "preset": "papers",
        "cache": str(project.cache),
        "verify": False,
        "cluster": PARTITIONS,
        "testsets": {
            "flores-en-zh": {"path": "test.en", "reference": "test.zh"},
            "wmt25-ja-zh": {"path": "wmt25.jsonl", "shards": 1},
        },
        "corpora": {
            "en-zh": {
                "files": "pairs.tsv",
                "exclude": [],
                "lid_model": str(lid),
                "keep": 0.9,
                "shards": 1,
            }
        },
        "subsets": {"kiwi87-300k": {"keep": 0.2}},
        "models": {
            "mt-large-qe": nmt | {"data": "en-zh"},
            "llama2-kiwi87-300k": {"base": str(shallow)},
        },
        "generators": {
            "qwen-72b": small | {"tensor_parallel": 1, "samples": 2, "block": 2},
            "tower-7b": small,
            "llama2-kiwi87-300k": {"max_tokens": 32, "beam": 2, "resplit": False},
            "mt-large-qe": {"resplit": False},
        },
        "metrics": {
            "kiwi": {"model": str(standin("kiwi")), "tokenizer": str(xlmr)},
            "metricx-xxl": {"model": str(standin("metricx"))},
            "remedy": {"model": str(standin("remedy"))},
        },
        "systems": {"kaze": {}, "ft-llama2": {}, "qe-post-edited": {"draft": "mt-large-qe"}},
        "evaluation": {"metrics": ["bleu"], "by_testset": {}},
    }
    return project


def test_the_preflight_reports_everything_and_queues_nothing(cluster, papers):
    papers.config["cluster"] = {"small": {"partition": "absent"}, "max_hours": 72}
    papers.config["metrics"]["kiwi"]["model"] = "Unbabel/wmt22-cometkiwi-da"
    result = call(*cluster.prefix, *papers.command(*PROFILE), folder=papers.folder, succeeds=False)
    for problem in (
        "cannot get the model Unbabel/wmt22-cometkiwi-da",
        "the partition absent does not exist",
        "the default partition has no h100; name one that has: large",
        "allows 48 hours",
    ):
        assert problem in result.stderr
    papers.config["cluster"] = PARTITIONS | {"cpu": {"constraint": "absent"}}
    result = call(*cluster.prefix, *papers.command(*PROFILE), folder=papers.folder, succeeds=False)
    assert "SLURM refuses --constraint=absent: Invalid feature" in result.stderr
    assert "cluster.small" not in result.stderr
    assert cluster.jobs() == []


def test_the_workflow_finishes_although_jobs_are_cancelled_and_time_out(cluster, papers):
    sampling, scoring = cluster.hold("sample"), cluster.hold("score_pairs")
    command, log = [*cluster.prefix, *papers.command(*PROFILE)], papers.folder / "snakemake.log"
    with (
        log.open("w") as file,
        subprocess.Popen(command, cwd=papers.folder, stderr=file) as process,
    ):
        try:
            late = sampling()
            cluster.ask("scontrol", "update", f"JobId={late['id']}", "EndTime=now+2")
            cancelled = scoring()
            cluster.ask("scancel", cancelled["id"])
            assert process.wait(600) == 0, log.read_text()
        finally:
            process.kill()

    jobs = cluster.jobs()
    for first, state in ((late, "TIMEOUT"), (cancelled, "CANCELLED")):
        tries = [job for job in jobs if job["name"] == first["name"]]
        assert [job["state"] for job in tries] == [state, "COMPLETED"]
        assert tries[0]["memory"] != tries[1]["memory"]
    done = [job for job in jobs if job["state"] == "COMPLETED"]
    assert len(done) == len(jobs) - 2 == len({job["name"] for job in done})

    def place(job):
        rule, _, wildcards = job["name"].removeprefix("rule_").partition("_wildcards_")
        users = [*papers.config["generators"], *papers.config["metrics"]]
        user = max((name for name in users if name in wildcards), key=len, default=None)
        return rule, job["partition"], job["gres"].partition("gpu:")[2], user

    on_gpus = [job for job in done if job["partition"] != "cpu" or "gpu" in job["gres"]]
    assert Counter(map(place, on_gpus)) == {
        ("sample", "large", "h100:4", "qwen-72b"): 1,
        ("sample", "large", "h100:1", "llama2-kiwi87-300k"): 1,
        ("edit", "large", "h100:1", "mt-large-qe"): 1,
        ("score", "large", "h100:1", "metricx-xxl"): 1,
        ("score", "large", "h100:1", "remedy"): 1,
        ("train_nmt", "small", "a6000-48gb:4", "mt-large-qe"): 1,
        ("finetune", "small", "a6000-48gb:4", "llama2-kiwi87-300k"): 1,
        ("sample", "small", "a6000-48gb:1", "mt-large-qe"): 1,
        ("score", "small", "a6000-48gb:1", "kiwi"): 2,
        ("score_pairs", "small", "a6000-48gb:1", "kiwi"): 1,
    }
    results = papers.folder / "results"
    assert json.loads((results / "kaze/wmt25-ja-zh/submission.jsonl").read_text())["doc_id"] == "d"
    assert "58 (55,346,004)" in (results / "_papers/uva-table1.md").read_text()
    [comparison] = papers.read("_tables/flores-en-zh.json")["comparisons"]
    bleu = comparison["systems"]["qe-post-edited"]["bleu"]["score"]
    assert f"{bleu:.1f} (40.7)" in (results / "_papers/uva-table3.md").read_text()
    assert "en-zh: kiwi" in (results / "_papers/uva-figure1.svg").read_text()
