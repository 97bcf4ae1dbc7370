import json
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from winnow_mt.core.files import write_text
from winnow_mt.evaluate.comparison import Column, compare
from winnow_mt.evaluate.imported import read_scores
from winnow_mt.report.tables import FORMATS
from winnow_mt.runtime.cost import read_costs
from winnow_mt.score.kinds import CorpusMetric
from winnow_mt.score.metrics import METRICS
from winnow_mt.score.settings import Metric
from winnow_mt.tables import read_settings, read_table
from winnow_mt.text.languages import language

SIGNED = ("model", "revision", "reference", "overflow", "precision", "prompts")


def evaluate(
    name: str,
    outputs: Path,
    scores: list[Path],
    imported: list[Path],
    inflated: dict[str, list[str]],
    output: Path,
    baseline: str = "",
    resamples: int = 1000,
    seed: int = 12345,
) -> None:
    """Compare systems. Writes `output` as JSON, and beside it as TSV, Markdown and LaTeX."""
    table, settings = read_table(outputs), read_settings(outputs)
    systems = settings["systems"]

    def compared(title: str, names: list[str], columns: list[Column], domains: list[Any]) -> Any:
        base = baseline if baseline in names else names[0]
        return {"title": title, **compare(names, columns, domains, inflated, base, resamples, seed)}

    comparisons = []
    columns = [c for path in scores if (c := _column(path, len(systems), settings["target"]))]
    if columns:
        domains = table["domain"].to_pylist()[:: len(systems)]
        comparisons.append(
            compared(name, systems, columns, domains) | {"left_out": settings["left_out"]}
        )
    if imported:
        comparisons.append(compared(f"{name}, imported scores", *read_scores(imported)))

    # For the report's view of paragraphs.
    rows = table.select(["paragraph", "source", "reference", "text"]).to_pylist()
    flat = [column.scores.T.ravel() for column in columns]
    by_row = np.reshape(flat, (len(columns), len(rows))).T.tolist()
    paragraphs = [
        {
            "id": str(rows[start]["paragraph"] + 1),
            "source": rows[start]["source"],
            "reference": rows[start]["reference"],
            "candidates": [
                {"origin": system, "text": rows[row]["text"], "scores": _rounded(by_row[row])}
                for row, system in enumerate(systems, start)
            ],
        }
        for start in range(0, len(rows), len(systems) or 1)
    ]
    result = {"name": name, "source": settings["source"], "target": settings["target"]}
    result |= {"comparisons": comparisons, "costs": read_costs(scores)}
    result |= {"metrics": [column.name for column in columns], "paragraphs": paragraphs}
    write_text(output, json.dumps(result, ensure_ascii=False, allow_nan=False) + "\n")
    for suffix, render in FORMATS.items():
        write_text(output.with_suffix(suffix), render(comparisons))


def _rounded(scores: list[float]) -> list[float | None]:
    return [round(score, 4) if np.isfinite(score) else None for score in scores]


def _column(path: Path, systems: int, target: str) -> Column | None:
    """A metric's column of the comparison, or None if it lacked references."""
    table, settings = read_table(path), read_settings(path)
    if table["score"].null_count == len(table):
        return None
    kind = METRICS[settings["kind"]]
    column = Column(
        settings["name"],
        settings.get("signature") or _signature(settings),
        kind.family,
        settings["higher_is_better"],
        table["score"].to_numpy().reshape(-1, systems).T,
    )
    if isinstance(kind, CorpusMetric):
        statistics = np.array(table["statistics"].to_pylist(), float)
        column.statistics = statistics.reshape(-1, systems, statistics.shape[1]).swapaxes(0, 1)
        column.corpus_score = kind.counter(Metric.recorded(settings), language(target)).corpus_score
    return column


def _signature(settings: Mapping[str, Any]) -> str:
    ignored = ("overflow", "precision") if "prompts" in settings else ()
    signed = {
        key: settings[key] for key in SIGNED if settings.get(key) is not None and key not in ignored
    }
    if "revision" in signed:
        signed["revision"] = signed["revision"][:12]
    signed |= {
        "reference": "yes" if settings["reference"] else "no",
        "winnow": version("winnow-mt"),
    }
    return "|".join(f"{key}:{value}" for key, value in signed.items())
