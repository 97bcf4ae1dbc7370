"""Scoring tables of candidates by a metric of any kind, computing only what the store lacks."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from winnow_mt import WORKFLOW
from winnow_mt.config.schema import Generator, Metric
from winnow_mt.cost import Cost
from winnow_mt.errors import WinnowError
from winnow_mt.files import digest
from winnow_mt.languages import Language
from winnow_mt.models import Snapshot
from winnow_mt.progress import progress
from winnow_mt.score import METRICS, Pair, unbabel
from winnow_mt.score.consensus import consensus
from winnow_mt.select.ranks import Scores
from winnow_mt.store import Store
from winnow_mt.tables import by_pool

if TYPE_CHECKING:
    from winnow_mt.score.scorer import Scorer, Setup
    from winnow_mt.score.surface import Surface

CONSENSUS_THREADS = 4  # each holds a pool's matrices
Values = Sequence[float | None]
Stream = Callable[[Sequence[Pair]], Iterator[dict[Pair, float]]]


@dataclass
class Scoring:
    """Has a method for each way of scoring. Its model is loaded when first needed, and kept."""

    name: str
    metric: Metric
    languages: tuple[Language, Language]
    store: Path
    snapshot: Snapshot | None = None
    threads: int = 1
    python: Path | None = None  # of the metric's or the judge's own environment
    generator: Generator | None = None  # the judge
    identity: dict[str, Any] = field(default_factory=dict)  # all that decides a pair's score
    statistics: list[list[int]] | None = None  # of a surface metric, for the latest table
    cost: Cost = field(default_factory=Cost)

    @classmethod
    def open(
        cls,
        name: str,
        metric: Metric,
        languages: tuple[Language, Language],
        cache: Path,
        threads: int,
    ) -> Self:
        """Outside the workflow, whose rules would fetch the model and its environment."""
        from winnow_mt.environments import build_environment, runnable
        from winnow_mt.fetching import ModelSource, fetch_snapshot

        if metric.generator:
            raise WinnowError(f"{name} is a judge, which only an evaluation runs")
        cache.mkdir(0o700, parents=True, exist_ok=True)
        snapshot = fetch_snapshot(ModelSource.of(metric), cache) if metric.model else None
        python = None
        if metric.kind == "unbabel":
            python = runnable("comet", build_environment("comet", cache))
        return cls(name, metric, languages, cache / "store", snapshot, threads, python)

    def __call__(self, table: pa.Table) -> Values:
        # Whether a test set has references may be known only now.
        if not len(table) or (self.metric.reference and table["reference"].null_count):
            return [None] * len(table)
        return getattr(self, f"_{METRICS[self.metric.kind].method}")(table)

    def scores(self, table: pa.Table) -> Scores:
        return Scores(np.array(self(table), float), METRICS[self.metric.kind].higher_is_better)

    @property
    def label(self) -> str:
        return f"Scoring {self.name}"

    @cached_property
    def setup(self) -> "Setup":
        import torch  # late, since a pool metric needs none

        from winnow_mt.devices import default_device, resolve_dtype
        from winnow_mt.score.scorer import Setup

        # PyTorch's default is a temporary folder, which the next node or day would not have.
        os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", str(self.store.absolute() / "kernels"))
        torch.set_num_threads(self.threads)
        metric, device, folder = self.metric, default_device(), Path(self._model.folder)
        return Setup(
            folder,
            Path(self._model.tokenizer),
            *self.languages,
            device,
            resolve_dtype(metric.precision, device, folder, METRICS[metric.kind].half),
            truncate=metric.overflow == "truncate",
            batch_tokens=metric.batch_tokens,
        )

    @cached_property
    def scorer(self) -> "Scorer":
        return METRICS[self.metric.kind].scorer_class().load(self.setup)

    def shelf(self, kind: str = "scores", value: pa.DataType | None = None) -> Store:
        """This model's part of the store."""
        source, target = self.languages
        settings = {"overflow": "truncate", "precision": "float32"}  # unbabel-comet's
        if METRICS[self.metric.kind].method == "neural":
            precision = str(self.setup.dtype).removeprefix("torch.")
            settings = {"overflow": self.metric.overflow, "precision": precision}
        self.identity = {"kind": self.metric.kind, **self._model.identity, **settings}
        self.identity |= {"source": source.code, "target": target.code}
        return Store(self.store / kind, self.identity, value or pa.float64(), self.metric.model)

    @property
    def _model(self) -> Snapshot:
        if self.snapshot is None:
            raise WinnowError(f"{self.metric.model} is needed: give the output of the fetch step")
        return self.snapshot

    def _neural(self, table: pa.Table) -> Values:
        scores = self._through_store(table, lambda: self.scorer.stream)
        self.cost.tokens = self.scorer.tokens if self.cost.computed else 0
        return scores

    def _unbabel(self, table: pa.Table) -> Values:
        stream = partial(unbabel.stream, Path(self._model.folder), self.python)
        return self._through_store(table, lambda: stream)

    def _through_store(self, table: pa.Table, load: Callable[[], Stream]) -> Values:
        store, pairs = self.shelf(), table_pairs(table, self.metric)
        keys = {pair: digest(*pair) for pair in dict.fromkeys(pairs)}
        scores = store.get(keys.values())
        self.cost.reused += len(scores)
        if missing := [pair for pair, key in keys.items() if key not in scores]:
            stream = load()
            with store.appending() as add, progress(self.label, len(missing), "pairs") as advance:
                for finished in stream(missing):
                    new = {keys[pair]: value for pair, value in finished.items()}
                    add(new, sum(pair.size for pair in finished))
                    scores |= new
                    advance(len(new))
            self.cost.computed += len(missing)
        return [scores[keys[pair]] for pair in pairs]

    def _consensus(self, table: pa.Table) -> Values:
        """These scores depend on the whole pool, so they are never stored."""
        scores: list[float] = []
        with (
            threadpool_limits(1, "blas"),  # whole pools in parallel are nearly twice as fast
            ThreadPoolExecutor(min(self.threads, CONSENSUS_THREADS)) as threads,
            progress(self.label, len(table), "candidates") as advance,
        ):
            for values in threads.map(_pool_consensus, by_pool(table)):
                scores += values
                advance(len(values))
        self.cost.computed += len(scores)
        return scores

    def _surface(self, table: pa.Table) -> Values:
        surface = surface_metric(self.metric, self.languages[1])
        texts, references = (table[name].to_pylist() for name in ("text", "references"))
        self.statistics = surface.statistics(texts, references)
        self.identity = {"signature": surface.signature}
        self.cost.computed += len(texts)
        return [surface.sentence_score(row) for row in self.statistics]

    def _judge(self, table: pa.Table) -> Values:
        from winnow_mt.config.yaml import read_yaml
        from winnow_mt.generate.generators import open_generator
        from winnow_mt.score.judge import MAX_LENGTH, judge

        if self.generator is None:
            raise WinnowError("a judge needs the settings of its generator")
        prompts, pairs = read_yaml(WORKFLOW / "config/judge.yaml"), table_pairs(table, self.metric)
        running = self.store, self.snapshot, self.python, self.threads, MAX_LENGTH
        with open_generator(self.label, self.generator, self.languages, *running) as generation:
            scores = judge(generation, prompts, pairs)
        self.cost = generation.cost
        revision = generation.store.settings["revision"]
        self.identity = {"model": self.generator.model, "revision": revision}
        self.identity["prompts"] = f"winnow-{digest(prompts)[:8]}"
        return [scores[pair] for pair in pairs]


def _pool_consensus(pool: pa.Table) -> list[float]:
    # Splices come last, and have no vote: they would count their donors twice.
    voters = pool["donors"].null_count if "donors" in pool.schema.names else None
    return consensus(pool["text"].to_pylist(), voters).tolist()


def surface_metric(metric: Metric, target: Language) -> "Surface":
    from winnow_mt.score.surface import Surface

    return Surface(metric.kind, target, metric.word_order, metric.tokenize)


def pairs_table(
    sources: Sequence[str], texts: Sequence[str], references: Sequence[str] | None = None
) -> pa.Table:
    """Neighbours that have the same source are one pool."""
    pools = np.cumsum([a != b for a, b in pairwise([None, *sources])], dtype=np.int32)
    columns = {"paragraph": pools, "part": pools * 0, "source": sources, "text": texts}
    if references:
        columns |= {"reference": references, "references": [[text] for text in references]}
    return pa.table(columns)


def table_pairs(table: pa.Table, metric: Metric) -> list[Pair]:
    references = table["reference"].to_pylist() if metric.reference else [None] * len(table)
    return list(map(Pair, table["source"].to_pylist(), table["text"].to_pylist(), references))
