"""Random pools of the size of WMT paragraphs, and timing a scorer on them."""

import random
import time
from collections.abc import Callable, Sequence

from winnow_mt.core.segment import Pair
from winnow_mt.gpu_check.standins import WORDS

LENGTHS = (45, 95, 145, 195)  # of the sources, in tokens


def pools(size: int, has_references: bool = False, seed: int = 0) -> list[Pair]:
    """A pool of `size` candidates for each length. They are up to a fifth longer or shorter."""
    draw = random.Random(seed)

    def text(length: float) -> str:
        return " ".join(draw.choices(WORDS, k=round(length)))

    pairs = []
    for length in LENGTHS:
        source, reference = text(length), text(length) if has_references else None
        candidates = (text(length * draw.uniform(0.8, 1.2)) for _ in range(size))
        pairs += [Pair(source, candidate, reference) for candidate in candidates]
    return pairs


def pairs_per_second(
    score: Callable[[Sequence[Pair]], object], size: int, has_references: bool, seconds: float
) -> float:
    """The rate from text to results, after a round that warms up and sizes the timed one."""

    def timed(seeds: range) -> float:
        pairs = [pair for seed in seeds for pair in pools(size, has_references, seed)]
        started = time.perf_counter()
        score(pairs)
        return time.perf_counter() - started

    rounds = max(1, min(16, int(seconds / timed(range(1, 2)))))
    return rounds * size * len(LENGTHS) / timed(range(2, 2 + rounds))
