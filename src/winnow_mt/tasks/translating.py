"""Translating one text by a config's first system."""

import math
from pathlib import Path
from typing import NamedTuple

from winnow_mt.config.options import TESTSET
from winnow_mt.config.schema import Config
from winnow_mt.core.shards import MAX_SHARDS
from winnow_mt.formats import read_documents
from winnow_mt.models.hub import download_bytes
from winnow_mt.pipeline.guards import candidate_count
from winnow_mt.pipeline.runner import Runner
from winnow_mt.pipeline.selection import select, translation
from winnow_mt.runtime.progress import say
from winnow_mt.steps.assemble import describe
from winnow_mt.tasks.workspace import kept_workspace

SHARD_CANDIDATES = 200_000  # about 1.2 GB


class Translation(NamedTuple):
    text: str
    candidates: Path


def first_system(config: Config) -> str:
    return next(iter(config.systems))


def sharded(config: Config, candidates: int) -> Config:
    """The config with enough shards to bound the memory of a job."""
    shards = math.ceil(candidates / SHARD_CANDIDATES)
    return config.model_copy(update={"shards": min(max(config.shards, shards), MAX_SHARDS)})


def translate_file(runner: Runner, config: Config, announces: bool) -> Translation:
    """`announces` says first what a preset that the user did not choose will download."""
    system, testset = first_system(config), config.testsets[TESTSET]
    paragraphs = sum(len(document.paragraphs) for document in read_documents(testset))
    config = sharded(config, candidate_count(config, TESTSET, paragraphs))
    identity = "translate", system, testset.model_dump(exclude_unset=True)
    with kept_workspace(runner, config, *identity) as workspace:
        output = translation(workspace.plan, system, TESTSET)
        models = workspace.check(output).models()
        if announces:
            size = sum(download_bytes(source.model, source.revision) for source in models)
            listing = ", ".join(source.model for source in models) or "no model"
            say(f"Using the {system} preset: {listing}; {size / 1e9:.1f} GB to download")
        if output.job not in workspace.make(output):  # so no step has said it
            say(describe(workspace.path(output.beside("summary"))))
        candidates = workspace.path(select(workspace.plan, system, TESTSET))
        return Translation(workspace.path(output).read_bytes().decode(), candidates)
