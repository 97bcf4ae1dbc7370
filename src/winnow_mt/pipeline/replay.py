"""Quality against compute: a pool's selection, run again at each size and with each shortcut."""

import tempfile
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from winnow_mt.config.presets import resolve, validated
from winnow_mt.config.schema import Config
from winnow_mt.core import paths
from winnow_mt.core.segment import Pair
from winnow_mt.evaluate.tradeoff import VARIANTS, Point, Variant, first_candidates, until_stopped
from winnow_mt.pipeline import selection
from winnow_mt.pipeline.plan import Plan
from winnow_mt.pipeline.runner import Runner
from winnow_mt.runtime.progress import quietly
from winnow_mt.score.scoring import table_pairs
from winnow_mt.select.winners import paragraph_texts
from winnow_mt.tables import read_table, write_table
from winnow_mt.text.languages import language

NAME = "replay"  # of its one system and its one test set


@dataclass
class Replay:
    runner: Runner
    config: Config  # whose system takes every shortcut
    paragraphs: Path
    models: Mapping[str, Path]  # the record of each metric that has one
    settings: Mapping[str, Any]  # of the pools
    block: int
    min_novelty: float
    points: dict[tuple[str, int], Point] = field(default_factory=lambda: defaultdict(Point))

    def add(self, pool: pa.Table, size: int) -> None:
        """Add some paragraphs to each variant's point at `size`."""
        first = first_candidates(pool, size)
        stopped = until_stopped(first, self.block, self.min_novelty)
        for name, variant in VARIANTS.items():
            with tempfile.TemporaryDirectory(prefix="winnow-") as folder, quietly():
                plan = self._plan(variant, Path(folder))
                self._run(plan, stopped if variant.stops else first, self.points[name, size])

    def _plan(self, variant: Variant, folder: Path) -> Plan:
        system = self.config.systems[NAME]
        cascade = system.cascade if variant.cascades else None
        changes = {"cascade": cascade, "recombine": system.recombine and variant.recombines}
        config = self.config.model_copy(
            update={"systems": {NAME: system.model_copy(update=changes)}}
        )
        return Plan(config, has_gpus=False, locate=lambda path: str(folder / path))

    def _run(self, plan: Plan, pool: pa.Table, point: Point) -> None:
        first_round = selection.pool(plan, NAME, NAME, "1-of-1").path
        given = {paths.SNAPSHOT.format(role="metrics", name=n): p for n, p in self.models.items()}
        given[paths.PARAGRAPHS.format(testset=NAME)] = self.paragraphs
        given[first_round] = Path(plan.locate(first_round))
        write_table(given[first_round], pool, self.settings)

        chosen = selection.select(plan, NAME, NAME)
        asked: dict[str, set[Pair]] = defaultdict(set)
        for job, seconds in self.runner.make(plan, [chosen], given).items():
            if job.inputs.get("model"):  # its work is priced by its pairs, as the store has them
                table = read_table(Path(plan.locate(job.inputs["pool"].path)))
                asked[job.settings["name"]].update(table_pairs(table, job.settings["metric"]))
            else:
                point.seconds += seconds

        ranked = read_table(Path(plan.locate(chosen.path)))
        space = language(self.settings["target"]).space
        point.texts |= paragraph_texts(ranked.filter(ranked["selected"]), space)
        point.candidates += len(pool)
        for name, pairs in asked.items():
            point.pairs[name] += len(pairs)
            point.sizes[name] += sum(pair.size for pair in pairs)
        for row in pool.select(["origin", "tokens"]).drop_null().to_pylist():
            point.tokens[row["origin"]] += row["tokens"]


def replay_config(
    metrics: Mapping[str, Any], system: Mapping[str, Any], settings: Mapping[str, Any]
) -> Config:
    """The config of one system that selects among given candidates, in the pools' languages."""
    testset = {"path": "-", "source": settings["source"], "target": settings["target"]}
    entry = {**system, "metrics": list(metrics), "candidates": {NAME: ["-"]}}
    sections = {"testsets": {NAME: testset}, "systems": {NAME: entry}, "metrics": metrics}
    return validated(Config, {**sections, "cluster": resolve({"systems": {}})["cluster"]})
