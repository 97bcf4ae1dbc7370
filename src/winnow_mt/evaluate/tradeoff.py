"""Quality against compute: the shortcuts to compare, and the candidates that each would have."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count, groupby
from operator import itemgetter
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from winnow_mt.generate.novelty import checkpoints, is_exhausted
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


def until_stopped(pools: pa.Table, block: int, min_novelty: float) -> pa.Table:
    """The candidates that would have been made before their generators stopped early."""
    flags = []
    for pool in by_pool(pools):
        rows = pool.select(["origin", "sample", "text"]).to_pylist()
        for _, group in groupby(rows, itemgetter("origin")):
            candidates = list(group)
            texts = [row["text"] for row in candidates if row["sample"] is not None]
            sizes = checkpoints(len(texts), block)
            end = next((n for n in sizes if is_exhausted(texts[:n], min_novelty)), len(texts))
            flags += [row["sample"] is None or row["sample"] < end for row in candidates]
    return pools.filter(flags)


def numbers(pool: pa.Table) -> pa.ChunkedArray:
    """A sample's number, or a file's, since files come first. A greedy output has none."""
    return pc.if_else(pool["tokens"].is_null(), pool["candidate"], pool["sample"])


def first_candidates(pool: pa.Table, size: int) -> pa.Table:
    return pool.filter(pc.fill_null(pc.less(numbers(pool), size), True))


def single_samples(pool: pa.Table, space: str) -> Iterator[dict[int, str]]:
    """The translation that each sample would be alone."""
    for number in count():
        samples = [rows[:1] for rows in by_pool(pool.filter(pc.equal(numbers(pool), number)))]
        yield paragraph_texts(pa.concat_tables([pool[:0], *samples]), space)
