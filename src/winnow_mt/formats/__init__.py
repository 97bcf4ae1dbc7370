"""Test sets as users bring them, and translations in the same form."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from winnow_mt.config.schema import TestSet
from winnow_mt.formats import plain, wmt25
from winnow_mt.formats.document import Document, tidy

FORMATS = {"paragraphs": plain, "lines": plain, "wmt25": wmt25}


def read_documents(testset: TestSet) -> list[Document]:
    documents: list[Document] = FORMATS[testset.format].read(testset, Path(testset.path))
    if testset.reference:
        references = iter(read_translations(testset, documents, Path(testset.reference)))
        for document in documents:
            document.references = list(islice(references, len(document.paragraphs)))
    return documents


def read_translations(testset: TestSet, documents: Sequence[Document], path: Path) -> list[str]:
    """A file's translation of each paragraph of `documents`."""
    return [tidy(text) for text in FORMATS[testset.format].read_aligned(testset, documents, path)]


def render(testset: TestSet, documents: Sequence[Document], translations: Sequence[str]) -> str:
    """The content of a file that has one translation in the place of each paragraph."""
    remaining = iter(translations)
    texts = [document.fill(islice(remaining, len(document.paragraphs))) for document in documents]
    return FORMATS[testset.format].render(documents, texts)
