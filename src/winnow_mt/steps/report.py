import json
from pathlib import Path

from winnow_mt.files import write_text
from winnow_mt.report.page import render_page
from winnow_mt.report.tables import terminal


def report(evaluations: list[Path], analyses: dict[str, list[Path]], output: Path) -> None:
    """Write one HTML page for all test sets. `analyses` has each test set's systems."""
    testsets = [json.loads(path.read_bytes()) for path in evaluations]
    for testset in testsets:
        testset["systems"] = [json.loads(p.read_bytes()) for p in analyses.get(testset["name"], ())]
    write_text(output, render_page(testsets))
    comparisons = [comparison for testset in testsets for comparison in testset["comparisons"]]
    write_text(output.with_suffix(".txt"), terminal(comparisons))
