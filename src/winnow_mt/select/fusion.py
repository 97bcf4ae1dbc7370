"""From a table of pools and their scores to their ranks and winners."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from winnow_mt.core.scores import Scores
from winnow_mt.select.cascade import stretched_ranks
from winnow_mt.select.drafts import draft_tiers
from winnow_mt.select.ranks import mean_ranks, pools_of, tiers, winners


def fuse(
    pool: pa.Table,
    scores: Mapping[str, Scores],
    weights: Mapping[str, float],
    has_drafts: bool = False,
) -> pa.Table:
    """`pool` with each metric's scores and ranks, the mean rank, and the winners marked."""

    def with_column(name: str, values: np.ndarray) -> pa.Table:
        return pool.append_column(name, pa.array(values, mask=np.isnan(values)))

    pools, by_metric = pools_of(pool), []
    for name in weights:
        by_metric.append(stretched_ranks(pools, scores[name]))
        pool = with_column(f"score_{name}", scores[name].values)
        pool = with_column(f"rank_{name}", by_metric[-1])
    mean = mean_ranks(by_metric, list(weights.values())) if weights else np.ones(len(pool))
    selected = np.zeros(len(pool), bool)
    selected[winners(pools, mean, draft_tiers(pool, weights) if has_drafts else tiers(pool))] = True
    return with_column("mean_rank", mean).append_column("selected", pa.array(selected))
