from pathlib import Path

from winnow_mt.core.files import atomic
from winnow_mt.errors import WinnowError
from winnow_mt.formats import format_of, read_documents, read_translations, render
from winnow_mt.formats.testset import TestSet


def submit(testset: TestSet, system: str, translation: Path, output: Path) -> None:
    """Write a translation as WMT XML or JSON Lines, by `output`'s suffix, and check it aligns."""
    documents = read_documents(testset)
    ours = testset.model_copy(update={"encoding": "utf-8"})
    texts = read_translations(ours, documents, translation)
    for document in documents:
        document.id = document.id or Path(testset.path).stem
    form = format_of(output) or "wmt25"
    with atomic(output) as partial:
        partial.write_bytes(render(testset, documents, texts, system, form).encode())
        written = ours.model_copy(update={"format": form})
        found = read_translations(written, documents, partial)
        if list(map(len, found)) != list(map(len, texts)) or not all(found):
            raise WinnowError(f"{translation} does not fill every paragraph of {testset.path}")
