from pathlib import Path

from winnow_mt.formats import read_documents, read_translations
from winnow_mt.formats.testset import TestSet
from winnow_mt.select.pools import whole_hypotheses
from winnow_mt.tables import HYPOTHESES, table_writer


def load(testset: TestSet, files: list[Path], output: Path) -> None:
    """Read users' translations of a test set into a table of hypotheses, a file at a time."""
    documents = read_documents(testset)
    sources = [paragraph.text for document in documents for paragraph in document.paragraphs]
    stems = [file.stem for file in files]
    origins = stems if len(set(stems)) == len(stems) else [str(file) for file in files]
    with table_writer(output, HYPOTHESES, {"files": list(map(str, files))}) as writer:
        for origin, file in zip(origins, files, strict=True):
            texts = read_translations(testset, documents, file)
            writer.write_table(whole_hypotheses(origin, range(len(texts)), sources, texts))
