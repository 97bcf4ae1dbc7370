from pathlib import Path

from winnow_mt.select import cascade
from winnow_mt.select.score_files import read_scores
from winnow_mt.tables import read_settings, read_table, write_table


def shortlist(pool: Path, scores: list[Path], share: float, floor: int, output: Path) -> None:
    """Keep the candidates that cheap metrics' scores make worth scoring by the costly ones."""
    table = read_table(pool)
    kept = cascade.shortlist(table, read_scores(scores, table).values(), share, floor)
    write_table(output, kept, read_settings(pool) | {"is_shortlist": True})
