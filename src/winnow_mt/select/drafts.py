"""Choosing between a draft and its edits."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from winnow_mt.select.ranks import Integers, pools_of, tiers


def draft_tiers(table: pa.Table, weights: Mapping[str, float]) -> Integers:
    """Tiers for ranked pools whose first candidate is a draft.

    An edit can win only if it is sound and no metric scores it below the draft. Then the mean rank
    decides, and a tie goes to the draft. Without metrics, a sound edit always wins.
    """
    pools = pools_of(table)
    drafts = np.searchsorted(pools, pools)
    is_barred = tiers(table) > 0
    is_empty = pc.equal(table["text"], "").to_numpy()
    for name in (name for name, weight in weights.items() if weight):
        ranks = table[f"rank_{name}"].to_numpy()
        is_barred |= (ranks > ranks[drafts]) & ~is_empty[drafts]
    is_draft = drafts == np.arange(len(table))
    result = np.where(is_draft, 0 if weights else 1, 2 * is_barred)
    return np.where(is_empty, 3, result)
