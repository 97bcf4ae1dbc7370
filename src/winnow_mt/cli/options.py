"""Options that several commands have."""

from pathlib import Path
from typing import Annotated

from typer import Option

Cores = Annotated[int | None, Option("--cores", "-c", min=1, help="[default: all]")]
Encoding = Annotated[str, Option(help="Of the input files.")]
Output = Annotated[
    Path | None, Option("--output", "-o", help="Where to write. [default: standard output]")
]


def line_format(path: Path | None, lines: bool) -> dict[str, str]:
    """--lines applies to plain text only."""
    from winnow_mt.formats import format_of

    return {"format": "lines"} if lines and path and not format_of(path) else {}


def by_stem(files: list[Path]) -> dict[str, str]:
    """Files are named by their stems, or by their paths where two stems are the same."""
    stems = [file.stem for file in files]
    return {f.stem if stems.count(f.stem) == 1 else str(f): str(f) for f in files}
