"""The files and settings of the jobs that choose among candidates."""

import json
from dataclasses import dataclass
from typing import Any

from winnow_mt.config.schema import Cascade
from winnow_mt.config.whole import Config
from winnow_mt.workflow.plan import Plan


@dataclass
class SelectionPlan:
    """A `job` has the wildcards `system` and `testset`."""

    plan: Plan

    @property
    def config(self) -> Config:
        return self.plan.config

    def cascade(self, system: str) -> Cascade:
        return self.config.systems[system].cascade or Cascade()

    def last_round(self, system: str) -> str:
        entry = self.config.systems[system]
        return "spliced" if entry.recombine and self.config.can_recombine(system) else "pool"

    def pools(self, job: Any, round: str) -> list[str]:
        return [f"{_work(job)}/{round}/{shard}.parquet" for shard in self.plan.shards(job.testset)]

    def screening(self, job: Any, round: str, shard: str) -> list[str]:
        names = self.config.screens(job.system, self.cascade(job.system))
        return [f"{_work(job)}/{round}/{shard}/{name}.parquet" for name in names]

    def scores(self, job: Any, round: str, shard: str) -> list[str]:
        system = self.config.systems[job.system]
        screens = self.config.screens(job.system, system.cascade)
        return [
            f"{_work(job)}/{round}{'' if name in screens else '-shortlist'}/{shard}/{name}.parquet"
            for name in system.metrics
        ]

    def last_scores(self, job: Any) -> list[str]:
        round, shards = self.last_round(job.system), self.plan.shards(job.testset)
        return [path for shard in shards for path in self.scores(job, round, shard)]

    def tradeoffs(self) -> list[str]:
        return [
            f"results/{name}/{testset}/tradeoff.json"
            for name, system in self.config.systems.items()
            for testset in self.config.testsets_of(name)
            if system.metrics and not system.draft
            if self.config.testsets[testset].may_have_references
        ]

    def models(self, system: str) -> dict[str, str]:
        metrics = self.config.systems[system].metrics
        return {name: path for name in metrics for path in self.plan.metric_model(name)}

    def tradeoff_options(self, job: Any) -> list[str]:
        """A shortcut that the system does not take is replayed with its defaults."""
        config, cascade = self.config, self.cascade(job.system)
        system = config.systems[job.system]
        options = {
            "metrics": {name: config.metrics[name].model_dump() for name in system.metrics},
            "models": {n: self.plan.locate(path) for n, path in self.models(job.system).items()},
            "weights": system.metric_weights,
            "screens": config.screens(job.system, cascade),
            "cascade": cascade.model_dump(),
            "recombines": config.can_recombine(job.system),
            "resamples": config.evaluation.resamples,
            "seed": config.evaluation.seed,
        }
        for name in config.generators_of(job.system, job.testset)[:1]:
            options["block"] = config.generators[name].block
            if min_novelty := config.generators[name].min_novelty:
                options["min-novelty"] = min_novelty
        return [f"--{key}={json.dumps(value)}" for key, value in options.items()]


def _work(job: Any) -> str:
    return f"results/{job.system}/{job.testset}/work"
