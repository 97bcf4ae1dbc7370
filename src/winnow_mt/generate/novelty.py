"""Telling when a pool has stopped giving new candidates."""

from collections import Counter
from collections.abc import Sequence


def checkpoints(samples: int, block: int) -> list[int]:
    """The sizes at which a pool may stop. They double, which keeps an engine's batches large."""
    return [block << power for power in range(samples.bit_length()) if block << power < samples]


def is_exhausted(texts: Sequence[str], min_novelty: float) -> bool:
    """By Good and Turing, the share of texts seen once is the chance that the next one is new.

    One is added to their count, so that a short run of equal samples proves little.
    """
    once = sum(count == 1 for count in Counter(texts).values())
    return once + 1 < min_novelty * len(texts)
