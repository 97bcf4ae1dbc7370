from pathlib import Path

from winnow_mt.runtime.cost import Cost, read_costs
from winnow_mt.select.fusion import fuse
from winnow_mt.select.score_files import read_scores
from winnow_mt.select.splices import with_splices
from winnow_mt.tables import read_segments, read_settings, read_table, write_table
from winnow_mt.text.languages import language_pair


def splice(
    pool: Path, sentences: Path, scores: list[Path], output: Path, paragraphs: Path | None = None
) -> None:
    """Add to a shard's pools the paragraphs that their best sentences make."""
    cost, settings = Cost(), read_settings(pool)
    originals, pieces = read_table(pool), read_table(sentences)
    by_metric = read_scores(scores, pieces)
    ranked = fuse(pieces, by_metric, dict.fromkeys(by_metric, 1))
    languages, checks = language_pair(settings), tuple(settings["checks"])
    segments = {s.paragraph: s for s in read_segments(paragraphs)} if paragraphs else {}
    table = with_splices(originals, ranked, by_metric, segments, languages, checks)
    cost.computed = len(table) - len(originals)
    costs = [*read_costs([pool, sentences, *scores]), cost.record("splice")]
    write_table(output, table, settings | {"costs": costs})
