from pathlib import Path

from winnow_mt.core.segment import Segment
from winnow_mt.formats import FORMATS, read_documents
from winnow_mt.formats.document import CANARY
from winnow_mt.formats.testset import TestSet
from winnow_mt.runtime.progress import say
from winnow_mt.tables import segments_table, write_table
from winnow_mt.text.decoding import tidy


def segment(testset: TestSet, output: Path) -> None:
    """Read a test set into a table of paragraphs."""
    documents = read_documents(testset)
    for remark in FORMATS[testset.format].remarks(testset, documents):
        say(remark)
    segments: list[Segment] = []
    for document in documents:
        for index, paragraph in enumerate(document.paragraphs):
            references = [texts[index] for texts in document.references]
            segments.append(
                Segment(
                    paragraph.text,
                    paragraph=len(segments),
                    document=document.id,
                    line=paragraph.line,
                    domain=document.fields.get("domain"),
                    references=tuple(tidy(text) for text in references if text.strip()),
                    is_test_suite=document.is_test_suite or paragraph.text.startswith(CANARY),
                )
            )
    languages = {"source": testset.source, "target": testset.target}
    write_table(output, segments_table(segments), languages)
