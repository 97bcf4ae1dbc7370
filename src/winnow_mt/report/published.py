"""The papers' tables, with the user's figures beside the published ones."""

from collections.abc import Mapping
from typing import Any

Results = Mapping[str, Any]  # by name, summaries of corpora or evaluations of test sets
MISSING = "–"


def sizes_beside(table: Mapping[str, Any], corpora: Results) -> list[list[str]]:
    def cell(name: str, key: str, published: int) -> str:
        measured = f"{corpora[name][key]:,}" if name in corpora else MISSING
        return f"{measured} ({published:,})"

    return [["Direction", "Raw", "Cleaned", "QE-filtered"]] + [
        [name, *map(cell, [name] * 3, ("read", "cleaned", "kept"), figures)]
        for name, figures in table["corpora"].items()
    ]


def scores_beside(table: Mapping[str, Any], testsets: Results) -> list[list[str]]:
    def cell(system: str, direction: str, column: list[Any], published: str, digits: int) -> str:
        _, family, metric, factor = column
        [comparison, *_] = testsets.get(f"{family}-{direction}", {}).get("comparisons") or [{}]
        result = comparison.get("systems", {}).get(system, {}).get(metric)
        measured = (
            f"{result['score'] * factor:.{digits}f}" + ("†" if result["inflated"] else "")
            if result
            else MISSING
        )
        return measured if published == "-" else f"{measured} ({published})"

    rows = [(system, direction, figures.split()) for system, direction, figures in table["rows"]]
    columns = zip(*(figures for _, _, figures in rows), strict=True)
    digits = [max(len(figure.partition(".")[2]) for figure in column) for column in columns]
    return [["System", "Direction", *(column[0] for column in table["columns"])]] + [
        [system, direction]
        + [
            cell(system, direction, *each)
            for each in zip(table["columns"], figures, digits, strict=True)
        ]
        for system, direction, figures in rows
    ]
