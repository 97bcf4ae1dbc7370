from pathlib import Path

from winnow_mt.evaluate.paragraphs import write_outputs
from winnow_mt.formats import read_documents, read_translations
from winnow_mt.formats.testset import TestSet
from winnow_mt.select.winners import greedy_rows, paragraph_texts
from winnow_mt.tables import paragraph_batches, read_table
from winnow_mt.text.languages import language


def gather(
    testset: TestSet,
    paragraphs: Path,
    translations: dict[str, Path],
    outputs: dict[str, Path],
    greedy: dict[str, tuple[Path, str]],
    output: Path,
) -> None:
    """Put systems side by side: the workflow's, users' files, and pools' greedy outputs."""
    documents, space = read_documents(testset), language(testset.target).space
    ours = testset.model_copy(update={"encoding": "utf-8"})
    texts = {name: read_translations(ours, documents, path) for name, path in translations.items()}
    texts |= {name: read_translations(testset, documents, path) for name, path in outputs.items()}
    for name, (candidates, generator) in greedy.items():
        rows = (greedy_rows(batch, generator) for batch in paragraph_batches(candidates))
        found = {key: text for batch in rows for key, text in paragraph_texts(batch, space).items()}
        texts[name] = [found[paragraph] for paragraph in sorted(found)]
    write_outputs(output, read_table(paragraphs), texts, testset.source, testset.target)
