"""Test sets as users bring them, and translations in the same form."""

from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

from winnow_mt.config.schema import TestSet
from winnow_mt.formats import plain, wmt25, wmt_xml
from winnow_mt.formats.document import Document, Translated, tidy

FORMATS = {"paragraphs": plain, "lines": plain, "wmt25": wmt25, "xml": wmt_xml}


def read_documents(testset: TestSet) -> list[Document]:
    documents: list[Document] = FORMATS[testset.format].read(testset, Path(testset.path))
    if testset.documents:
        documents = plain.label(testset, documents[0], Path(testset.documents))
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


def read_translations(testset: TestSet, documents: Sequence[Document], path: Path) -> list[str]:
    """A file's translation of each paragraph of `documents`."""
    return [tidy(text) for text in FORMATS[testset.format].read_aligned(testset, documents, path)]


def by_document(documents: Sequence[Document], translations: Iterable[str]) -> Translated:
    remaining = iter(translations)
    return [(document, list(islice(remaining, len(document.paragraphs)))) for document in documents]


def render(
    testset: TestSet,
    documents: Sequence[Document],
    translations: Sequence[str],
    system: str = "winnow",
    format: str | None = None,
) -> str:
    """The content of a file, by default in the test set's format, that translates `documents`."""
    module = FORMATS[format or testset.format]
    return module.render(testset, by_document(documents, translations), system)
