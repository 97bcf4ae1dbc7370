"""WMT25's JSON Lines: a document a line, whose paragraphs are divided by exactly two newlines."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from winnow_mt.errors import WinnowError
from winnow_mt.formats.document import Document, Translated
from winnow_mt.formats.format import Format
from winnow_mt.formats.testset import TestSet
from winnow_mt.text.decoding import normalise, read_json_lines, read_lines
from winnow_mt.text.languages import is_same_language

BREAK = "\n\n"
ECHOED = ("dataset_id", "tgt_lang")
FIELDS = (*ECHOED, "domain", "collection_id")


def _records(path: Path, encoding: str, text_key: str) -> Iterator[tuple[int, dict[str, Any]]]:
    seen: dict[str, int] = {}
    for number, record in read_json_lines(path, encoding, ("doc_id", text_key)):
        doc_id = record["doc_id"]
        if seen.setdefault(doc_id, number) != number:
            raise WinnowError(f"{path}:{number}: '{doc_id}' is on line {seen[doc_id]} too")
        yield number, record


def _is_in(record: dict[str, Any], testset: TestSet) -> bool:
    """The official file mixes all language pairs and test suites."""
    for key, wanted in (("src_lang", testset.source), ("tgt_lang", testset.target)):
        if not is_same_language(str(record.get(key, wanted)), wanted):
            return False
    return testset.collection in (None, record.get("collection_id"))


def read(testset: TestSet, path: Path) -> list[Document]:
    documents, pairs = [], set()
    for number, record in _records(path, testset.encoding, "src_text"):
        pairs.add(f"{record.get('src_lang')}-{record.get('tgt_lang')}")
        if not _is_in(record, testset):
            continue
        *blocks, last = normalise(record["src_text"]).split(BREAK)
        document = Document.from_blocks([*((number, b, BREAK) for b in blocks), (number, last, "")])
        document.id = record["doc_id"]
        document.fields = {key: str(record[key]) for key in FIELDS if record.get(key)}
        references = record.get("refs")
        for name, entry in references.items() if isinstance(references, dict) else ():
            if isinstance(entry, dict) and isinstance(entry.get("ref"), str):
                if paragraphs := _paragraphs_of(entry["ref"], document):
                    document.references.append(paragraphs)
                elif entry["ref"].strip():
                    document.fields["unaligned"] = name
        documents.append(document)
    if pairs and not documents:
        within = f" in the collection '{testset.collection}'" if testset.collection else ""
        raise WinnowError(
            f"{path} has no {testset.source}-{testset.target} document{within}; "
            f"it has {', '.join(sorted(pairs))}"
        )
    return documents


def _paragraphs_of(translation: str, source: Document) -> list[str] | None:
    """The translation of each paragraph of `source`, or None if their numbers differ."""
    blocks = normalise(translation).split(BREAK)
    if len(filled := [block for block in blocks if block.strip()]) == len(source.paragraphs):
        return filled
    # Empty translations are told from extra blank lines by their position.
    slots = source.fill("." for _ in source.paragraphs).split(BREAK)
    if len(blocks) == len(slots) and len(filled) < len(source.paragraphs):
        aligned = [block for block, slot in zip(blocks, slots, strict=True) if slot.strip()]
        if sum(bool(block.strip()) for block in aligned) == len(filled):
            return aligned
    return None


def read_aligned(testset: TestSet, sources: Sequence[Document], path: Path) -> list[str]:
    records = _records(path, testset.encoding, "hypothesis")
    found = {record["doc_id"]: (number, record["hypothesis"]) for number, record in records}
    texts = []
    for source in sources:
        if source.id not in found:
            raise WinnowError(
                f"{path} lacks '{source.id}': it has {len(found)} documents, "
                f"and {testset.path} has {len(sources)}"
            )
        number, hypothesis = found[source.id]
        if (paragraphs := _paragraphs_of(hypothesis, source)) is None:
            raise WinnowError(
                f"{path}:{number}: '{source.id}' has {hypothesis.count(BREAK) + 1} paragraphs, "
                f"but its source has {len(source.paragraphs)}"
            )
        texts += paragraphs
    return texts


def render(testset: TestSet, translated: Translated, system: str) -> str:
    records = (
        {
            "doc_id": document.id or Path(testset.path).stem,
            **{key: value for key, value in document.fields.items() if key in ECHOED},
            "hypothesis": document.fill(texts) if testset.format == "wmt25" else BREAK.join(texts),
        }
        for document, texts in translated
    )
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def remarks(testset: TestSet, documents: Sequence[Document]) -> list[str]:
    records = sum(bool(line.strip()) for line in read_lines(Path(testset.path), testset.encoding))
    found = []
    if others := records - len(documents):
        found.append(f"Leaving out {others} documents of other language pairs or collections")
    if unaligned := [document.id for document in documents if "unaligned" in document.fields]:
        found.append(
            f"{len(unaligned)} references differ from their sources in their number of paragraphs\n"
            f"and are not used; the first is that of '{unaligned[0]}'"
        )
    return found


FORMAT = Format(
    read=read,
    read_aligned=read_aligned,
    render=render,
    suffix="jsonl",
    has_references=True,
    remarks=remarks,
)
