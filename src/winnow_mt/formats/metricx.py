"""The JSON Lines that MetricX's script reads: `source`, `hypothesis` and perhaps `reference`."""

from pathlib import Path
from typing import Any

from winnow_mt.errors import WinnowError
from winnow_mt.formats.document import tidy
from winnow_mt.formats.lines import normalise, read_json_lines


def read_records(
    path: Path, encoding: str, uses_references: bool
) -> tuple[list[dict[str, Any]], list[str], list[str], list[str] | None]:
    """The records, their sources and hypotheses, and their references if they have any."""
    records = dict(read_json_lines(path, encoding, ("source", "hypothesis")))

    def texts(key: str) -> list[str]:
        return [tidy(normalise(str(record.get(key) or ""))) for record in records.values()]

    references = texts("reference") if uses_references else []
    if any(references) and not all(references):
        line = list(records)[references.index("")]
        raise WinnowError(f"{path}:{line}: has no reference, but others do; --qe ignores them all")
    return (
        [*records.values()],
        texts("source"),
        texts("hypothesis"),
        references if any(references) else None,
    )
