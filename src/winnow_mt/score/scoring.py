"""Scoring tables of candidates by a metric of any scope, computing only what the store lacks."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from winnow_mt.core.files import digest
from winnow_mt.core.identity import versioned
from winnow_mt.core.segment import Pair, Pool
from winnow_mt.errors import WinnowError
from winnow_mt.models.hub import Snapshot
from winnow_mt.models.weights import parameter_count
from winnow_mt.runtime.cost import Cost
from winnow_mt.runtime.gpus import Gpu
from winnow_mt.runtime.progress import progress
from winnow_mt.runtime.session import MACHINE, current_session
from winnow_mt.runtime.store import Store
from winnow_mt.score.kinds import CorpusMetric, Kind, NeuralMetric, PairMetric, PoolMetric
from winnow_mt.score.metrics import METRICS
from winnow_mt.score.neural import Scorer, Setup
from winnow_mt.score.settings import Metric
from winnow_mt.tables import by_pool
from winnow_mt.text.languages import Language

if TYPE_CHECKING:
    from winnow_mt.generate.settings import Generator

POOL_THREADS = 4  # each holds a pool's matrices
BATCH_GIGABYTES = 3  # beside a model's weights
Values = Sequence[float | None]


@dataclass
class Scoring:
    """A metric at work in one job."""

    name: str
    metric: Metric
    languages: tuple[Language, Language]
    store: Path
    snapshot: Snapshot | None = None
    threads: int = 1
    python: Path | None = None  # of the metric's or the judge's own environment
    generator: "Generator | None" = None  # the judge
    identity: dict[str, Any] = field(default_factory=dict)  # all that decides a pair's score
    statistics: list[list[int]] | None = None  # of a corpus metric, for the latest table
    cost: Cost = field(default_factory=Cost)

    def __call__(self, table: pa.Table) -> Values:
        # Whether a test set has references may be known only now.
        if not len(table) or (self.metric.reference and table["reference"].null_count):
            return [None] * len(table)
        if isinstance(self.kind, CorpusMetric):
            return self._score_corpus(self.kind, table)
        if isinstance(self.kind, PoolMetric):
            return self._score_pools(self.kind, table)
        return self._score_pairs(table_pairs(table, self.metric))

    @property
    def kind(self) -> Kind:
        return METRICS[self.metric.kind]

    @property
    def label(self) -> str:
        return f"Scoring {self.name}"

    @property
    def model(self) -> Snapshot:
        if self.snapshot is None:
            raise WinnowError(f"{self.metric.model} is needed: give the output of the fetch step")
        return self.snapshot

    @cached_property
    def setup(self) -> Setup:
        """How a neural metric's model is loaded."""
        from winnow_mt.models.devices import default_device, resolve_dtype

        device, folder = default_device(), Path(self.model.folder)
        return Setup(
            folder,
            Path(self.model.tokenizer),
            *self.languages,
            device,
            resolve_dtype(self.metric.precision, device, folder, self.kind.half),
            truncate=self.metric.overflow == "truncate",
            batch_tokens=self.metric.batch_tokens,
        )

    @contextmanager
    def scorer(self) -> Iterator[Scorer]:
        """A neural metric's model, which a runner keeps for its next job."""
        from winnow_mt.models.devices import default_device, using_threads

        kind, setup = self.kind, self.setup
        assert isinstance(kind, NeuralMetric)

        def load(gpus: tuple[Gpu, ...]) -> AbstractContextManager[Scorer]:
            return nullcontext(kind.scorer.load(replace(setup, device=default_device(gpus))))

        name = self.metric.kind, *self.model.identity.values(), setup
        size = parameter_count(setup.folder) * setup.dtype.itemsize / 1e9 + BATCH_GIGABYTES
        with (
            current_session() as session,
            using_threads(self.threads),
            session.using(name, load, size, kind.demand.gpus_here()) as scorer,
        ):
            before = scorer.tokens
            yield scorer
            self.cost.tokens += scorer.tokens - before

    def shelf(self, section: str = "scores", value: pa.DataType | None = None) -> Store:
        """This model's part of the store."""
        source, target = self.languages
        settings = {"overflow": "truncate", "precision": "float32"}  # as other libraries score
        if isinstance(self.kind, NeuralMetric):
            precision = str(self.setup.dtype).removeprefix("torch.")
            settings = {"overflow": self.metric.overflow, "precision": precision}
        self.identity = {"kind": self.metric.kind, **self.model.identity, **settings}
        self.identity |= {"source": source.code, "target": target.code}
        self.identity |= versioned(self.kind.version)
        return Store(self.store / section, self.identity, value or pa.float64(), self.metric.model)

    def _stream(self, pairs: Sequence[Pair]) -> Iterator[Mapping[Pair, float | None]]:
        if isinstance(self.kind, PairMetric):
            yield from self.kind.stream(self, pairs)
        else:
            with self.scorer() as scorer:
                yield from scorer.stream(pairs)

    def _score_pairs(self, pairs: list[Pair]) -> Values:
        distinct = list(dict.fromkeys(pairs))
        if not self.kind.files:
            found = {pair: s for finished in self._stream(distinct) for pair, s in finished.items()}
            return [found[pair] for pair in pairs]

        store, keys = self.shelf(), {pair: digest(*pair.identity) for pair in distinct}
        scores = store.get(keys.values())
        self.cost.reused += len(scores)
        if missing := [pair for pair, key in keys.items() if key not in scores]:
            stream: Any = self._stream(missing)
            with (
                closing(stream),
                store.appending() as add,
                progress(self.label, len(missing), "pairs") as advance,
            ):
                for finished in stream:
                    new = {keys[pair]: value for pair, value in finished.items()}
                    add(new, sum(pair.size for pair in finished))
                    scores |= new
                    advance(len(new))
            self.cost.computed += len(missing)
        return [scores[keys[pair]] for pair in pairs]

    def _score_pools(self, kind: PoolMetric, table: pa.Table) -> Values:
        def score(rows: pa.Table) -> Sequence[float]:
            sampled = rows["donors"].null_count if "donors" in rows.schema.names else len(rows)
            pool = Pool(rows["source"][0].as_py(), rows["text"].to_pylist(), sampled)
            return kind.score(self, pool)

        scores: list[float] = []
        with (
            MACHINE,  # the limit is the whole process's
            threadpool_limits(1, "blas"),  # whole pools in parallel are nearly twice as fast
            ThreadPoolExecutor(min(self.threads, POOL_THREADS)) as threads,
            progress(self.label, len(table), "candidates") as advance,
        ):
            for values in threads.map(score, by_pool(table)):
                scores += values
                advance(len(values))
        self.cost.computed += len(scores)
        return scores

    def _score_corpus(self, kind: CorpusMetric, table: pa.Table) -> Values:
        counter = kind.counter(self.metric, self.languages[1])
        texts, references = (table[name].to_pylist() for name in ("text", "references"))
        self.statistics = counter.statistics(texts, references)
        self.identity = {"signature": counter.signature}
        self.cost.computed += len(texts)
        return [counter.sentence_score(row) for row in self.statistics]


def pairs_table(
    sources: Sequence[str], texts: Sequence[str], references: Sequence[str] | None = None
) -> pa.Table:
    """A table to score, in which neighbours that have the same source are one pool."""
    pools = np.cumsum([a != b for a, b in pairwise([None, *sources])], dtype=np.int32)
    columns: dict[str, Any] = {"paragraph": pools, "part": pools * 0, "source": sources}
    columns |= {"candidate": np.arange(len(pools)), "text": texts}
    if references:
        columns |= {"reference": references, "references": [[text] for text in references]}
    return pa.table(columns)


def table_pairs(table: pa.Table, metric: Metric) -> list[Pair]:
    references = table["reference"].to_pylist() if metric.reference else [None] * len(table)
    return list(map(Pair, table["source"].to_pylist(), table["text"].to_pylist(), references))
