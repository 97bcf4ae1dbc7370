import json
from pathlib import Path

from winnow_mt.config.presets import read_published
from winnow_mt.core.files import write_text
from winnow_mt.report.distributions import distributions
from winnow_mt.report.published import scores_beside, sizes_beside
from winnow_mt.report.tables import latex_table, markdown_table

NOTE = "In parentheses, the published figure."
INFLATED = " † Inflated: this metric or its family took part in producing the system."


def reproduce(name: str, results: list[Path], output: Path) -> None:
    """Make one of the papers' figures, or a table as Markdown with LaTeX beside it."""
    table = read_published()[name]
    found = {entry["name"]: entry for entry in (json.loads(path.read_bytes()) for path in results)}
    if "distributions" in table:
        write_text(output, distributions(list(found.values())))
        return
    cells = (sizes_beside if "corpora" in table else scores_beside)(table, found)
    note = NOTE + INFLATED if any("†" in cell for row in cells for cell in row) else NOTE
    write_text(output, markdown_table(table["title"], cells, [note]))
    write_text(output.with_suffix(".tex"), latex_table(table["title"], cells, [note]))
