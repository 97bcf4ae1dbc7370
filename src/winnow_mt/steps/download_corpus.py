import json
from collections.abc import Sequence
from pathlib import Path

from winnow_mt.core.files import write_text
from winnow_mt.corpus.recipes import download_entry, load_index, read_recipes, training_entries
from winnow_mt.runtime.progress import progress
from winnow_mt.text.languages import language


def download_corpus(
    recipe: str,
    recipes: str,
    source: str,
    target: str,
    cache: Path,
    output: Path,
    skip: Sequence[str] = (),
) -> None:
    """Download an mtdata recipe's training sets, and write the list of their files."""
    folder, files = cache.absolute() / "corpora", []
    folder.mkdir(parents=True, exist_ok=True)
    known = read_recipes(recipes)
    entries = training_entries(known, recipe, skip, index=load_index(folder))
    with progress(f"Downloading {recipe}", len(entries), "sets") as advance:
        for entry in entries:
            files.append(download_entry(entry, (language(source), language(target)), folder))
            advance(1)
    write_text(output, json.dumps(files, indent=2) + "\n")
