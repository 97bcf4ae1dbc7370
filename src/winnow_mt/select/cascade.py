"""The cascade: cheap metrics score a whole pool, and costly ones only its contenders."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from winnow_mt.core.scores import Scores
from winnow_mt.select.ranks import Floats, Integers, pools_of, ranks, tiers

# How seldom a candidate that was cut would have beaten the best contenders. It would be 1 if the
# metrics were unrelated, and grows with their agreement.
STRETCH = 1.5
SMOOTHING = 0.6  # in distances from the contenders' median to their ninth decile


def shortlist(pool: pa.Table, screens: Iterable[Scores], share: float, floor: int) -> pa.Table:
    """Each pool's best `share` of distinct texts, and at least `floor`, with all their copies.

    No weight has a say, so that changing one needs no new score.
    """
    pools = pools_of(pool)
    total = np.sum([ranks(pools, *screen) for screen in screens], axis=0)
    texts = pc.dictionary_encode(pool["text"].combine_chunks()).indices.to_numpy()
    is_splice = np.zeros(len(pool), bool)
    if "donors" in pool.schema.names:  # they all stay: the costly metrics chose their sentences
        is_splice = pool["donors"].is_valid().to_numpy()
    order = np.lexsort((total, tiers(pool), is_splice, pools))
    keys = pools * len(pool) + texts
    leaders = order[np.sort(np.unique(keys[order], return_index=True)[1])]  # a row for each text
    owners = pools[leaders]
    places = np.arange(len(leaders)) - np.searchsorted(owners, owners)
    quotas = np.maximum(floor, np.ceil(share * np.bincount(owners)))
    return pool.filter(is_splice | np.isin(keys, keys[leaders[places < quotas[owners]]]))


def stretched_ranks(pools: Integers, scores: Scores) -> Floats:
    """The contenders' expected ranks in their whole pools; NaN for the others.

    Ranks among the contenders alone would be too small, and leave the choice to the cheap metric.
    """
    is_scored = ~np.isnan(scores.values)
    owners, values = pools[is_scored], scores.values[is_scored]
    expected = ranks(owners, values, scores.higher_is_better)
    cut = np.bincount(pools) - np.bincount(owners, minlength=len(np.bincount(pools)))
    edges = np.searchsorted(owners, np.arange(len(cut) + 1))
    for pool in np.flatnonzero(cut):
        span = slice(edges[pool], edges[pool + 1])
        beaten = _share_above(values[span] if scores.higher_is_better else -values[span])
        expected[span] += cut[pool] * beaten**STRETCH
    result = np.full(len(pools), np.nan)
    result[is_scored] = expected
    return result


def _share_above(values: Floats) -> Floats:
    """Smoothed, since few candidates that were cut can lie between two close scores."""
    width = SMOOTHING * np.ptp(np.percentile(values, [50, 90])) or 1e-9
    return (1 + np.tanh((values - values[:, None]) / width)).mean(1) / 2
