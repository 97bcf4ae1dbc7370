import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc

from winnow_mt.core.files import write_text
from winnow_mt.errors import WinnowError
from winnow_mt.evaluate.comparison import Column, interval, resampled
from winnow_mt.evaluate.paragraphs import evaluated_paragraphs
from winnow_mt.evaluate.scaling import sizes
from winnow_mt.evaluate.tradeoff import PAPER, Point, numbers, single_samples
from winnow_mt.models.hub import Snapshot
from winnow_mt.pipeline.replay import Replay, replay_config
from winnow_mt.pipeline.runner import Runner
from winnow_mt.report.tradeoff import figure, table
from winnow_mt.runtime.cost import read_costs
from winnow_mt.runtime.progress import progress, say
from winnow_mt.runtime.session import current_session
from winnow_mt.score.metrics.chrf import chrf
from winnow_mt.score.scoring import Scoring
from winnow_mt.score.settings import Metric
from winnow_mt.score.surface import Surface
from winnow_mt.select.settings import Cascade
from winnow_mt.steps import step
from winnow_mt.tables import read_settings, read_table
from winnow_mt.text.languages import language_pair

SINGLES = 16  # samples whose mean is the quality of one


def tradeoff(
    paragraphs: Path,
    pools: list[Path],
    metrics: dict[str, Metric],
    models: dict[str, Path],
    weights: dict[str, float],
    screens: list[str],
    cascade: Cascade,
    store: Path,
    output: Path,
    recombines: bool = True,
    block: int = 16,
    min_novelty: float = 0.1,
    resamples: int = 1000,
    seed: int = 12345,
    threads: int = 1,
) -> None:
    """Draw quality against compute. Writes `output` as JSON, and beside it as SVG and Markdown."""
    rows = evaluated_paragraphs(read_table(paragraphs).to_pylist())
    if not (rows and rows[0]["references"]):
        raise WinnowError("quality against compute needs a test set with references")
    settings = read_settings(pools[0]) | {"shard": "1-of-1"}
    languages = language_pair(settings)
    system = {"weights": weights, "checks": settings["checks"]}
    config = replay_config(
        metrics, system | {"cascade": cascade, "recombine": recombines}, settings
    )

    largest = 1 + max(pc.max(numbers(read_table(path))).as_py() or 0 for path in pools)
    singles: list[dict[int, str]] = [{} for _ in range(min(SINGLES, block, largest))]
    with (
        current_session() as session,
        progress("Replaying", len(pools) * sum(sizes(largest)), "samples") as advance,
    ):
        runner = Runner(step, session, threads, store=store)
        replay = Replay(runner, config, paragraphs, models, settings, block, min_novelty)
        for pool in map(read_table, pools):
            pool = pool.filter(np.isin(pool["paragraph"], [row["paragraph"] for row in rows]))
            for size in sizes(largest) if len(pool) else ():
                replay.add(pool, size)
                advance(size)
            for texts, more in zip(singles, single_samples(pool, languages[1].space), strict=False):
                texts |= more

    result = _qualities(replay.points, singles, rows, chrf(), resamples, seed)
    scorings = {
        name: Scoring(name, metrics[name], languages, store, Snapshot.read(record))
        for name, record in models.items()
    }
    prices = _prices(read_costs(pools), scorings)
    for entry, point in zip(result["points"], replay.points.values(), strict=True):
        entry |= _work(point, prices)
    result |= {"paragraphs": len(rows), "prices": prices, "screens": screens}
    write_text(output, json.dumps(result, indent=2) + "\n")
    write_text(output.with_suffix(".svg"), figure(result))
    write_text(output.with_suffix(".md"), table(result))
    say(f"Quality against compute: {output.with_suffix('.svg')}, and .md")


def _qualities(
    points: Mapping[tuple[str, int], Point],
    singles: Sequence[dict[int, str]],
    rows: list[dict[str, Any]],
    counter: Surface,
    resamples: int,
    seed: int,
) -> dict[str, Any]:
    """Each point's chrF, and its paired differences from the paper's method."""
    systems = [*singles, *(point.texts for point in points.values())]
    texts = np.array([[system[row["paragraph"]] for row in rows] for system in systems], object)
    references = [row["references"] for row in rows] * len(systems)
    statistics = np.reshape(
        counter.statistics(texts.ravel().tolist(), references), (*texts.shape, -1)
    )
    statistics = np.stack([*statistics[len(singles) :], statistics[: len(singles)].mean(0)])
    column = Column("chrf", "", "", True, statistics[..., 0], statistics, counter.corpus_score)
    scores = column.weighted(np.ones((1, len(rows))))[:, 0]
    [samples], keys = resampled([column], resamples, seed), list(points)
    largest = max(size for _, size in keys)

    def difference(index: int, other: int) -> list[float]:
        return [scores[index] - scores[other], *interval(samples[index] - samples[other])]

    entries = []
    for index, (name, size) in enumerate(keys):
        paper = keys.index((PAPER, size))
        is_same = texts[len(singles) + index] == texts[len(singles) + paper]
        entries.append(
            {"method": name, "samples": size, "chrf": scores[index], "same": is_same.mean()}
            | {"over_one_sample": difference(index, -1), "over_paper": difference(index, paper)}
            | {"over_largest": difference(index, keys.index((PAPER, largest)))}
        )
    return {"one_sample": scores[-1], "points": entries}


def _prices(costs: list[dict[str, Any]], scorings: Mapping[str, Scoring]) -> dict[str, float]:
    """Seconds for a sampled token, a scored byte and a checked candidate, as they were measured."""
    checks = [cost for cost in costs if cost["stage"] == "check"]
    prices = {"check": sum(c["seconds"] for c in checks) / sum(c["computed"] for c in checks)}
    prices |= {c["stage"]: c.get("price") for c in costs if c["stage"].startswith("sample ")}
    prices |= {f"score {n}": s.shelf().price() for n, s in scorings.items()}
    if untimed := [stage for stage, price in prices.items() if price is None]:
        raise WinnowError(
            f"the store holds no timing for '{untimed[0]}', as if Winnow 0.2 had filled it: "
            "add a paragraph or raise N, and run again"
        )
    return prices


def _work(point: Point, prices: Mapping[str, float]) -> dict[str, Any]:
    seconds = {
        "sampling": sum(count * prices[f"sample {name}"] for name, count in point.tokens.items()),
        "scoring": sum(size * prices[f"score {name}"] for name, size in point.sizes.items()),
        "other": point.seconds + point.candidates * prices["check"],
    }
    return {"seconds": seconds, "tokens": point.tokens, "pairs": point.pairs, "bytes": point.sizes}
