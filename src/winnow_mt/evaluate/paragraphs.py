"""Which paragraphs of a test set count in an evaluation."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from winnow_mt.tables import OUTPUTS, write_table


def evaluated_paragraphs(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """All metrics see the same: no test suites, and only those with a reference if any has one."""
    general = [row for row in rows if not row["is_test_suite"]] or rows
    return [row for row in general if row["references"]] or general


def write_outputs(
    path: Path, paragraphs: pa.Table, texts: Mapping[str, Sequence[str]], source: str, target: str
) -> None:
    """Write systems' translations of those paragraphs as one pool for each."""
    evaluated = evaluated_paragraphs(paragraphs.to_pylist())
    rows = [
        row
        | {"part": 0, "candidate": number, "origin": name, "text": texts[name][row["paragraph"]]}
        | {"reference": next(iter(row["references"]), None)}
        for row in evaluated
        for number, name in enumerate(texts)
    ]
    settings = {"source": source, "target": target, "shard": "1-of-1"}
    counts = {"systems": list(texts), "left_out": len(paragraphs) - len(evaluated)}
    write_table(path, pa.Table.from_pylist(rows, OUTPUTS), settings | counts)
