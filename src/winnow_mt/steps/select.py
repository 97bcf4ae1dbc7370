from itertools import chain
from pathlib import Path

import pyarrow as pa

from winnow_mt.errors import WinnowError
from winnow_mt.runtime.cost import read_costs
from winnow_mt.select.fusion import fuse
from winnow_mt.select.score_files import read_scores
from winnow_mt.tables import ROW_GROUP, read_settings, read_table, table_writer


def select(pools: list[Path], scores: list[Path], weights: dict[str, float], output: Path) -> None:
    """Rank all candidates and mark the winners, holding one shard in memory at a time."""
    about = {path: read_settings(path) for path in scores}

    def ranked(path: Path) -> pa.Table:
        pool, recorded = read_table(path), read_settings(path)
        by_metric = read_scores((p for p in about if about[p]["shard"] == recorded["shard"]), pool)
        if missing := [name for name in weights if name not in by_metric]:
            raise WinnowError(f"no scores by {missing[0]} were given for {path}")
        return fuse(pool, by_metric, weights, recorded.get("has_drafts", False))

    metrics = {
        s["name"]: {k: v for k, v in s.items() if k not in ("shard", "costs")}
        for s in about.values()
    }
    settings = read_settings(pools[0]) | {"weights": weights, "metrics": metrics}
    settings["costs"] = read_costs([*pools, *scores])
    del settings["shard"]
    tables = map(ranked, pools)
    first = next(tables)
    with table_writer(output, first.schema, settings) as writer:
        for table in chain([first], tables):
            writer.write_table(table, ROW_GROUP)
