"""The cascade: cheap metrics score a whole pool, and costly ones only its contenders."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from winnow_mt.select.ranks import Floats, Integers, Scores, pools_of, ranks, tiers

# How seldom a candidate that was cut would have beaten the best contenders. It would be 1 if the
# metrics were unrelated, and grows with their agreement.
STRETCH = 1.5


def shortlist(pool: pa.Table, screens: Iterable[Scores], share: float, floor: int) -> pa.Table:
    """Each pool's best `share` of distinct texts, and at least `floor`, with all their copies.

    No weight has a say, so that changing one needs no new score.
    """
    pools = pools_of(pool)
    total = np.sum([ranks(pools, *screen) for screen in screens], axis=0)
    texts = pc.dictionary_encode(pool["text"].combine_chunks()).indices.to_numpy()
    order = np.lexsort((total, tiers(pool), pools))
    keys = pools * len(pool) + texts
    leaders = order[np.sort(np.unique(keys[order], return_index=True)[1])]  # a row for each text
    owners = pools[leaders]
    places = np.arange(len(leaders)) - np.searchsorted(owners, owners)
    quotas = np.maximum(floor, np.ceil(share * np.bincount(owners)))
    is_kept = np.isin(keys, keys[leaders[places < quotas[owners]]])
    if "donors" in pool.schema.names:  # splices are few, and the costly metrics chose their parts
        is_kept |= pool["donors"].is_valid().to_numpy()
    return pool.filter(is_kept)


def stretched_ranks(pools: Integers, scores: Scores) -> Floats:
    """The contenders' expected ranks in their whole pools; NaN for the others.

    Ranks among the contenders alone would be too small, and leave the choice to the cheap metric.
    """
    is_scored = ~np.isnan(scores.values)
    owners = pools[is_scored]
    own = ranks(owners, scores.values[is_scored], scores.higher_is_better)
    kept, sizes = np.bincount(owners)[owners], np.bincount(pools)[owners]
    result = np.full(len(pools), np.nan)
    result[is_scored] = own + (sizes - kept) * ((own - 0.5) / kept) ** STRETCH
    return result
