"""How far metrics agree on the order of one paragraph's translations."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from winnow_mt.select.ranks import Floats, Integers, ranks


def agreement(
    names: Sequence[str], pools: Integers, scores: Sequence[Floats]
) -> dict[str, Any] | None:
    """Spearman's correlation inside a pool, averaged over pools. Higher scores must be better."""
    is_scored = np.isfinite(scores).all(0) if len(names) > 1 else np.zeros(len(pools), bool)
    pools = pools[is_scored]
    if len(np.unique(pools)) == len(pools):  # nothing to order
        return None
    middles = (np.bincount(pools)[pools] + 1) / 2
    centred = [ranks(pools, values[is_scored], True) - middles for values in scores]
    spreads = [np.sqrt(np.bincount(pools, values**2)) for values in centred]

    def correlation(a: int, b: int) -> float | None:
        varies = (scale := spreads[a] * spreads[b]) > 0
        products = np.bincount(pools, centred[a] * centred[b])
        return float(np.mean(products[varies] / scale[varies])) if varies.any() else None

    indices = range(len(names))
    return {
        "metrics": list(names),
        "matrix": [[correlation(a, b) for b in indices] for a in indices],
    }
