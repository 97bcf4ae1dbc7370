from pathlib import Path

from winnow_mt.models.fetching import ModelSource, fetch_snapshot
from winnow_mt.score.metrics import layout_of


def fetch(source: ModelSource, cache: Path, output: Path) -> None:
    """Get a model ready to load, and record where it is and at which revision."""
    fetch_snapshot(source, cache, layout_of(source.kind)).write(output)
