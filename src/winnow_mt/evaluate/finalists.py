"""The winner and the runners-up of each pool, for the report."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from winnow_mt.select.drafts import draft_tiers
from winnow_mt.select.ranks import pools_of, tiers

SHOWN = 5


def leaders(
    table: pa.Table, settings: Mapping[str, Any], paragraphs: Sequence[dict[str, Any]]
) -> list[dict[str, Any]]:
    """The best few distinct texts of each pool. A draft comes before them."""
    pools, levels = pools_of(table), tiers(table)
    if settings.get("has_drafts"):
        levels = draft_tiers(table, settings["weights"]) + 2
        levels[table["selected"].to_numpy()] = 1
        levels[table["candidate"].to_numpy() == 0] = 0
    means, texts = table["mean_rank"].to_numpy(), table["text"].to_pylist()
    order = np.lexsort((means, levels, pools))
    parts = Counter(table["paragraph"].filter(table["selected"]).to_pylist())

    entries = []
    for start, end in pairwise(np.searchsorted(pools, range(pools.max(initial=-1) + 2))):
        ranked = order[start:end][np.isfinite(means[order[start:end]])].tolist()
        firsts = {texts[row]: row for row in reversed(ranked)}
        best = [row for row in ranked if firsts[texts[row]] == row][:SHOWN]
        rows, counts = table.take(best).to_pylist(), Counter(texts[start:end])
        paragraph, is_whole = rows[0]["paragraph"], parts[rows[0]["paragraph"]] == 1
        references = paragraphs[paragraph]["references"] if is_whole else []
        entries.append(
            {
                "id": f"{paragraph + 1}" + ("" if is_whole else f".{rows[0]['part'] + 1}"),
                "source": rows[0]["source"],
                "reference": next(iter(references), None),
                "candidates": [_shown(row, counts, list(settings["weights"])) for row in rows],
            }
        )
    return entries


def _shown(row: dict[str, Any], counts: Counter[str], names: list[str]) -> dict[str, Any]:
    return (
        {key: row[key] for key in ("origin", "text", "flaw", "selected")}
        | {"copies": counts[row["text"]], "mean_rank": round(row["mean_rank"], 2)}
        | {"scores": [round(row[f"score_{name}"], 4) for name in names]}
        | {"ranks": [round(row[f"rank_{name}"], 1) for name in names]}
    )
