"""Pairs to score: line-aligned files as comet-score reads them, or MetricX's JSON Lines."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from winnow_mt.errors import WinnowError
from winnow_mt.formats import read_documents, read_translations
from winnow_mt.formats.testset import TestSet
from winnow_mt.text.decoding import normalise, read_json_lines, tidy


class Texts(NamedTuple):
    sources: list[str]
    systems: dict[str, list[str]]
    references: list[str] | None
    records: list[dict[str, Any]] | None = None  # that they came from


def read_aligned(
    source: Path, systems: Mapping[str, str], reference: Path | None, encoding: str
) -> Texts:
    """A text for each line; that of a blank line or a canary is empty."""
    # The reader of lines has no use for the languages.
    testset = TestSet(path=str(source), source="en", target="de", format="lines")
    testset = testset.model_copy(update={"encoding": encoding})  # reading checks it
    [document] = documents = read_documents(testset)
    size = document.fill("" for _ in document.paragraphs).count("\n")

    def by_line(texts: list[str]) -> list[str]:
        lines = dict(zip((p.line for p in document.paragraphs), texts, strict=True))
        return [lines.get(number, "") for number in range(1, size + 1)]

    def read(path: Path) -> list[str]:
        return by_line(read_translations(testset, documents, path))

    return Texts(
        by_line([paragraph.text for paragraph in document.paragraphs]),
        {name: read(Path(file)) for name, file in systems.items()},
        read(reference) if reference else None,
    )


def read_records(path: Path, encoding: str, uses_references: bool) -> Texts:
    """Each has `source`, `hypothesis` and perhaps `reference`."""
    records = dict(read_json_lines(path, encoding, ("source", "hypothesis")))

    def texts(key: str) -> list[str]:
        return [tidy(normalise(str(record.get(key) or ""))) for record in records.values()]

    references = texts("reference") if uses_references and any(texts("reference")) else None
    if references and not all(references):
        line = list(records)[references.index("")]
        raise WinnowError(f"{path}:{line}: has no reference, but others do; --qe ignores them all")
    return Texts(texts("source"), {path.stem: texts("hypothesis")}, references, [*records.values()])
