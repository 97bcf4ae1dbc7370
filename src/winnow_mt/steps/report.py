import json
from collections.abc import Sequence
from pathlib import Path

from winnow_mt.core.files import write_text
from winnow_mt.report.corpora import sizes
from winnow_mt.report.page import render_page
from winnow_mt.report.tables import plain_table, terminal


def report(
    evaluations: list[Path],
    analyses: dict[str, list[Path]],
    output: Path,
    corpora: Sequence[Path] = (),
    models: Sequence[Path] = (),
) -> None:
    """Write one HTML page for the whole run. `analyses` has each test set's systems."""
    testsets = [json.loads(path.read_bytes()) for path in evaluations]
    for testset in testsets:
        testset["systems"] = [json.loads(p.read_bytes()) for p in analyses.get(testset["name"], ())]
    summaries = [json.loads(path.read_bytes()) for path in corpora]
    write_text(
        output, render_page(testsets, summaries, [json.loads(p.read_bytes()) for p in models])
    )
    comparisons = [comparison for testset in testsets for comparison in testset["comparisons"]]
    tables = f"\nCorpora\n{plain_table(sizes(summaries))}\n" if summaries else ""
    write_text(output.with_suffix(".txt"), terminal(comparisons) + tables)
