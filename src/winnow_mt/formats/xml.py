"""WMT's XML: dataset > collection > doc > src, ref or hyp > p > seg. A <seg> is a paragraph."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from lxml import etree

from winnow_mt.errors import WinnowError
from winnow_mt.formats.document import CANARY, Document, Paragraph, Seg, Translated
from winnow_mt.formats.format import Format
from winnow_mt.formats.testset import TestSet
from winnow_mt.text.decoding import ENCODING_ADVICE, decode, normalise, require_file
from winnow_mt.text.languages import is_same_language

FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")  # XML cannot hold these
ATTRIBUTES = ("origlang", "domain", "testsuite")


def _docs(path: Path, encoding: str) -> Iterator[tuple[str | None, Any]]:
    """Each <doc>, with the id of its collection."""
    require_file(path)
    is_named = encoding != "utf-8"  # otherwise the file's own declaration counts
    content = decode(path, encoding).encode() if is_named else path.read_bytes()
    parser = etree.XMLParser(
        resolve_entities="internal", no_network=True, encoding="utf-8" if is_named else None
    )
    try:
        root = etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        is_garbled = error.code == etree.ErrorTypes.ERR_INVALID_ENCODING
        cause = f"not utf-8 text: {ENCODING_ADVICE}" if is_garbled else f"not XML: {error.msg}"
        raise WinnowError(f"{path}:{error.lineno}: {cause}") from None
    if root.tag != "dataset":
        raise WinnowError(f"{path}:{root.sourceline}: WMT XML has <dataset>, not <{root.tag}>")
    seen = set()
    for doc in root.iter("doc"):
        parent = doc.getparent()
        key = (parent.get("id") if parent.tag == "collection" else None, _required(doc, "id", path))
        if key in seen:
            raise WinnowError(f"{path}:{doc.sourceline}: a second document '{key[1]}'")
        seen.add(key)
        yield key[0], doc


def _required(element: Any, attribute: str, path: Path) -> str:
    if (value := element.get(attribute)) is None:
        raise WinnowError(f"{path}:{element.sourceline}: <{element.tag}> needs '{attribute}'")
    return value


def _texts(side: Any, path: Path) -> dict[str, str]:
    texts: dict[str, str] = {}
    for seg in side.iter("seg"):
        if (number := _required(seg, "id", path)) in texts:
            raise WinnowError(f"{path}:{seg.sourceline}: a second segment {number}")
        texts[number] = normalise("".join(seg.itertext())).strip()
    return texts


def _sides(doc: Any, tag: str, wanted: str) -> list[Any]:
    return [side for side in doc.findall(tag) if is_same_language(side.get("lang", wanted), wanted)]


def read(testset: TestSet, path: Path) -> list[Document]:
    documents = []
    for collection, doc in _docs(path, testset.encoding):
        if testset.collection not in (None, collection):
            continue
        if len(sources := _sides(doc, "src", testset.source)) != 1:
            raise WinnowError(f"{path}:{doc.sourceline}: needs one <src> in '{testset.source}'")
        texts, paragraphs, segments = _texts(sources[0], path), [], []
        blocks = {element: number for number, element in enumerate(sources[0])}
        for seg in sources[0].iter("seg"):
            text = texts[seg.get("id")]
            is_kept = not text or text.startswith(CANARY)
            block = blocks.get(seg.getparent(), 0)
            segments.append(Seg(block, seg.get("id"), text if is_kept else None))
            paragraphs += [] if is_kept else [Paragraph(text, seg.sourceline, "")]
        fields = {key: doc.get(key) for key in ATTRIBUTES}
        fields |= {"collection_id": collection, "dataset_id": doc.getroottree().getroot().get("id")}
        fields = {key: value for key, value in fields.items() if value is not None}
        references = [
            [translated.get(segment.id, "") for segment in segments if segment.kept is None]
            for translated in (_texts(side, path) for side in _sides(doc, "ref", testset.target))
        ]
        documents.append(Document(paragraphs, "", doc.get("id"), references, fields, segments))
    if testset.collection and not documents:
        raise WinnowError(f"{path} has no collection '{testset.collection}'")
    return documents


def _segments(document: Document) -> list[Seg]:
    if document.segments is not None:
        return document.segments
    return [Seg(0, str(number)) for number in range(1, len(document.paragraphs) + 1)]


def _key(testset: TestSet, document: Document) -> tuple[str | None, str]:
    return document.fields.get("collection_id"), document.id or Path(testset.path).stem


def read_aligned(testset: TestSet, sources: Sequence[Document], path: Path) -> list[str]:
    docs = {(collection, doc.get("id")): doc for collection, doc in _docs(path, testset.encoding)}
    texts = []
    for source in sources:
        if (doc := docs.get(_key(testset, source))) is None:
            raise WinnowError(
                f"{path} lacks '{source.id}': it has {len(docs)} documents, "
                f"and {testset.path} has {len(sources)}"
            )
        where = f"{path}:{doc.sourceline}: '{source.id}'"
        sides = _sides(doc, "hyp", testset.target) or _sides(doc, "ref", testset.target)
        if len(sides) != 1:
            raise WinnowError(
                f"{where} has {len(sides)} translations into '{testset.target}', not 1"
            )
        if sides[0].tag == "hyp":
            _required(sides[0], "system", path)
        found, segments = _texts(sides[0], path), _segments(source)
        wanted = [segment.id for segment in segments if segment.kept is None]
        if not set(wanted) <= set(found) <= {segment.id for segment in segments}:
            raise WinnowError(
                f"{where} has {len(found)} segments, not the {len(segments)} of its source"
            )
        texts += [found[number] for number in wanted]
    return texts


def render(testset: TestSet, translated: Translated, system: str) -> str:
    named = (document.fields.get("dataset_id") for document, _ in translated)
    root = etree.Element("dataset", id=next(named, None) or Path(testset.path).stem)
    for collection, members in groupby(translated, lambda pair: _key(testset, pair[0])[0]):
        parent = etree.SubElement(root, "collection", id=collection) if collection else root
        for document, texts in members:
            attributes = {key: value for key, value in document.fields.items() if key in ATTRIBUTES}
            attributes = {
                "origlang": testset.source,
                "id": _key(testset, document)[1],
                **attributes,
            }
            doc = etree.SubElement(parent, "doc", attributes)
            source = etree.SubElement(doc, "src", lang=testset.source.partition("-")[0])
            _fill(source, document, [paragraph.text for paragraph in document.paragraphs])
            target = testset.target.partition("-")[0]
            _fill(etree.SubElement(doc, "hyp", system=system, lang=target), document, texts)
    return etree.tostring(root, encoding="utf-8", xml_declaration=True, pretty_print=True).decode()


def _fill(side: Any, document: Document, texts: Sequence[str]) -> None:
    remaining = iter(texts)
    for _, segments in groupby(_segments(document), lambda segment: segment.block):
        block = etree.SubElement(side, "p")
        for segment in segments:
            text = next(remaining) if segment.kept is None else segment.kept
            etree.SubElement(block, "seg", id=segment.id).text = FORBIDDEN.sub("\ufffd", text)


FORMAT = Format(
    read=read, read_aligned=read_aligned, render=render, suffix="xml", has_references=True
)
