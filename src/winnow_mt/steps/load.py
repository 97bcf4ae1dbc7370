from pathlib import Path

import pyarrow as pa

from winnow_mt.config.schema import TestSet
from winnow_mt.formats import read_documents, read_translations
from winnow_mt.tables import HYPOTHESES, write_table


def load(testset: TestSet, files: list[Path], output: Path) -> None:
    """Read users' translations of a test set into a table of hypotheses."""
    documents = read_documents(testset)
    sources = [paragraph.text for document in documents for paragraph in document.paragraphs]
    stems = [file.stem for file in files]
    origins = stems if len(set(stems)) == len(stems) else [str(file) for file in files]
    whole = {"part": 0, "gap": "", "truncated": False}
    rows = [
        {"paragraph": index, "source": sources[index], "origin": origin, "text": text, **whole}
        for origin, file in zip(origins, files, strict=True)
        for index, text in enumerate(read_translations(testset, documents, file))
    ]
    write_table(output, pa.Table.from_pylist(rows, HYPOTHESES), {"files": list(map(str, files))})
