"""Comparing systems on one test set, with sacreBLEU's paired bootstrap for every metric."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winnow_mt.evaluate.agreement import agreement
from winnow_mt.evaluate.autorank import autorank

Floats = NDArray[np.float64]
ROUNDING = 1e-9  # equal scores can differ by less, having been summed in another order
BLOCK_CELLS = 2**22  # resamples x paragraphs at a time


@dataclass
class Column:
    """A metric whose score for any set of paragraphs follows from the sum of their statistics."""

    name: str
    signature: str
    family: str
    higher_is_better: bool
    scores: Floats  # [systems, paragraphs]; NaN where a judge gave none
    statistics: Floats | None = None  # [systems, paragraphs, k]; without them, the score is a mean
    corpus_score: Callable[[Sequence[float]], float] | None = None

    def weighted(self, weights: Floats) -> Floats:
        """[systems, rows]: the score of each row of `weights`, which says how often each counts."""
        if self.statistics is None or self.corpus_score is None:
            with np.errstate(invalid="ignore"):
                return (
                    np.nan_to_num(self.scores) @ weights.T / (np.isfinite(self.scores) @ weights.T)
                )
        totals = (weights @ self.statistics).tolist()
        return np.array([[self.corpus_score(row) for row in system] for system in totals])


def resampled(columns: Sequence[Column], resamples: int, seed: int) -> list[Floats]:
    """Each column's scores on the same resampled test sets."""
    generator, size = np.random.default_rng(seed), columns[0].scores.shape[1]
    step, blocks = max(1, BLOCK_CELLS // size), []
    for start in range(0, resamples, step):
        draws = generator.choice(size, (min(step, resamples - start), size))
        weights = np.array([np.bincount(row, minlength=size) for row in draws], float)
        blocks.append([column.weighted(weights) for column in columns])
    return [np.concatenate(parts, axis=1) for parts in zip(*blocks, strict=True)]


def interval(samples: Floats) -> tuple[float, float]:
    ordered = np.sort(samples[np.isfinite(samples)])
    return ordered[len(ordered) // 40], ordered[-1 - len(ordered) // 40]


def p_value(difference: float, resampled_differences: Floats) -> float:
    """sacreBLEU's, except that it is 1 for identical systems, where theirs is at its smallest."""
    sizes = np.abs(resampled_differences[np.isfinite(resampled_differences)])
    return (int(np.sum(sizes - sizes.mean() >= abs(difference) - ROUNDING)) + 1) / (len(sizes) + 1)


def compare(
    systems: Sequence[str],
    columns: Sequence[Column],
    domains: Sequence[str | None],
    inflated: Mapping[str, Collection[str]],
    baseline: str,
    resamples: int,
    seed: int,
) -> dict[str, Any]:
    """`inflated` has, for a system, the families of the metrics that took part in producing it."""
    names = sorted({domain for domain in domains if domain})
    subsets = np.array([[True] * len(domains), *([d == name for d in domains] for name in names)])
    base = systems.index(baseline)
    rows: dict[str, dict[str, Any]] = {system: {} for system in systems}
    oriented = {}
    for column, samples in zip(columns, resampled(columns, resamples, seed), strict=True):
        scores = column.weighted(subsets.astype(float))
        oriented[column.name] = scores[:, 0] if column.higher_is_better else -scores[:, 0]
        for index, system in enumerate(systems):
            low, high = interval(samples[index])
            p = p_value(scores[index, 0] - scores[base, 0], samples[index] - samples[base])
            by_domain = zip(names, scores[index, 1:], strict=True)
            rows[system][column.name] = {
                "score": scores[index, 0],
                "low": low,
                "high": high,
                "p": None if index == base else p,
                "signature": column.signature,
                "inflated": column.family in inflated.get(system, ()),
                "unscored": int(np.isnan(column.scores[index]).sum()),
                "domains": {name: score for name, score in by_domain if np.isfinite(score)},
            }

    # Systems can be ranked together only by metrics that inflate none of them.
    independent = [
        c.name for c in columns if not any(row[c.name]["inflated"] for row in rows.values())
    ]

    def ranked(used: Sequence[str]) -> dict[str, float] | None:
        if not used or len(systems) < 2:
            return None
        values = autorank(np.array([oriented[name] for name in used]).T)
        return dict(zip(systems, values, strict=True))

    signs = [1 if column.higher_is_better else -1 for column in columns]
    by_paragraph = [sign * column.scores.T for sign, column in zip(signs, columns, strict=True)]
    return {
        "paragraphs": len(domains),
        "domains": {name: domains.count(name) for name in names},
        "baseline": baseline,
        "resamples": resamples,
        "metrics": {c.name: {"higher_is_better": c.higher_is_better} for c in columns},
        "systems": rows,
        "autorank": ranked(list(oriented)),
        "independent_metrics": independent,
        "independent_autorank": ranked(independent),
        "agreement": agreement(
            list(oriented),
            np.arange(len(domains)).repeat(len(systems)),
            [s.ravel() for s in by_paragraph],
        ),
    }


def by_system(comparison: dict[str, Any]) -> dict[str, Any]:
    """Each system's results by metric, with its AutoRank."""
    signature = f"metrics:{','.join(comparison['metrics'])}"
    systems = {system: dict(results) for system, results in comparison["systems"].items()}
    for system, rank in (comparison["autorank"] or {}).items():
        systems[system]["autorank"] = {"score": rank, "signature": signature}
    return systems
