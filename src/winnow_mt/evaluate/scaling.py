"""Quality against N, from a stored pool: what selection among its first N samples would give."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from winnow_mt.score.consensus import consensus
from winnow_mt.select.ranks import Floats, Integers, mean_ranks, pool_numbers, ranks, tiers, winners


def sizes(samples: int) -> list[int]:
    """1, 2, 4 and so on, up to N."""
    return sorted({*(2**power for power in range(samples.bit_length())), samples} - {0})


def winners_at(
    size: int,
    table: pa.Table,
    metrics: Mapping[str, Mapping[str, object]],
    weights: Mapping[str, float],
) -> Integers:
    """The winning rows of `table`, if each generator had made `size` samples and nothing else."""
    rows = np.flatnonzero(pc.fill_null(pc.less(table["sample"], size), False).to_numpy())
    subset = table.select(["paragraph", "part", "text", "flaw"]).take(rows)
    pools = pool_numbers(subset["paragraph"].to_numpy(), subset["part"].to_numpy())

    def scores(name: str) -> Floats:
        if metrics[name]["kind"] != "consensus":
            return table[f"score_{name}"].to_numpy()[rows]
        texts, edges = subset["text"].to_pylist(), np.searchsorted(pools, range(pools[-1] + 2))
        return np.concatenate([consensus(texts[start:end]) for start, end in pairwise(edges)])

    by_metric = [ranks(pools, scores(n), bool(metrics[n]["higher_is_better"])) for n in weights]
    mean = mean_ranks(by_metric, list(weights.values())) if weights else np.ones(len(rows))
    return rows[winners(pools, mean, tiers(subset))]
