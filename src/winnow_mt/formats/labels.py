"""A `documents` file, which names the document and the domain of each line of a text."""

import re
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from winnow_mt.errors import WinnowError
from winnow_mt.formats.document import Document
from winnow_mt.formats.lines import read_aligned
from winnow_mt.formats.testset import TestSet

CSV_ROW = re.compile(r'("?)[^",;\t]+\1[,;]("?)[^",;\t]+\2')


def label(testset: TestSet, whole: Document, path: Path) -> list[Document]:
    """Divide a text into documents by a file that has, for each line, `id` or `domain<tab>id`."""
    rows = [row.strip() for row in read_aligned(testset, [whole], path)]
    if rows and all(map(CSV_ROW.fullmatch, rows)):
        raise WinnowError(f"{path}: divide domain and id by a tab, or quote ids that hold , or ;")
    labels = [[*filter(None, (cell.strip(' "') for cell in row.split("\t")))] for row in rows]
    documents = []
    for cells, group in groupby(zip(labels, whole.paragraphs, strict=True), itemgetter(0)):
        paragraphs, (*domain, doc_id) = [paragraph for _, paragraph in group], cells or [""]
        if len(domain) > 1:
            raise WinnowError(f"{path}:{paragraphs[0].line}: has more columns than domain and id")
        fields = {"domain": domain[0]} if domain else {}
        documents.append(Document(paragraphs, "", doc_id, fields=fields))
    if not documents:
        return [whole]
    documents[-1].after = whole.after
    return documents
