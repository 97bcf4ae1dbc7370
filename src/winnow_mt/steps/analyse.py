import json
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from winnow_mt.core.files import write_text
from winnow_mt.evaluate.agreement import agreement
from winnow_mt.evaluate.edits import edit_counts, edit_outcomes
from winnow_mt.evaluate.finalists import leaders
from winnow_mt.evaluate.scaling import can_rescore, choices, curves, sizes
from winnow_mt.select.ranks import pools_of
from winnow_mt.tables import paragraph_batches, read_settings, read_table


def analyse(name: str, paragraphs: Path, candidates: Path, output: Path) -> None:
    """Work out what the report says of one system's pools, without any model."""
    settings, rows = read_settings(candidates), read_table(paragraphs).to_pylist()
    names, has_drafts = list(settings["weights"]), settings.get("has_drafts")
    numbers = read_table(candidates, ["paragraph", "part", *(f"rank_{name}" for name in names)])
    # After a cascade, the first N samples lack scores of their own.
    is_cut = any(column.null_count for column in numbers.columns)
    has_curves = can_rescore(settings) and not (has_drafts or is_cut)

    flaws: Counter[str] = Counter()
    shown: list[dict[str, Any]] = []
    outcomes: dict[int, str] = {}
    chosen: dict[int | str, list[pa.Table]] = defaultdict(list)
    last = pc.max(read_table(candidates, ["sample"])["sample"]).as_py()
    points = sizes(last + 1) if has_curves and last is not None else []
    for batch in paragraph_batches(candidates):
        flaws.update(batch["flaw"].drop_null().to_pylist())
        shown += leaders(batch, settings, rows)
        outcomes |= edit_outcomes(batch) if has_drafts else {}
        for key, winners in choices(batch, points, settings).items() if points else ():
            chosen[key].append(winners)

    shown.sort(key=lambda entry: [int(number) for number in entry["id"].split(".")])
    ranks = [-numbers[f"rank_{name}"].to_numpy() for name in names]
    result = {
        "name": name,
        "metrics": names,
        "candidates": len(numbers),
        "rejected": dict(flaws.most_common()),
        "costs": settings["costs"],
        "agreement": agreement(names, pools_of(numbers), ranks),
        "curves": curves({k: pa.concat_tables(v) for k, v in chosen.items()}, settings, rows),
        "paragraphs": shown,
    }
    if has_drafts:
        result["edits"] = edit_counts(outcomes)
        result["paragraphs"] = [e | {"outcome": outcomes[index]} for index, e in enumerate(shown)]
    write_text(output, json.dumps(result, ensure_ascii=False, allow_nan=False) + "\n")
