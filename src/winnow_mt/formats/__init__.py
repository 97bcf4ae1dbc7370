"""Test sets as users bring them, and translations in the same form.

Each format is a module here with a `FORMAT`, which formats/format.py describes.
"""

from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from winnow_mt.core.registry import Registry
from winnow_mt.formats.document import Document, Translated
from winnow_mt.formats.format import Format
from winnow_mt.text.decoding import tidy

if TYPE_CHECKING:
    from winnow_mt.formats.testset import TestSet

FORMATS = Registry[Format](
    __name__,
    "FORMAT",
    [
        "paragraphs",
        "lines",
        "wmt25",
        "xml",
    ],
)


def format_of(path: Path) -> str | None:
    """The format that a file's suffix stands for. Plain text could be in several."""
    suffix = path.suffix.lower().removeprefix(".")
    return next((name for name, form in FORMATS.items() if suffix == form.suffix != "txt"), None)


def read_documents(testset: "TestSet") -> list[Document]:
    documents = FORMATS[testset.format].read(testset, Path(testset.path))
    if testset.documents:
        from winnow_mt.formats.labels import label

        documents = label(testset, documents[0], Path(testset.documents))
    if testset.reference:  # they replace any in the file
        for document in documents:
            document.references = []
    for place in map(Path, testset.reference):  # a download has its references in a folder
        for path in sorted(place.glob("*.txt")) if place.is_dir() else [place]:
            for document, texts in by_document(
                documents, read_translations(testset, documents, path)
            ):
                document.references.append(texts)
    return documents


def read_translations(testset: "TestSet", documents: Sequence[Document], path: Path) -> list[str]:
    """A file's translation of each paragraph of `documents`."""
    return [tidy(text) for text in FORMATS[testset.format].read_aligned(testset, documents, path)]


def by_document(documents: Sequence[Document], translations: Iterable[str]) -> Translated:
    remaining = iter(translations)
    return [(document, list(islice(remaining, len(document.paragraphs)))) for document in documents]


def render(
    testset: "TestSet",
    documents: Sequence[Document],
    translations: Sequence[str],
    system: str = "winnow",
    format: str | None = None,
) -> str:
    """The content of a file, by default in the test set's format, that translates `documents`."""
    return FORMATS[format or testset.format].render(
        testset, by_document(documents, translations), system
    )
