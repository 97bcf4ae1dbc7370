"""Quality against N, from a stored pool: what selection among its first N samples would give."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from winnow_mt.core.scores import Scores
from winnow_mt.evaluate.paragraphs import evaluated_paragraphs
from winnow_mt.runtime.progress import quietly
from winnow_mt.score.kinds import PoolMetric
from winnow_mt.score.metrics import METRICS
from winnow_mt.score.metrics.chrf import chrf
from winnow_mt.score.scoring import Scoring
from winnow_mt.score.settings import Metric
from winnow_mt.select.fusion import fuse
from winnow_mt.select.winners import greedy_rows, paragraph_texts
from winnow_mt.text.languages import language, language_pair

Choices = Mapping[int | str, pa.Table]  # the winners at each N, and of "system" and "greedy"


def sizes(samples: int) -> list[int]:
    """1, 2, 4 and so on, up to N."""
    return sorted({*(2**power for power in range(samples.bit_length())), samples} - {0})


def can_rescore(settings: Mapping[str, Any]) -> bool:
    """Whether the scores of a smaller pool can be had without a model."""
    kinds = (METRICS[about["kind"]] for about in settings["metrics"].values())
    return not any(isinstance(kind, PoolMetric) and kind.files for kind in kinds)


def winners_at(size: int, table: pa.Table, settings: Mapping[str, Any]) -> pa.Table:
    """The winners in `table`, if each generator had made `size` samples and nothing else."""
    subset = table.filter(pc.less(table["sample"], size))

    def scores(name: str) -> Scores:
        about, values = settings["metrics"][name], subset[f"score_{name}"].to_numpy()
        if isinstance(METRICS[about["kind"]], PoolMetric):  # the other samples had a say in it
            scoring = Scoring(name, Metric.recorded(about), language_pair(settings), store=Path())
            with quietly():
                values = np.array(scoring(subset))
        return Scores(values, about["higher_is_better"])

    pools, weights = subset.select(["paragraph", "part", "text", "flaw"]), settings["weights"]
    return subset.filter(fuse(pools, {name: scores(name) for name in weights}, weights)["selected"])


def choices(table: pa.Table, sizes: Sequence[int], settings: Mapping[str, Any]) -> Choices:
    found: dict[int | str, pa.Table] = {size: winners_at(size, table, settings) for size in sizes}
    found["system"] = table.filter(table["selected"])
    if len(greedy := greedy_rows(table)):
        found["greedy"] = greedy_rows(table, greedy["origin"][0].as_py())
    return found


def curves(
    chosen: Choices, settings: Mapping[str, Any], paragraphs: list[dict[str, Any]]
) -> list[dict[str, Any]]:
    """chrF if there are references, and the mean of each stored score."""
    if not chosen:
        return []
    kinds = {name: METRICS[about["kind"]] for name, about in settings["metrics"].items()}
    used = {kinds[name].family for name, weight in settings["weights"].items() if weight}

    def curve(name: str, measure: Callable[[pa.Table], float]) -> dict[str, Any]:
        kind, values = kinds.get(name, METRICS["chrf"]), {k: measure(v) for k, v in chosen.items()}
        return (
            {"metric": name, "inflated": kind.family in used}
            | {"higher_is_better": kind.higher_is_better}
            | {"points": [item for item in values.items() if isinstance(item[0], int)]}
            | {mark: value for mark, value in values.items() if isinstance(mark, str)}
        )

    target, rows = language(settings["target"]), evaluated_paragraphs(paragraphs)
    counter = chrf()

    def corpus_chrf(winners: pa.Table) -> float:
        texts = paragraph_texts(winners, target.space)
        hypotheses = [texts[row["paragraph"]] for row in rows]
        statistics = counter.statistics(hypotheses, [row["references"] for row in rows])
        return counter.corpus_score(np.sum(statistics, 0).tolist())

    against_references = [curve("chrf", corpus_chrf)] if rows[0]["references"] else []
    return against_references + [curve(name, partial(_mean, name)) for name in settings["weights"]]


def _mean(metric: str, winners: pa.Table) -> float:
    return pc.mean(winners[f"score_{metric}"]).as_py()
