"""Quality against compute: replaying a pool at each size, with and without each shortcut."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import count, groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from winnow_mt.generate.novelty import checkpoints, is_exhausted
from winnow_mt.score import Pair
from winnow_mt.score.scoring import Scoring, table_pairs
from winnow_mt.select.method import Method
from winnow_mt.select.ranks import Scores
from winnow_mt.select.winners import paragraph_texts
from winnow_mt.tables import by_pool


class Variant(NamedTuple):
    stops: bool = False
    cascades: bool = False
    recombines: bool = False


PAPER = "paper"
VARIANTS = {
    PAPER: Variant(),
    "early stop": Variant(stops=True),
    "cascade": Variant(cascades=True),
    "recombination": Variant(recombines=True),
    "all three": Variant(True, True, True),
}


@dataclass
class Point:
    """What one variant chooses at one N, and the work that a fresh run of it would do."""

    texts: dict[int, str] = field(default_factory=dict)
    tokens: Counter[str] = field(default_factory=Counter)  # by generator
    pairs: Counter[str] = field(default_factory=Counter)  # by metric
    sizes: Counter[str] = field(default_factory=Counter)  # of those pairs
    candidates: int = 0
    seconds: float = 0  # of the work without a model


@dataclass
class Replay:
    method: Method  # with every shortcut
    scorings: Mapping[str, Scoring]
    block: int
    min_novelty: float
    points: dict[tuple[str, int], Point] = field(default_factory=lambda: defaultdict(Point))

    def add(self, pool: pa.Table, size: int) -> None:
        """Add some paragraphs to each variant's point at `size`."""
        first = first_candidates(pool, size)
        stopped = first.filter(np.concatenate([*map(self._drawn, by_pool(first))]))
        for name, variant in VARIANTS.items():
            self._run(stopped if variant.stops else first, variant, self.points[name, size])

    def _drawn(self, pool: pa.Table) -> list[bool]:
        """Whether each candidate would have been made before its generator stopped."""
        flags = []
        rows = pool.select(["origin", "sample", "text"]).to_pylist()
        for _, group in groupby(rows, itemgetter("origin")):
            own = list(group)
            texts = [row["text"] for row in own if row["sample"] is not None]
            sizes = checkpoints(len(texts), self.block)
            end = next((n for n in sizes if is_exhausted(texts[:n], self.min_novelty)), len(texts))
            flags += [row["sample"] is None or row["sample"] < end for row in own]
        return flags

    def _run(self, pool: pa.Table, variant: Variant, point: Point) -> None:
        asked: dict[str, set[Pair]] = defaultdict(set)

        def score(name: str, table: pa.Table) -> Scores:
            started, scores = time.perf_counter(), self.method.score(name, table)
            if (metric := self.scorings[name].metric).model:
                asked[name].update(table_pairs(table, metric))
                point.seconds -= time.perf_counter() - started  # it is priced by its pairs
            return scores

        method = replace(self.method, score=score)
        if not variant.cascades:
            method = replace(method, cascade=None, screens=list(method.weights))
        method = replace(method, recombines=method.recombines and variant.recombines)
        started, ranked = time.perf_counter(), method.select(pool)
        point.seconds += time.perf_counter() - started

        point.texts |= paragraph_texts(ranked.filter(ranked["selected"]), method.languages[1].space)
        point.candidates += len(pool)
        for name, pairs in asked.items():
            point.pairs[name] += len(pairs)
            point.sizes[name] += sum(pair.size for pair in pairs)
        for row in pool.select(["origin", "tokens"]).drop_null().to_pylist():
            point.tokens[row["origin"]] += row["tokens"]


def numbers(pool: pa.Table) -> pa.ChunkedArray:
    """A sample's number, or a file's, since files come first. A greedy output has none."""
    return pc.if_else(pool["tokens"].is_null(), pool["candidate"], pool["sample"])


def first_candidates(pool: pa.Table, size: int) -> pa.Table:
    return pool.filter(pc.fill_null(pc.less(numbers(pool), size), True))


def single_samples(pool: pa.Table, space: str) -> Iterator[dict[int, str]]:
    """The translation that each sample would be alone."""
    for number in count():
        own = [rows[:1] for rows in by_pool(pool.filter(pc.equal(numbers(pool), number)))]
        yield paragraph_texts(pa.concat_tables([pool[:0], *own]), space)
