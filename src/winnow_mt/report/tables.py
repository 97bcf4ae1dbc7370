"""A comparison of systems as a table, in several notations."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from typing import Any

from tabulate import tabulate

Comparison = dict[str, Any]
SIGNIFICANCE = 0.05
MIN_PARAGRAPHS = 30  # on fewer, the bootstrap finds differences that are not there
INFLATED, SIGNIFICANT = "†", "*"
LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}
LATEX |= {"†": r"$^\dagger$", "*": r"$^*$", "↓": r"$\downarrow$"} | {c: "\\" + c for c in "&%$#_{}"}


def _ranks(comparison: Comparison) -> dict[str, dict[str, float]]:
    ranks = {"AutoRank": comparison["autorank"]}
    if len(comparison["independent_metrics"]) < len(comparison["metrics"]):
        ranks[f"AutoRank without {INFLATED}"] = comparison["independent_autorank"]
    return {title: values for title, values in ranks.items() if values}


def grid(comparison: Comparison) -> list[list[str]]:
    """A header, then the systems from best to worst."""
    systems, ranks = comparison["systems"], _ranks(comparison)
    titles = [m + ("" if a["higher_is_better"] else " ↓") for m, a in comparison["metrics"].items()]
    # Scores from 0 to 1 need another digit.
    is_small = {
        m: all(abs(row[m]["score"]) < 2 for row in systems.values()) for m in comparison["metrics"]
    }

    def cell(metric: str, result: dict[str, Any]) -> str:
        score, low, high = (
            f"{result[k]:.{2 + is_small[metric]}f}" for k in ("score", "low", "high")
        )
        is_significant = result["p"] is not None and result["p"] < SIGNIFICANCE
        is_significant &= comparison["paragraphs"] >= MIN_PARAGRAPHS
        return (
            f"{score}{SIGNIFICANT * is_significant}{INFLATED * result['inflated']} [{low}, {high}]"
        )

    order = sorted(systems, key=lambda system: ranks.get("AutoRank", {}).get(system, 0))
    return [["System", *titles, *ranks]] + [
        [system]
        + [cell(metric, result) for metric, result in systems[system].items()]
        + [f"{values[system]:.1f}" for values in ranks.values()]
        for system in order
    ]


def notes(comparison: Comparison) -> list[str]:
    """What a reader needs to trust the table, then each metric's signature."""
    systems = comparison["systems"]
    lines = [
        f"{comparison['paragraphs']} paragraphs. In brackets, 95% confidence intervals from "
        f"{comparison['resamples']} resamples."
    ]
    if left_out := comparison.get("left_out"):
        lines[0] += f" {left_out} more are in test suites or lack a reference."
    if comparison["paragraphs"] < MIN_PARAGRAPHS:
        lines.append("That is too few to tell systems apart.")
    elif len(systems) > 1:
        lines.append(
            f"{SIGNIFICANT} Differs from {comparison['baseline']} (paired bootstrap, p below 0.05)."
        )
    if len(comparison["independent_metrics"]) < len(comparison["metrics"]):
        lines.append(
            f"{INFLATED} Inflated: this metric or its family took part in producing the system."
        )
    for metric in comparison["metrics"]:
        unscored = sum(row[metric]["unscored"] for row in systems.values())
        missing = f" ({unscored} translations have no score)" if unscored else ""
        lines.append(f"{metric}: {next(iter(systems.values()))[metric]['signature']}{missing}")
    return lines


def plain_table(
    cells: list[list[str]],
    style: str = "simple",
    escape: Callable[[str], str] = str,
    labels: int = 1,
) -> str:
    """The first `labels` columns are text, and the rest numbers."""
    header, *rows = ([escape(cell) for cell in row] for row in cells)
    alignment = ["left"] * labels + ["right"] * (len(header) - labels)
    return tabulate(rows, header, style, disable_numparse=True, colalign=alignment)


def terminal(comparisons: Sequence[Comparison]) -> str:
    blocks = ([c["title"], plain_table(grid(c)), *notes(c), ""] for c in comparisons)
    return "\n".join("\n".join(block) for block in blocks)


def markdown_table(title: str, cells: list[list[str]], remarks: list[str]) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*_|<>&~$]|\](?=\()", r"\\\g<0>", " ".join(text.split()))

    parts = [f"## {escape(title)}", plain_table(cells, "pipe", escape), *map(escape, remarks)]
    return "\n\n".join(parts) + "\n"


def latex_table(title: str, cells: list[list[str]], remarks: list[str]) -> str:
    """Needs the booktabs package."""

    def escape(text: str) -> str:
        return "".join(LATEX.get(character, character) for character in " ".join(text.split()))

    header, *rows = (" & ".join(map(escape, row)) + r" \\" for row in cells)
    columns, caption = "l" + "r" * (len(cells[0]) - 1), escape(" ".join([f"{title}.", *remarks]))
    lines = [r"\begin{table*}", r"\centering", rf"\begin{{tabular}}{{{columns}}}", r"\toprule"]
    lines += [header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"]
    lines += [rf"\caption{{{caption}}}", r"\end{table*}"]
    return "".join(line + "\n" for line in lines)


def markdown(comparisons: Sequence[Comparison]) -> str:
    return "\n".join(markdown_table(c["title"], grid(c), notes(c)) for c in comparisons)


def latex(comparisons: Sequence[Comparison]) -> str:
    return "".join(latex_table(c["title"], grid(c), notes(c)) for c in comparisons)


def tsv(comparisons: Sequence[Comparison]) -> str:
    """A row for each system, metric and domain, at full precision."""
    details = ("low", "high", "p", "inflated", "signature")
    rows: list[list[Any]] = [["table", "system", "metric", "domain", "score", *details]]
    for comparison in comparisons:
        for system, results in comparison["systems"].items():
            start = [comparison["title"], system]
            for metric, result in results.items():
                rows.append(
                    [*start, metric, "", result["score"], *(result[key] for key in details)]
                )
                rows += [[*start, metric, *entry] for entry in result["domains"].items()]
            rows += [
                [*start, title, "", values[system]] for title, values in _ranks(comparison).items()
            ]

    def inert(cell: object) -> object:  # a spreadsheet would run it as a formula
        return (
            f"'{cell}"
            if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@"))
            else cell
        )

    text = io.StringIO()
    padded = ([*map(inert, row), *[""] * (len(rows[0]) - len(row))] for row in rows)
    csv.writer(text, "excel-tab", lineterminator="\n").writerows(padded)
    return text.getvalue()


FORMATS = {".tsv": tsv, ".md": markdown, ".tex": latex}
