"""Kills and full disks: a plain rerun must end as an undisturbed run does."""

import os
import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from project import Project

pytestmark = pytest.mark.full


def fresh(folder):
    project = Project(folder)
    project.system["metrics"] = ["similarity", "consensus"]
    project.config["generators"]["t5"] = {"temperature": 1.0, "samples": 8, "block": 4}
    return project


def after(seconds):
    moment = time.monotonic() + seconds
    return lambda: time.monotonic() > moment


def result(project):
    return project.translation(), project.candidates().select(["text", "mean_rank", "selected"])


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory, t5, minilm):
    fresh(tmp_path_factory.mktemp("warm")).run("-c1")
    project, started = fresh(tmp_path_factory.mktemp("calm")), time.monotonic()
    project.run("-c1")
    return result(project), time.monotonic() - started


def test_twenty_kills_at_random_moments(undisturbed, tmp_path):
    expected, seconds = undisturbed

    def killed(seed):
        """Up to three times in a row, so that kills hit the recovery too."""
        project, draw, kills = fresh(tmp_path / str(seed)), random.Random(seed).uniform, 0
        for share in (0.8, 0.4, 0.2):
            kills += project.kill_when(after(draw(0.1, share) * seconds), "translations", "-c1")
        project.run("-c1")
        assert result(project) == expected
        return kills

    with ThreadPoolExecutor(2) as pool:
        assert sum(pool.map(killed, range(9))) >= 20


def test_a_full_disk(undisturbed, tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if os.getuid() or subprocess.run(["mount", "-t", "tmpfs", "tmpfs", disk]).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    try:
        project, failures = fresh(disk), 0
        command = project.command("translations", "-c1")
        for kilobytes in range(24, 1000, 28):  # so that it fills at one step after another
            subprocess.run(["mount", "-o", f"remount,size={kilobytes}k", disk], check=True)
            if not subprocess.run(command, cwd=disk, capture_output=True, timeout=300).returncode:
                break
            failures += 1
        assert failures >= 3
        assert result(project) == undisturbed[0]
    finally:
        subprocess.run(["umount", disk], check=True)
