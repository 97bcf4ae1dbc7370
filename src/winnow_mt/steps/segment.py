from pathlib import Path

import pyarrow as pa

from winnow_mt.config.schema import TestSet
from winnow_mt.formats import read_documents
from winnow_mt.formats.document import CANARY, tidy
from winnow_mt.formats.lines import read_lines
from winnow_mt.tables import PARAGRAPHS, write_table


def segment(testset: TestSet, output: Path) -> None:
    """Read a test set into a table of paragraphs."""
    documents = read_documents(testset)
    if testset.format == "wmt25":
        lines = read_lines(Path(testset.path), testset.encoding)
        if others := sum(bool(line.strip()) for line in lines) - len(documents):
            print(f"Leaving out {others} documents of other language pairs or collections")
    if unaligned := [document.id for document in documents if "unaligned" in document.fields]:
        print(
            f"{len(unaligned)} references differ from their sources in their number of paragraphs"
        )
        print(f"and are not used; the first is that of '{unaligned[0]}'")
    rows = [
        {
            "document": document.id,
            "line": paragraph.line,
            "source": paragraph.text,
            "references": [tidy(r[index]) for r in document.references if r[index].strip()],
            "domain": document.fields.get("domain"),
            "is_test_suite": document.is_test_suite or paragraph.text.startswith(CANARY),
        }
        for document in documents
        for index, paragraph in enumerate(document.paragraphs)
    ]
    table = pa.Table.from_pylist([{"paragraph": i, **r} for i, r in enumerate(rows)], PARAGRAPHS)
    write_table(output, table, {"source": testset.source, "target": testset.target})
