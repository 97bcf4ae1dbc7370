"""Running the workflow for a command, in a directory of its own and with little to say."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from winnow_mt import WORKFLOW
from winnow_mt.config.whole import Config
from winnow_mt.datasets import is_url
from winnow_mt.errors import ERROR_FILE, WinnowError
from winnow_mt.files import digest, write_text
from winnow_mt.locks import locked
from winnow_mt.models import download_bytes, is_folder


def announce(config: Config) -> None:
    name, system = next(iter(config.systems.items()))
    users = [config.generators[g] for g in system.generators]
    models = [(user.model, user.revision) for user in users]
    models += [
        (m.model, m.revision) for m in map(config.metrics.__getitem__, system.metrics) if m.model
    ]
    size = sum(download_bytes(*model) for model in models)
    listing = ", ".join(model for model, _ in models) or "no model"
    print(f"Using the {name} preset: {listing}; {size / 1e9:.1f} GB to download", file=sys.stderr)


def _absolute(config: Config) -> dict[str, Any]:
    """The config with paths that hold in any working directory."""
    settings = config.model_dump()
    settings["cache"] = os.path.abspath(config.cache)
    for entry in (*settings["generators"].values(), *settings["metrics"].values()):
        for key in ("model", "tokenizer"):
            if entry.get(key) and is_folder(entry[key]):
                entry[key] = os.path.abspath(entry[key])
    for system in settings["systems"].values():
        for files in system["candidates"].values():
            files[:] = [str(Path(file).absolute()) for file in files]
    for outputs in settings["evaluation"]["outputs"].values():
        outputs |= {name: str(Path(file).absolute()) for name, file in outputs.items()}
    for files in settings["evaluation"]["scores"].values():
        files[:] = [str(Path(file).absolute()) for file in files]
    for corpus in settings["corpora"].values():
        for key in ("lid_model", "kytea_model", "recipes"):
            corpus[key] = corpus[key] and _located(corpus[key])
        for bitext in corpus["files"]:
            bitext["paths"] = list(map(_located, bitext["paths"]))
        corpus["exclude"] = [
            _located(entry) if isinstance(entry, str) else _located_testset(entry)
            for entry in corpus["exclude"]
        ]
    return settings


def _located(location: str) -> str:
    return location if is_url(location) else str(Path(location).absolute())


def _located_testset(testset: dict[str, Any]) -> dict[str, Any]:
    paths = {key: _located(testset[key]) for key in ("path", "documents") if testset[key]}
    return testset | paths | {"reference": list(map(_located, testset["reference"]))}


@contextmanager
def run_workflow(config: Config, target: str, cores: int | None) -> Iterator[Path]:
    """Yield the folder of results, which no other run changes meanwhile."""
    settings = _absolute(config)
    corpora = [(corpus["files"], corpus["recipe"]) for corpus in settings["corpora"].values()]
    name = digest(target, settings["testsets"], *corpora)[:16]
    folder = Path(config.cache).absolute() / "runs" / name
    Path(config.cache).mkdir(0o700, parents=True, exist_ok=True)  # it will hold the user's texts
    folder.mkdir(parents=True, exist_ok=True)
    # Unlike Snakemake's lock, this one goes with the process, however that ends.
    with locked(folder / "lease"):
        write_text(folder / "config.json", json.dumps(settings, indent=2))
        command = [sys.executable, "-m", "snakemake", "--snakefile", str(WORKFLOW / "Snakefile")]
        command += [target, "--configfile", "config.json", "--cores", str(cores or "all")]
        command += ["--nolock", "--scheduler", "greedy"]
        log, cause = folder / "snakemake.log", folder / "error.txt"
        cause.unlink(missing_ok=True)
        environment = {**os.environ, ERROR_FILE: str(cause)}
        with (
            log.open("w") as file,
            subprocess.Popen(
                command, cwd=folder, env=environment, stdout=sys.stderr, stderr=file
            ) as process,
        ):
            try:
                status = process.wait()
            except KeyboardInterrupt:  # the steps had it too, and are storing what they finished
                process.wait()
                raise
        if status:
            raise WinnowError(cause.read_text() if cause.exists() else _unreported(log))
        yield folder / "results"


def _unreported(log: Path) -> str:
    """The cause of a failure that no step lived to report."""
    text = log.read_text(errors="replace")
    if rule := re.search(r"^Error in rule (\w+):", text, re.M):
        ending = re.search(r"died with <Signals\.(\w+)|non-zero exit status (\d+)", text)
        how = (ending[1] or f"status {ending[2]}") if ending else "an error"
        return f"{rule[1]} ended with {how}, perhaps for lack of memory or disk space; see {log}"
    return "\n".join(["the workflow stopped:", *text.strip().split("\n")[-3:], f"See {log}"])
