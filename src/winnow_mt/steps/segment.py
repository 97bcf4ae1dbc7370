from pathlib import Path

import pyarrow as pa

from winnow_mt.config.schema import TestSet
from winnow_mt.formats import read_documents
from winnow_mt.formats.lines import read_lines
from winnow_mt.tables import PARAGRAPHS, write_table


def segment(testset: TestSet, output: Path) -> None:
    """Read a test set into a table of paragraphs."""
    documents = read_documents(testset)
    if testset.format == "wmt25":
        lines = read_lines(Path(testset.path), testset.encoding)
        if others := sum(bool(line.strip()) for line in lines) - len(documents):
            print(f"Leaving out {others} documents of other language pairs or collections")
    rows = [
        {
            "document": document.id,
            "line": paragraph.line,
            "source": paragraph.text,
            "reference": document.references[index].strip() if document.references else None,
        }
        for document in documents
        for index, paragraph in enumerate(document.paragraphs)
    ]
    table = pa.Table.from_pylist([{"paragraph": i, **r} for i, r in enumerate(rows)], PARAGRAPHS)
    write_table(output, table, {"source": testset.source, "target": testset.target})
