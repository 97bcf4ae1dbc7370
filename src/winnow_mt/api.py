"""Sampling, scoring and selection from Python, in this process. docs/python.md is the guide."""

import gc
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from winnow_mt.config.presets import load_metric
from winnow_mt.config.schema import FLAWS, MAX_POOL, MAX_SHARD
from winnow_mt.config.single import NAME, Changes, default_preset, single_system
from winnow_mt.config.yaml import read_yaml
from winnow_mt.environments import build_environment, runnable
from winnow_mt.errors import WinnowError
from winnow_mt.fetching import ModelSource, fetch_snapshot
from winnow_mt.formats.document import tidy
from winnow_mt.formats.lines import normalise
from winnow_mt.generate.generators import open_generator
from winnow_mt.generate.hypotheses import hypotheses
from winnow_mt.gpus import visible_gpus
from winnow_mt.languages import language
from winnow_mt.processes import available_cores
from winnow_mt.progress import shown
from winnow_mt.score.scoring import Scoring, pairs_table
from winnow_mt.select.method import Method
from winnow_mt.select.pools import joined, pooled, whole_hypotheses
from winnow_mt.select.winners import paragraph_texts
from winnow_mt.tables import by_pool


class Winnow:
    """A system in one direction. Its work goes to the same store as that of the commands."""

    def __init__(
        self,
        source: str,
        target: str,
        preset: str | None = None,
        *,
        samples: int | None = None,
        metrics: Sequence[str] | Mapping[str, float] | None = None,
        cascade: bool | None = None,
        recombine: bool | None = None,
        config: Mapping[str, Any] | str | Path | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> None:
        settings = read_yaml(Path(config)) if isinstance(config, str | Path) else {**(config or {})}
        if preset or not {"preset", "systems"} & set(settings):
            settings["preset"] = preset or default_preset()
        if metrics is not None and not isinstance(metrics, Mapping):
            metrics = dict.fromkeys(_listed(metrics, "metrics"), 1)
        weights = None if metrics is None else list(metrics.items())
        changes = Changes(samples, weights, cascade=cascade, recombine=recombine)
        testset = {"path": "-", "source": source, "target": target}
        self._settings, self._config = settings, single_system(settings, testset, changes)
        self._name, self._system = next(iter(self._config.systems.items()))
        self._languages = language(source), language(target)
        self._threads, self._progress = threads or available_cores(), progress
        self._scorings: dict[str, Scoring] = {}

    def translate(self, paragraphs: Iterable[str]) -> list[str]:
        """The best translation of each paragraph, as `winnow translate` chooses it."""
        table, size = _paragraphs(paragraphs)
        with shown(self._progress):
            for name in self._system.metrics:  # a missing or damaged model shows before sampling
                self._scoring(name)
        return self._best(self._sample(table), size)

    def sample(self, paragraphs: Iterable[str]) -> list[list[str]]:
        """Each paragraph's candidates, unchecked. Any greedy output comes first."""
        table, size = _paragraphs(paragraphs)
        pools: list[list[str]] = [[] for _ in range(size)]
        for origin in self._sample(table):
            for own in by_pool(joined(origin, range(size), self._languages[1].space)):
                pools[own["paragraph"][0].as_py()] += own["text"].to_pylist()
        return pools

    def select(self, paragraphs: Iterable[str], pools: Iterable[Sequence[str]]) -> list[str]:
        """The best of each paragraph's candidates, by the system's checks and metrics."""
        table, size = _paragraphs(paragraphs)
        own = [[tidy(normalise(text)) for text in _listed(pool, "a pool")] for pool in pools]
        if len(own) != size:
            raise WinnowError(f"there are {size} paragraphs and {len(own)} pools")
        _require_size(sum(map(len, own)))
        rows = []
        for index, source in zip(*table.to_pydict().values(), strict=True):
            if not 0 < len(own[index]) <= MAX_POOL:
                raise WinnowError(f"pool {index} has {len(own[index])}, not 1 to {MAX_POOL} texts")
            rows += [(index, source, text) for text in own[index]]
        columns = [[row[index] for row in rows] for index in range(3)]
        return self._best([whole_hypotheses("given", *columns)], size)

    def score(
        self,
        sources: Iterable[str],
        translations: Iterable[str],
        metric: str,
        references: Iterable[str] | None = None,
    ) -> list[float | None]:
        """A metric's own score for each pair: lower is better for MetricX."""
        sides = {"sources": sources, "translations": translations, "references": references}
        texts = {
            name: [tidy(normalise(text)) for text in _listed(side, name)]
            for name, side in sides.items()
            if side is not None
        }
        if len(set(map(len, texts.values()))) > 1:
            raise WinnowError("there are " + ", ".join(f"{len(v)} {k}" for k, v in texts.items()))
        scoring = self._scoring(metric, has_references=references is not None)
        with shown(self._progress):
            return list(scoring(pairs_table(*texts.values())))

    def _scoring(self, typed: str, has_references: bool = False) -> Scoring:
        name, metric = load_metric(typed, self._settings, {})
        metric = metric.given(has_references, name)
        if (key := metric.model_dump_json()) not in self._scorings:
            cache = Path(self._config.cache)
            self._scorings[key] = Scoring.open(name, metric, self._languages, cache, self._threads)
        return self._scorings[key]

    def _sample(self, paragraphs: pa.Table) -> list[pa.Table]:
        config, cache, tables = self._config, Path(self._config.cache), []
        if self._system.draft:
            raise WinnowError(f"{self._name} post-edits, which only the workflow does")
        _require_size(len(paragraphs) * config.pool_size(self._name, NAME))
        for name in config.generators_of(self._name, NAME):
            generator = config.generators[name]
            cache.mkdir(0o700, parents=True, exist_ok=True)
            if generator.engine == "vllm":  # it takes nearly all of a GPU's memory
                self._unload()
            environment = generator.needed_environment(bool(visible_gpus()))
            with shown(self._progress):
                python = None
                if environment:
                    python = runnable(environment, build_environment(environment, cache))
                model = None if generator.url else fetch_snapshot(ModelSource.of(generator), cache)
                running = self._languages, config.store, model, python, self._threads
                with open_generator(f"Sampling {name}", generator, *running) as generation:
                    tables.append(hypotheses(name, generator, generation, paragraphs))
        return tables

    def _unload(self) -> None:
        if self._scorings:
            import torch

            self._scorings.clear()
            gc.collect()
            torch.cuda.empty_cache()

    def _best(self, origins: list[pa.Table], size: int) -> list[str]:
        config, system = self._config, self._system
        method = Method(
            lambda name, table: self._scoring(name).scores(table),
            system.metric_weights,
            self._languages,
            tuple(flaw for flaw in FLAWS if flaw in system.checks),
            config.screens(self._name, system.cascade),
            system.cascade,
            system.recombine and config.can_recombine(self._name),
        )
        winners = []
        with shown(self._progress):
            for pool in pooled(origins, self._languages, method.checks):
                ranked = method.select(pool)
                winners.append(ranked.filter(ranked["selected"]))
        texts = (
            paragraph_texts(pa.concat_tables(winners), self._languages[1].space) if winners else {}
        )
        return [texts.get(index, "") for index in range(size)]


def _require_size(candidates: int) -> None:
    if candidates > MAX_SHARD:
        raise WinnowError(f"{candidates:,} candidates are over the limit of {MAX_SHARD:,} a call")


def _listed(texts: Iterable[str], what: str) -> list[str]:
    if isinstance(texts, str):  # or each character would be a text
        raise WinnowError(f"{what} must be a list of strings, not one string")
    return list(texts)


def _paragraphs(texts: Iterable[str]) -> tuple[pa.Table, int]:
    """Those that are not blank, and the number of all."""
    own = [normalise(text).strip() for text in _listed(texts, "paragraphs")]
    kept = {index: text for index, text in enumerate(own) if text}
    return pa.table({"paragraph": list(kept), "source": list(kept.values())}), len(own)
