"""A whole config, and what follows from its sections together."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from pydantic import Field, PrivateAttr

from winnow_mt.config.cluster import Cluster
from winnow_mt.core import paths
from winnow_mt.core.files import digest
from winnow_mt.core.settings import Location, Name, Section
from winnow_mt.core.shards import MAX_SHARDS
from winnow_mt.corpus.settings import Corpus, Subset
from winnow_mt.evaluate.settings import Evaluation
from winnow_mt.formats.testset import TestSet
from winnow_mt.generate.settings import Generator
from winnow_mt.score.metrics import METRICS
from winnow_mt.score.settings import Metric
from winnow_mt.select.settings import Cascade, System
from winnow_mt.train.settings import Model

GREEDY = " (greedy)"  # ends the name of a baseline taken from a system's pool


def held_out_name(testset: TestSet) -> str:
    """The name of a test set that has none. No other setting can change it, and rerun a job."""
    return f"_held-out-{digest(testset.model_dump(exclude_defaults=True))[:12]}"


class Config(Section):
    preset: str | None = None
    testsets: dict[Name, TestSet] = {}
    corpora: dict[Name, Corpus] = {}
    subsets: dict[Name, Subset] = {}
    models: dict[Name, Model] = {}
    generators: dict[Name, Generator] = {}
    metrics: dict[Name, Metric] = {}
    systems: dict[Name, System] = {}
    evaluation: Evaluation = Evaluation()
    published: list[str] = []
    cluster: Cluster
    shards: int = Field(1, ge=1, le=MAX_SHARDS)
    cache: Location = "resources"
    verify: bool = False
    _listed: set[tuple[str, str]] = PrivateAttr(default_factory=set)

    @property
    def store(self) -> Path:
        return Path(self.cache) / "store"

    # Test sets

    def shards_of(self, testset: str) -> int:
        return self.testsets[testset].shards or self.shards

    def evaluated_by(self, testset: str) -> list[str]:
        """The metrics that have something to score, and the references that they need."""
        has_systems = self.systems_of(testset) or self.evaluation.outputs.get(testset)
        has_references = self.testsets[testset].may_have_references
        names = (
            self.evaluation.by_testset.get(testset, self.evaluation.metrics) if has_systems else []
        )
        return [name for name in names if has_references or not self.metrics[name].reference]

    def translation_files(self, testset: str) -> list[str]:
        """The user's candidates and finished translations."""
        files = [file for s in self.systems.values() for file in s.candidates.get(testset, ())]
        return [*files, *self.evaluation.outputs.get(testset, {}).values()]

    # Systems

    def pairs_of(self, generator: str) -> list[tuple[str, str]] | None:
        """The directions that a generator translates, if not all."""
        model, pairs = self.model_of(generator), self.generators[generator].pairs
        return self.directions(model) if model and pairs is None else pairs

    def generators_of(self, system: str, testset: str) -> list[str]:
        entry = self.testsets[testset]
        return [
            name for name in self.systems[system].generators if entry.is_among(self.pairs_of(name))
        ]

    def drafts_of(self, system: str) -> list[str]:
        """The system that writes this one's drafts, the one that writes those, and so on."""
        chain = [system]
        while (draft := self.systems[chain[-1]].draft) and draft not in chain:
            chain.append(draft)
        return chain[1:]

    def testsets_of(self, name: str) -> list[str]:
        system = self.systems[name]
        if system.testsets is not None:
            return system.testsets
        possible = self.testsets_of(system.draft) if system.draft else self.testsets
        return [t for t in possible if t in system.candidates or self.generators_of(name, t)]

    def systems_of(self, testset: str) -> list[str]:
        return [name for name in self.systems if testset in self.testsets_of(name)]

    def pool_size(self, name: str, testset: str) -> int:
        system = self.systems[name]
        generators = map(self.generators.__getitem__, self.generators_of(name, testset))
        given = len(system.candidates.get(testset, ())) + (system.draft is not None)
        return given + sum(generator.samples + generator.greedy for generator in generators)

    def needs_references(self, system: str) -> bool:
        return any(self.metrics[name].reference for name in self.systems[system].metrics)

    def can_recombine(self, name: str) -> bool:
        """A draft and a reference are of whole paragraphs."""
        system = self.systems[name]
        return bool(system.metrics) and not (system.draft or self.needs_references(name))

    def screens(self, name: str, cascade: Cascade | None) -> list[str]:
        """The metrics that score a system's whole pools under `cascade`."""
        system = self.systems[name]
        if not (cascade and system.metrics) or system.draft:
            return system.metrics
        costs = {metric: METRICS[self.metrics[metric].kind].cost for metric in system.metrics}
        screen = cascade.screen or min(costs, key=costs.__getitem__)
        return [metric for metric, cost in costs.items() if metric == screen or not cost]

    # Models

    def model_of(self, generator: str) -> str | None:
        folder = self.generators[generator].model
        return next(
            (name for name in self.models if paths.TRAINED_MODEL.format(model=name) == folder), None
        )

    def lineage(self, model: str) -> list[str]:
        """A model, its parent, and so on."""
        chain = [model]
        while (parent := getattr(self.models[chain[-1]], "parent", None)) and parent not in chain:
            chain.append(parent)
        return chain

    def directions(self, model: str) -> list[tuple[str, str]]:
        corpora = (self.corpora[self.corpus_of(name)] for name in self.models[model].data)
        return list(dict.fromkeys((corpus.source, corpus.target) for corpus in corpora))

    def validation(self, model: str) -> list[TestSet]:
        """A model's validation sets, without those that it inherits for other directions."""
        directions = self.directions(model)
        return [s for s in self.models[model].validation if (s.source, s.target) in directions]

    # Corpora

    def corpus_of(self, name: str) -> str:
        return self.subsets[name].corpus if name in self.subsets else name

    def corpus_files(self, name: str) -> list[str]:
        """All that cleaning it reads, URLs included, but for test sets."""
        corpus = self.corpora[name]
        files = [path for bitext in corpus.files for path in bitext.paths]
        files += [e for e in corpus.exclude if isinstance(e, str) and e not in self.testsets]
        tools = *corpus.lid_models, corpus.kytea_model, corpus.recipe and corpus.recipes
        return [*files, *filter(None, tools)]

    def excluded_testsets(self, corpus: str) -> dict[str, TestSet]:
        found = {}
        for entry in self.corpora[corpus].exclude:
            if isinstance(entry, TestSet):
                found[held_out_name(entry)] = entry
            elif entry in self.testsets:
                found[entry] = self.testsets[entry]
        return found

    @cached_property
    def all_testsets(self) -> dict[str, TestSet]:
        """The test sets, with those that are only validated on, or kept out of corpora."""
        found = dict(self.testsets)
        for corpus in self.corpora:
            found |= self.excluded_testsets(corpus)
        return found | {held_out_name(s): s for m in self.models.values() for s in m.validation}

    # What a whole run makes: all that the user lists, and of a preset's what a system needs.

    def mark_listed(self, entries: Iterable[tuple[str, str]]) -> None:
        self._listed = set(entries)

    @property
    def listed_corpora(self) -> list[str]:
        listed = {name for section, name in self._listed if section != "models"}
        return [name for name in (*self.corpora, *self.subsets) if name in listed]

    def wanted_models(self) -> list[str]:
        runs = (
            (system, testset) for system in self.systems for testset in self.testsets_of(system)
        )
        used = {self.model_of(generator) for run in runs for generator in self.generators_of(*run)}
        used |= {name for section, name in self._listed if section == "models"}
        needed = {
            ancestor for name in self.models if name in used for ancestor in self.lineage(name)
        }
        return [name for name in self.models if name in needed]

    def wanted_corpora(self) -> list[str]:
        used = {name for model in self.wanted_models() for name in self.models[model].data}
        return [n for n in (*self.corpora, *self.subsets) if n in used or n in self.listed_corpora]
