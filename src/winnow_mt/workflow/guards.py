"""What a run refuses before it starts."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path

from winnow_mt.config.schema import MAX_SHARD
from winnow_mt.config.whole import Config
from winnow_mt.datasets import is_url
from winnow_mt.errors import WinnowError
from winnow_mt.formats import read_documents, read_translations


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


def require_safe_inputs(config: Config, results: Path) -> None:
    """Snakemake deletes a job's outputs before it starts, even one that the job was to read."""
    for files, folder in _made_from(config):
        place = (results / folder).resolve()
        for file in (file for file in files if file and not is_url(file)):
            if (path := Path(file).resolve()).is_relative_to(place) and _is_written(path, place):
                raise WinnowError(f"{file} is an input, and this run would overwrite it: move it")


def _is_written(path: Path, folder: Path) -> bool:
    written = "translation submission summary candidates tradeoff clean kept dropped work model"
    return path.relative_to(folder).parts[0].partition(".")[0] in written.split()


def _made_from(config: Config) -> Iterator[tuple[Iterable[str | None], str]]:
    """Users' files, with each folder of results that is made from them."""
    for name, testset in config.testsets.items():
        for system in config.systems_of(name):
            chain = (config.systems[s] for s in (system, *config.drafts_of(system)))
            own = [file for entry in chain for file in entry.candidates.get(name, ())]
            yield [*testset.files, *own], f"{system}/{name}"
    for name in config.wanted_corpora():
        yield config.corpus_files(config.corpus_of(name)), f"_corpora/{name}"
    for name in config.wanted_models():
        yield [getattr(config.models[name], "base", None)], f"_models/{name}"
