"""`winnow init` and `winnow run`, and what guards a project's files."""

import json
import os
import signal
import subprocess
import time

import pytest

from checkout import WINNOW
from commands import winnow
from project import RESULTS
from texts import ENGLISH, GERMAN, long_pair

pytestmark = pytest.mark.usefixtures("workspace")


@pytest.mark.parametrize(("preset", "rule"), [("demo", "sample"), ("Kaze-Fast", "splice")])
def test_a_new_project_has_a_plan_and_is_never_overwritten(tmp_path, preset, rule):
    winnow("init", "new", "--preset", preset)
    config = tmp_path / "new/config.yaml"
    edited = config.read_text().replace("cpu: {partition: null", "cpu: {partition: thin")
    config.write_bytes(edited.rstrip().replace("\n", "\r\n").encode("utf-8-sig"))
    plan = winnow("run", "--profile", "slurm", "-n", folder="new").stdout
    assert f"rule {rule}:" in plan
    assert "slurm_partition=thin" in plan
    assert "exists already" in winnow("init", "new", succeeds=False).stderr
    assert "thin" in config.read_text()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("preset: demo\n# Käse\n".encode("latin-1"), "config.yaml:2: not utf-8 text"),
        ("preset: demo\n".encode("utf-16"), "config.yaml:1: not utf-8 text"),
        (b"shards: 2\npreset: demo\nshards: 3\n", "config.yaml:3: not YAML: a second 'shards'"),
        (b"testsets:\n\ta: {}\n", "config.yaml:2: not YAML"),
    ],
)
def test_an_unreadable_config_gets_its_line(tmp_path, content, message):
    (tmp_path / "config.yaml").write_bytes(content)
    [line] = winnow("run", succeeds=False).stderr.splitlines()
    assert line.startswith(f"Error: {message}")


def test_a_result_that_became_its_own_input_is_kept(project):
    (project.folder / RESULTS).mkdir(parents=True)
    project.write(f"{RESULTS}/translation.txt", GERMAN[:4])
    (project.folder / "link.txt").symlink_to(project.folder / RESULTS / "translation.txt")
    project.system["candidates"] = {"text": ["link.txt"]}
    project.run(succeeds=False)
    assert "link.txt is an input, and this run would overwrite it" in project.last.stderr
    assert project.translation().split("\n\n")[0] == GERMAN[0]


def test_a_shard_over_the_limit_is_refused_before_any_job(project):
    project.write("text.txt", ENGLISH * 200)
    project.config["generators"]["t5"]["samples"] = 4096
    assert project.run(succeeds=False) == {}
    assert "set shards to 2 or more" in project.last.stderr


def test_two_runs_that_start_together_do_not_mix(project):
    project.write("text.txt", ENGLISH[:1])
    runs = []
    for number in range(2):
        project.write(f"{number}.txt", GERMAN[number : number + 1])
        project.system |= {"generators": [], "candidates": {"text": [f"{number}.txt"]}}
        (project.folder / f"{number}.json").write_text(json.dumps(project.config))
        command = [*WINNOW, "run", "translations", "--configfile", f"{number}.json"]
        runs.append(
            subprocess.Popen(command, cwd=project.folder, stderr=subprocess.PIPE, text=True)
        )
    errors = [run.communicate()[1] for run in runs]
    # One may end before the other starts its jobs. Otherwise the later one stops, and says why.
    finished = [GERMAN[number] for number, run in enumerate(runs) if run.returncode == 0]
    assert project.translation().strip() in finished
    assert project.candidates()["text"].to_pylist() == [project.translation().strip()]
    for run, error in zip(runs, errors, strict=True):
        assert run.returncode == 0 or "Another run is live in this directory" in error


def test_ctrl_c_leaves_nothing_to_unlock(project):
    project.write("text.txt", [long_pair(8).source])
    (project.folder / "config.yaml").write_text(json.dumps(project.config))
    command, log = [*WINNOW, "run", "translations"], project.folder / "logs/sample"
    with subprocess.Popen(command, cwd=project.folder, start_new_session=True) as process:
        while not log.exists() and process.poll() is None:
            time.sleep(0.05)
        time.sleep(0.5)
        os.killpg(process.pid, signal.SIGINT)
    assert process.returncode
    winnow("run", "translations")
    assert "107" in project.translation()


@pytest.mark.parametrize("options", [[], ["--configfile=config.yaml"]])
def test_an_empty_config_runs_the_demo(tmp_path, options):
    (tmp_path / "config.yaml").write_text("# Nothing yet.\n")
    assert "results/demo/example/translation.txt" in winnow("run", "-n", *options).stdout
