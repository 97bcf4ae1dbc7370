from pathlib import Path

import pyarrow as pa

from winnow_mt.config.schema import TestSet
from winnow_mt.evaluate.paragraphs import evaluated_paragraphs
from winnow_mt.formats import read_documents, read_translations
from winnow_mt.languages import language
from winnow_mt.select.winners import greedy_rows, paragraph_texts
from winnow_mt.tables import OUTPUTS, paragraph_batches, read_table, write_table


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
        own = {key: text for batch in rows for key, text in paragraph_texts(batch, space).items()}
        texts[name] = [own[paragraph] for paragraph in sorted(own)]

    everything = read_table(paragraphs).to_pylist()
    evaluated = evaluated_paragraphs(everything)
    table = pa.Table.from_pylist(
        [
            row
            | {
                "part": 0,
                "candidate": number,
                "origin": name,
                "text": texts[name][row["paragraph"]],
            }
            | {"reference": next(iter(row["references"]), None)}
            for row in evaluated
            for number, name in enumerate(texts)
        ],
        OUTPUTS,
    )
    settings = {"source": testset.source, "target": testset.target, "shard": "1-of-1"}
    counts = {"systems": list(texts), "left_out": len(everything) - len(evaluated)}
    write_table(output, table, settings | counts)
