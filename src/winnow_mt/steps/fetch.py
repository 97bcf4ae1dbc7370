from pathlib import Path

from winnow_mt.fetching import ModelSource, fetch_snapshot


def fetch(source: ModelSource, cache: Path, output: Path) -> None:
    """Get a model ready to load, and record where it is and at which revision."""
    fetch_snapshot(source, cache).write(output)
