"""Per-paragraph scores that others computed, in the form in which WMT25 published them."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from winnow_mt.errors import WinnowError
from winnow_mt.evaluate.comparison import Column
from winnow_mt.text.decoding import read_json_lines

# What a metric's name must hold for it to be of a family.
FAMILIES = {"kiwi": "comet", "comet": "comet", "metricx": "metricx", "remedy": "remedy"}
FAMILIES |= {"chrf": "chrf", "bleu": "bleu", "gemba": "judge"}

Key = tuple[str | None, str, int]  # domain, document and paragraph


def _read(path: Path, encoding: str) -> dict[str, dict[Key, float]]:
    scores: dict[str, dict[Key, float]] = {}
    for number, record in read_json_lines(path, encoding, ()):
        try:
            for metric, values in record["metric_scores"].items():
                if isinstance(values, str | dict):
                    raise TypeError
                for index, value in enumerate(values):
                    key = record.get("domain"), record["document_id"], index
                    if key in scores.setdefault(metric, {}):
                        raise WinnowError(f"{path}:{number}: a second '{key[1]}'; is it one pair?")
                    scores[metric][key] = math.nan if value is None else float(value)
                    if math.isinf(scores[metric][key]):
                        raise WinnowError(f"{path}:{number}: a score by {metric} is infinite")
        except (ValueError, KeyError, TypeError, AttributeError):
            raise WinnowError(
                f"{path}:{number}: needs JSON with document_id, and metric_scores that has a list "
                "of numbers for each metric"
            ) from None
    if not scores:
        raise WinnowError(f"{path} holds no scores")
    return scores


def read_scores(
    files: Sequence[Path], encoding: str = "utf-8"
) -> tuple[list[str], list[Column], list[str | None]]:
    """The systems, a column for each metric, and each paragraph's domain. Higher is better."""
    systems = {file.stem: (file, _read(file, encoding)) for file in files}
    if len(systems) < len(files):
        raise WinnowError("two files of scores have the same name")
    first = systems[files[0].stem][1]
    keys = next(iter(first.values())).keys()
    for file, scores in systems.values():
        for metric in first | scores:
            found = scores.get(metric, {})
            if found.keys() != keys or metric not in first or np.isnan([*found.values()]).all():
                raise WinnowError(
                    f"{file} has {len(found)} scores by {metric}, which are not for the "
                    f"{len(keys)} paragraphs and the metrics of {files[0]}"
                )
    columns = [
        Column(
            name=metric,
            signature="imported",
            family=next((f for word, f in FAMILIES.items() if word in metric.lower()), metric),
            higher_is_better=True,
            scores=np.array(
                [[scores[metric][key] for key in keys] for _, scores in systems.values()]
            ),
        )
        for metric in first
    ]
    return list(systems), columns, [domain for domain, _, _ in keys]
