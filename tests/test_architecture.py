"""What docs/architecture.md promises, on a copy of the package that each test changes."""

import json
import re
import shutil

import pytest

from checkout import WINNOW
from commands import call
from texts import ENGLISH
from winnow_mt import WORKFLOW


@pytest.fixture
def package(tmp_path, monkeypatch):
    root = tmp_path / "checkout"
    shutil.copytree(WORKFLOW / "src", root / "src")
    for name in ("Snakefile", "rules", "config", "workers", "envs", "examples"):
        (root / name).symlink_to(WORKFLOW / name)
    monkeypatch.setenv("PYTHONPATH", str(root / "src"))
    return root / "src/winnow_mt"


def replace(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def test_each_documented_part_is_one_file_and_one_line(package, project, workspace):
    guide = (WORKFLOW / "docs/architecture.md").read_text()
    examples = re.findall(r"```python\n# (\S+)\n(.*?)```", guide, re.S)
    assert len(examples) == 4
    for name, code in examples:
        (file := package / name).write_text(code)
        replace(file.with_name("__init__.py"), "    ],\n)", f'        "{file.stem}",\n    ],\n)')

    programs = {"loud": "echo GUTEN TAG", "short": "echo Tag", "plain": "echo Guten Tag"}
    generators = {}
    for name, command in programs.items():
        (program := project.folder / name).write_text(f"#!/bin/sh\ncat > /dev/null\n{command}\n")
        program.chmod(0o755)
        generators[name] = {"engine": "pipe", "model": str(program), "samples": 1}
    (project.folder / "text.json").write_text('["Good day", "Hello"]')
    project.config["testsets"]["text"]["path"] = "text.json"
    project.config |= {"generators": generators, "metrics": {"length": {"kind": "median_length"}}}
    project.system |= {"generators": list(generators), "metrics": ["length"]}

    assert project.run()["assemble_json"] == 1
    assert project.read("demo/text/translation.json") == ["Guten Tag", "Guten Tag"]
    rows = project.candidates().to_pylist()[:3]
    assert [(row["flaw"], row["score_length"]) for row in rows] == [
        ("shouting", 0),
        (None, 6),
        (None, 0),
    ]
    options = ["--from", "en", "--to", "de", "--config", "config.json"]
    result = call(*WINNOW, "translate", "text.json", *options)
    assert json.loads(result.stdout) == ["Guten Tag", "Guten Tag"]


@pytest.mark.parametrize("runner", ["workflow", "command"])
def test_a_fix_reaches_finished_work_and_repeats_no_other(package, project, workspace, runner):
    project.write("text.txt", ENGLISH[:1])
    project.config["generators"]["t5"] = {"samples": 0}

    def translate():
        if runner == "workflow":
            jobs = project.run()
            return project.last.stdout, jobs
        project.command()  # which writes the config
        options = ["--from", "en", "--to", "de", "--config", "config.json"]
        return call(*WINNOW, "translate", "text.txt", *options).stderr, {}

    assert "Sampling t5" in translate()[0]
    replace(package / "select/checks/empty.py", "return not", "return True or not")
    said, jobs = translate()
    assert "rejected: 1 empty" in said
    assert "Sampling" not in said
    assert not {"fetch", "segment"} & set(jobs)

    replace(
        package / "generate/engines/ctranslate2.py", "    takes =", "    version = 2\n    takes ="
    )
    assert "Sampling t5" in translate()[0]
