"""The runner that stays in one process: beside Snakemake, under threads, and with its models."""

import os
import shutil
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event, Thread

import pytest
import torch

from cards import H100
from texts import ENGLISH, GERMAN
from winnow_mt.api import Winnow
from winnow_mt.runtime import gpus
from winnow_mt.runtime.gpu_claims import held
from winnow_mt.runtime.session import MACHINE, Session
from winnow_mt.score.metrics.similarity import Similarity
from winnow_mt.tables import read_table


def test_both_runners_write_the_same_results(project):
    project.write("text.txt", [" ".join(ENGLISH[:2]), ENGLISH[2]])
    project.write("reference.txt", [" ".join(GERMAN[:2]), GERMAN[2]])
    project.config["testsets"]["text"]["reference"] = "reference.txt"
    project.config["evaluation"] = {"metrics": ["chrf"]}
    project.config["generators"]["t5"]["samples"] = 8
    project.system |= {"metrics": ["similarity", "consensus"], "recombine": True}
    project.system |= {"cascade": {"floor": 3}, "candidates": {"text": ["reference.txt"]}}

    def results():
        """Tables' metadata and the reports have timings, and so are left out."""
        folder = project.folder / "results"
        found = {path: read_table(path).to_pylist() for path in folder.rglob("*.parquet")}
        for pattern in ("translation.txt", "summary.json", "*.tsv", "*.md", "*.tex"):
            found |= {path: path.read_bytes() for path in folder.rglob(pattern)}
        for name in ("results", "cache/store"):
            shutil.rmtree(project.folder / name)
        return found

    project.run("all")
    by_snakemake = results()
    project.make("all")
    assert results() == by_snakemake
    assert len(by_snakemake) > 15


def process_state():
    handlers = map(signal.getsignal, (signal.SIGINT, signal.SIGTERM))
    return sys.stdout, sys.stderr, os.getcwd(), dict(os.environ), torch.get_num_threads(), *handlers


def test_threads_share_its_models_and_leave_the_process_as_it_was(workspace, monkeypatch):
    loads, load = [], Similarity.load.__func__
    counting = classmethod(lambda cls, setup: loads.append(setup) or load(cls, setup))
    monkeypatch.setattr(Similarity, "load", counting)
    before = process_state()
    with Winnow("en", "de", "demo", samples=2, threads=3, progress=True) as winnow:
        with ThreadPoolExecutor(4) as pool:
            together = list(pool.map(lambda text: winnow.translate([text])[0], ENGLISH[:4]))
        assert process_state() == before
        shutil.rmtree("cache/store")
        assert winnow.translate(ENGLISH[:4]) == together
    assert len(loads) == 1


@pytest.fixture
def use(cards, monkeypatch):
    """A function that uses a pretend model on a machine with one card of 80 GB."""
    cards([H100])
    monkeypatch.setattr(gpus, "_torch_cuda", lambda: 13)
    monkeypatch.setattr("tempfile.tempdir", None)

    def use(session, name, gigabytes):
        @contextmanager
        def load(claimed):
            use.events.append(f"load {name} on {claimed[0].name}")
            yield
            use.events.append(f"free {name}")

        with session.using(name, load, gigabytes, gpus=1):
            pass

    use.events = []
    return use


def test_the_least_recently_used_model_makes_room(use):
    session = Session(claims_gpus=True)
    for name, gigabytes in [("kiwi", 3), ("metricx", 26), ("kiwi", 3), ("llm", 60)]:
        use(session, name, gigabytes)
    assert session.loaded() == {"kiwi", "llm"}
    session.free()
    assert use.events[:4] == [
        "load kiwi on 0",
        "load metricx on 0",
        "free metricx",
        "load llm on 0",
    ]


@pytest.mark.parametrize("ending", ["another thread frees it", "it is idle"])
def test_a_gpu_is_claimed_while_a_model_is_kept_on_it(use, monkeypatch, ending):
    def other_job():
        with held(gpus.visible_gpus(), 1):
            has_started.set()

    if ending == "it is idle":
        monkeypatch.setattr("winnow_mt.runtime.session.IDLE_SECONDS", 0.05)
    session, has_started = Session(claims_gpus=True), Event()
    with MACHINE:  # as while a job is using the model
        use(session, "kiwi", 3)
        Thread(target=other_job, daemon=True).start()
        assert not has_started.wait(0.3)
    if ending != "it is idle":
        Thread(target=session.free).start()
    assert has_started.wait(30)
    assert use.events[-1] == "free kiwi"
