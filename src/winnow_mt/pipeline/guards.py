"""What a run refuses before it starts."""

import math
from collections.abc import Iterator
from pathlib import Path

from winnow_mt.config.schema import Config
from winnow_mt.core import paths
from winnow_mt.core.shards import MAX_SHARD
from winnow_mt.errors import WinnowError
from winnow_mt.formats import read_documents, read_translations
from winnow_mt.formats.datasets import DOWNLOADS, sacrebleu_pair
from winnow_mt.formats.testset import TestSet
from winnow_mt.pipeline.inventory import Inventory
from winnow_mt.pipeline.plan import Plan
from winnow_mt.runtime.gpus import wanted_device
from winnow_mt.text.languages import language
from winnow_mt.train.settings import Llm


def check_plan(inventory: Inventory) -> None:
    """The checks that are quick enough for a dry run."""
    wanted_device()  # a misspelt one is an error
    if missing := inventory.missing_files():
        raise WinnowError("\n".join(missing))
    for file in inventory.files():
        _ = file.stamp  # a folder or a pipe is an error
    _require_safe_inputs(inventory.plan)
    _require_unseen_testsets(inventory.plan)
    for testset in (job.settings["testset"] for job in inventory.jobs_of("download")):
        if not testset.path and (name := testset.name.lower()) not in DOWNLOADS:
            sacrebleu_pair(name, language(testset.source), language(testset.target))


def check_inputs(config: Config) -> None:
    """Read the user's files, so that a fault in one shows before any model is downloaded."""
    for name, testset in config.testsets.items():
        if not testset.is_remote:
            documents = read_documents(testset)
            size = candidate_count(config, name, sum(len(d.paragraphs) for d in documents))
            if size > MAX_SHARD * config.shards_of(name):
                raise WinnowError(
                    f"testsets.{name}: {size:,} candidates are over the limit of {MAX_SHARD:,} a "
                    f"shard: set shards to {math.ceil(size / MAX_SHARD)} or more"
                )
            for file in config.translation_files(name):
                read_translations(testset, documents, Path(file))


def candidate_count(config: Config, testset: str, paragraphs: int) -> int:
    sizes = (config.pool_size(system, testset) for system in config.systems_of(testset))
    return paragraphs * max(sizes, default=0)


def _require_safe_inputs(plan: Plan) -> None:
    """Snakemake deletes a job's outputs before it starts, even one that the job was to read."""
    for files, pattern, names in _made_from(plan.config):
        folder = Path(plan.locate(pattern.format(**names))).resolve()
        for file in files:
            if (path := Path(file).resolve()).is_relative_to(folder) and path != folder:
                stem = path.relative_to(folder).parts[0].partition(".")[0]
                if stem in paths.written_in(pattern):
                    raise WinnowError(
                        f"{file} is an input, and this run would overwrite it: move it"
                    )


def _made_from(config: Config) -> Iterator[tuple[list[str], str, dict[str, str]]]:
    """Users' files, with the pattern and the names of each folder that is made from them."""
    for name, testset in config.testsets.items():
        for system in config.systems_of(name):
            chain = (config.systems[s] for s in (system, *config.drafts_of(system)))
            candidates = [file for entry in chain for file in entry.candidates.get(name, ())]
            yield [*testset.files, *candidates], paths.SYSTEM, {"system": system, "testset": name}
    for name in config.wanted_corpora():
        yield config.corpus_files(config.corpus_of(name)), paths.CORPUS, {"corpus": name}
    for name in config.wanted_models():
        if isinstance(model := config.models[name], Llm):
            yield [model.base], paths.TRAINING, {"model": name}


def _require_unseen_testsets(plan: Plan) -> None:
    """Stopping early on a test set would inflate its scores. A copy of its file counts too."""

    def identity(testset: TestSet) -> tuple[str, ...]:
        origin = testset.path or str(testset.name).lower()
        languages = (language(code).base for code in (testset.source, testset.target))
        return origin if testset.is_remote else plan.file(origin).stamp, *languages

    config = plan.config
    for model in config.wanted_models():
        for validation in config.validation(model):
            for name, testset in config.testsets.items():
                if identity(validation) == identity(testset):
                    raise WinnowError(f"models.{model}: it would validate on the test set '{name}'")
