"""Kaze-MT's selection: rank a pool under each metric, and keep the lowest mean rank.

The arrays hold many pools end to end; `pools` gives each row's pool, and never decreases.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


def _starts(*keys: NDArray[np.generic]) -> NDArray[np.bool_]:
    """Whether each row differs from the one before it."""
    is_start = np.ones(len(keys[0]), bool)
    is_start[1:] = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return is_start


def pool_numbers(*keys: NDArray[np.generic]) -> Integers:
    """Number the runs of rows that have the same keys."""
    return _starts(*keys).cumsum() - 1


def pools_of(table: pa.Table) -> Integers:
    return pool_numbers(table["paragraph"].to_numpy(), table["part"].to_numpy())


def ranks(pools: Integers, scores: Floats, higher_is_better: bool) -> Floats:
    """Rank 1 is the best of its pool. Equal scores share the mean of their ranks."""
    order = np.lexsort((-scores if higher_is_better else scores, pools))
    places = np.arange(len(pools)) - np.searchsorted(pools, pools) + 1
    ties = pool_numbers(pools, scores[order])
    result = np.empty(len(pools))
    result[order] = (np.bincount(ties, places) / np.bincount(ties))[ties]
    return result


def mean_ranks(metric_ranks: Sequence[Floats], weights: Sequence[float]) -> Floats:
    # Rounded, or float error would decide between candidates that tie.
    return np.average(metric_ranks, axis=0, weights=weights).round(9)


def winners(pools: Integers, mean_rank: Floats, tiers: Integers) -> Integers:
    """The row of each pool with the lowest tier, then mean rank, then position."""
    return np.lexsort((mean_rank, tiers, pools))[_starts(pools)]


def tiers(table: pa.Table) -> Integers:
    """Sound candidates come first. An empty one comes last, since it makes a paragraph vanish."""
    is_flawed = pc.is_valid(table["flaw"]).to_numpy()
    return np.where(pc.equal(table["text"], "").to_numpy(), 2, is_flawed)
