"""The files and settings of the jobs that clean and filter corpora."""

import json
from dataclasses import dataclass
from pathlib import Path

from winnow_mt.config.corpora import Cleaning, Corpus, Selection
from winnow_mt.config.whole import Config
from winnow_mt.datasets import is_url
from winnow_mt.files import digest, file_stamp
from winnow_mt.formats.lines import require_regular_file
from winnow_mt.shards import shard_names
from winnow_mt.workflow.plan import Plan, exiting_on_error

FOLDER = "results/_corpora"
PAIR_CHECKS = {"length", "identical", "ratio", "language"}


@dataclass
class CorpusPlan:
    plan: Plan

    def __post_init__(self) -> None:
        with exiting_on_error():
            for name in map(self.config.corpus_of, self.config.wanted_corpora()):
                self.stamps([*self.files(name), *self.models(name), *self.excluded_files(name)])

    @property
    def config(self) -> Config:
        return self.plan.config

    def corpus(self, name: str) -> Corpus:
        return self.config.corpora[self.config.corpus_of(name)]

    def texts(self) -> list[str]:
        """The line-aligned files of what the user listed; training reads the tables."""
        return [
            f"{FOLDER}/{name}/clean.{code}"
            for name in self.config.listed_corpora
            for code in (self.corpus(name).source, self.corpus(name).target)
        ]

    def summaries(self) -> list[str]:
        return [f"{FOLDER}/{name}/summary.json" for name in self.config.wanted_corpora()]

    def stamps(self, files: list[str]) -> list[str]:
        """Not digests, since even a dry run would then read the whole corpus."""
        for file in files:
            require_regular_file(Path(file))
        return [file_stamp(Path(file)) for file in files]

    def files(self, name: str) -> list[str]:
        return [path for bitext in self.corpus(name).files for path in bitext.paths]

    def bitexts(self, name: str) -> str:
        return json.dumps([bitext.model_dump() for bitext in self.corpus(name).files])

    def downloads(self, name: str) -> list[str]:
        return [f"resources/corpora/{name}.json"] * bool(self.corpus(name).recipe)

    def recipe_arguments(self, name: str) -> str | list[str]:
        """What follows `--recipe`.

        Snakemake reruns a job whose command or parameters changed, and then all training. So
        `skip` has no parameter of its own, and a corpus without it keeps the bare name.
        """
        corpus = self.corpus(name)
        if not corpus.skip:
            return str(corpus.recipe)
        return [str(corpus.recipe), "--skip", json.dumps(sorted(set(corpus.skip)))]

    def cleaning(self, name: str) -> str:
        settings = self.corpus(name).model_dump(include=set(Cleaning.model_fields))
        return json.dumps(settings | {"checks": sorted(PAIR_CHECKS & set(settings["checks"]))})

    def lid_model(self, name: str) -> list[str]:
        return [model for model in self.corpus(name).lid_models if not is_url(model)]

    def lid_download(self, name: str) -> list[str]:
        return [
            f"resources/downloads/{digest(url)}.txt"
            for url in self.corpus(name).lid_models
            if is_url(url)
        ]

    def url(self, key: str) -> str:
        urls = (corpus.lid_model for corpus in self.config.corpora.values())
        return next(url for url in urls if digest(url) == key)

    def models(self, name: str) -> list[str]:
        return [*self.lid_model(name), *filter(None, [self.corpus(name).kytea_model])]

    def excluded_testsets(self, name: str) -> list[str]:
        names = self.config.excluded_testsets(self.config.corpus_of(name))
        return [f"results/_shared/{testset}/paragraphs.parquet" for testset in names]

    def excluded_files(self, name: str) -> list[str]:
        entries = self.corpus(name).exclude
        return [e for e in entries if isinstance(e, str) and e not in self.config.testsets]

    def checked(self, name: str) -> list[str]:
        shards = shard_names(self.corpus(name).shards)
        return [f"{FOLDER}/{name}/work/checked/{shard}.parquet" for shard in shards]

    def cleaned(self, name: str) -> str:
        return f"{FOLDER}/{self.config.corpus_of(name)}/work/cleaned.parquet"

    def selection(self, name: str) -> Selection:
        if subset := self.config.subsets.get(name):
            return Selection(**subset.model_dump(exclude={"corpus"}))
        return self.corpus(name).selection

    def scores(self, name: str) -> list[str]:
        corpus, work = self.corpus(name), f"{FOLDER}/{self.config.corpus_of(name)}/work"
        shards = shard_names(corpus.shards) if self.selection(name).needs_scores else []
        return [f"{work}/scores/{shard}/{corpus.metric}.parquet" for shard in shards]
