from pathlib import Path
from typing import Any

import pyarrow as pa

from winnow_mt.config.schema import TestSet
from winnow_mt.formats import read_documents, read_translations
from winnow_mt.languages import language
from winnow_mt.select.winners import by_paragraph, paragraph_text
from winnow_mt.tables import OUTPUTS, read_table, write_table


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
        table = read_table(candidates)
        rows = table.filter(table["sample"].is_null()).to_pylist()
        chosen = by_paragraph(
            row for row in rows if row["origin"] == generator and row["tokens"] is not None
        )
        texts[name] = [paragraph_text(parts, space) for parts in chosen]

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


def evaluated_paragraphs(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """All metrics see the same: no test suites, and only those with a reference if any has one."""
    general = [row for row in rows if not row["is_test_suite"]] or rows
    return [row for row in general if row["references"]] or general
