"""Winnow as a stranger has it: installed away from the checkout, or as a Snakemake module."""

import json
import os
import shutil
import sys

import pytest
from uv import find_uv_bin

from commands import call
from texts import ENGLISH, GERMAN, trilingual
from winnow_mt import WORKFLOW

MODULE = """
from winnow_mt import WORKFLOW

rule mine:
    input: "{prefix}results/demo/text/translation.txt", "{prefix}results/report.html"
    output: "upper.txt"
    shell: "tr a-z A-Z < {{input[0]}} > {{output}}"

module winnow:
    snakefile: WORKFLOW / "Snakefile"
    config: config
    {directive}

use rule * from winnow as winnow_*
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The source distribution, and an environment with the wheel that is built from it."""
    folder, uv = tmp_path_factory.mktemp("installed") / "my tools", find_uv_bin()
    call(uv, "build", "--out-dir", folder, folder=WORKFLOW)
    # The locked versions are in uv's cache already.
    versions = call(uv, "export", "--frozen", "--no-hashes", "--no-emit-project", folder=WORKFLOW)
    (folder / "versions.txt").write_text(versions.stdout)
    call(uv, "venv", "--python", sys.executable, folder=folder)
    [wheel] = folder.glob("*.whl")
    own = ["--python", ".venv", "--constraints", "versions.txt"]
    call(uv, "pip", "install", *own, wheel.name, folder=folder)
    yield folder
    shutil.rmtree(folder)


@pytest.mark.full
def test_every_command_works_from_the_wheel(installed, tmp_path, cache, lid, monkeypatch):
    monkeypatch.setenv("WINNOW_CACHE", str(cache))
    monkeypatch.delenv("PYTHONPATH", raising=False)
    folder = tmp_path / 'it\'s 我的 "project"'

    def winnow(*arguments):
        return call(installed / ".venv/bin/winnow", *arguments, folder=folder).stdout

    call(installed / ".venv/bin/winnow", "init", folder, folder=tmp_path)
    with (folder / "config.yaml").open("a") as file:
        file.write(f"cache: {cache}\ngenerators: {{t5: {{samples: 2, block: 2}}}}\n")
    winnow("run")
    assert "demo (greedy)" in (folder / "results/report.txt").read_text()

    pair = ["--from", "en", "--to", "de"]
    winnow("translate", "data/harvest.en.txt", *pair, "--preset", "demo", "-n", "0", "-o", "a.txt")
    texts = ["--source", "data/harvest.en.txt", "--reference", "data/harvest.de.txt"]
    scores = json.loads(winnow("evaluate", "a.txt", *texts, *pair, "--json"))
    assert scores["a"]["chrf"]["score"] > 60
    (folder / "c.tsv").write_text("".join(f"{row['en']}\t{row['zh']}\n" for row in trilingual()))
    winnow("clean", "c.tsv", "--from", "en", "--to", "zh_CN", "-o", "clean", "--lid-model", lid)
    assert (folder / "clean/clean.en").read_text().count("\n") > 300

    (folder / "config.yaml").unlink()
    assert "finetune" in winnow("run", "--profile=slurm", "-n")
    winnow("step", "environment", "--name", "comet", "--cache", cache, "--output", "python.txt")
    assert os.access((folder / "python.txt").read_text(), os.X_OK)


@pytest.mark.full
def test_a_git_url_installs_the_same_files(installed, tmp_path):
    [archive] = installed.glob("*.tar.gz")
    shutil.unpack_archive(archive, tmp_path)
    [source] = tmp_path.iterdir()
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Test"]):
        call("git", *command, folder=source)
    options = ["--python", sys.executable, "--no-deps", "--target", "site"]
    call(find_uv_bin(), "pip", "install", *options, f"git+{source.as_uri()}", folder=tmp_path)

    def contents(package):
        files = (path for path in package.rglob("*") if path.is_file() and path.suffix != ".pyc")
        return {path.relative_to(package): path.read_bytes() for path in files}

    [from_wheel] = installed.glob(".venv/lib/*/site-packages/winnow_mt")
    assert contents(tmp_path / "site/winnow_mt") == contents(from_wheel)


@pytest.mark.parametrize("prefix", ["", "mt/"])
def test_the_workflow_is_a_module(project, prefix):
    directive = f"prefix: '{prefix}'" if prefix else ""
    (project.folder / "Snakefile").write_text(MODULE.format(prefix=prefix, directive=directive))
    project.write("text.txt", ENGLISH[:1])
    project.write("reference.txt", GERMAN[:1])
    project.config["testsets"]["text"]["reference"] = "reference.txt"
    project.config["evaluation"] = {"metrics": ["chrf"]}
    (project.folder / "config.json").write_text(json.dumps(project.config))
    call(sys.executable, "-m", "snakemake", "--configfile", "config.json", folder=project.folder)
    assert (project.folder / "upper.txt").read_text().startswith("DER ZUG")
    assert (project.folder / "results").exists() == (not prefix)
