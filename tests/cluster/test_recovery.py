"""Runs and jobs on other hosts, with no flock between them, and dry runs."""

import subprocess
import sys
from base64 import urlsafe_b64encode
from contextlib import contextmanager
from pathlib import Path

import pytest

from winnow_mt.runtime import locks
from winnow_mt.train.runs import open_run
from winnow_mt.workflow.recovery import Presence

ELSEWHERE = """
import socket, sys
from pathlib import Path
from winnow_mt.runtime import locks
from winnow_mt.train.runs import open_run
from winnow_mt.workflow.recovery import Presence
socket.gethostname = lambda: "another-node"
locks.LEASE_SECONDS, locks.RENEWAL_SECONDS = 2, 0.2
with {context}:
    print(flush=True)
    sys.stdin.read()
"""
RUN = 'Presence(Path(".snakemake"), ["results/"]).running(holds_gate=False)'


@pytest.fixture
def short_leases(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(locks, "LEASE_SECONDS", 2)
    monkeypatch.setattr(locks, "RENEWAL_SECONDS", 0.2)


@contextmanager
def on_another_host(context):
    command = [sys.executable, "-c", ELSEWHERE.format(context=context)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield process


def leave_unfinished(folder, output):
    """What Snakemake has written while a job runs."""
    marker = ".snakemake/incomplete/" + urlsafe_b64encode(output.encode()).decode()
    for name, text in {output: "", marker: "{}", ".snakemake/locks/0.output.lock": output}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder / output


def test_a_run_on_another_host_is_left_alone_until_it_dies(short_leases, tmp_path, capsys):
    presence = Presence(Path(".snakemake"), ["results/"])
    with on_another_host(RUN) as other:
        output = leave_unfinished(tmp_path, "results/half.parquet")
        with presence.running(holds_gate=False):
            assert output.exists()
        assert "Another run is live" in capsys.readouterr().err
        other.kill()
    with presence.running(holds_gate=False):
        assert not output.exists()
        assert not Path(".snakemake/locks").exists()


def test_a_retried_training_takes_over_from_one_killed_on_another_node(short_leases):
    with on_another_host('open_run("m", Path("runs"), "settings")') as other:
        other.kill()
    assert Path("runs/lease").exists()
    with open_run("m", Path("runs"), "settings") as run:
        assert not run.is_finished


@pytest.mark.parametrize("option", ["--dry-run", "--summary", "--dag"])
def test_a_run_that_only_looks_changes_nothing(project, option):
    output = leave_unfinished(project.folder, "results/_shared/text/paragraphs.parquet")

    def files():
        kept = (".snakemake/locks", ".snakemake/incomplete", "results", "resources")
        return {path for folder in kept for path in (project.folder / folder).rglob("*")}

    before = files()
    jobs = project.run(option)
    assert files() == before
    assert output.exists()
    if option == "--dry-run":
        assert jobs["segment"] == 1  # as the real run would
