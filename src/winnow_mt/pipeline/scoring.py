"""The job that scores a table of candidates, for selection and for evaluation."""

from collections.abc import Sequence

from winnow_mt.generate.engines import ENGINES
from winnow_mt.pipeline.generation import generator_inputs
from winnow_mt.pipeline.job import File, Job, Output
from winnow_mt.pipeline.plan import Plan
from winnow_mt.pipeline.resources import any_environment, fetch
from winnow_mt.runtime.demand import Demand
from winnow_mt.score.metrics import METRICS
from winnow_mt.score.settings import Metric

JUDGE_SAMPLES = 4  # a judgement costs about as much as this many translations


def scoring(
    plan: Plan, table: File, name: str, overflow: str | None = None, after: Sequence[Output] = ()
) -> Job:
    entry = plan.config.metrics[name]
    if overflow:
        entry = entry.model_copy(update={"overflow": overflow})
    judge = plan.config.generators[entry.generator] if entry.generator else None
    return Job(
        "score",
        inputs={"pool": table, **metric_inputs(plan, name)},
        settings={"name": name, "metric": entry.only(Metric, ["batch_tokens"]), "generator": judge},
        needs=after,
        demand=metric_demand(plan, name),
        tuning=lambda gpus: {"batch_tokens": entry.batch_tokens or 0},
    )


def metric_inputs(plan: Plan, name: str) -> dict[str, Output | None]:
    """The model and the environment of a metric or of its judge, where it has them."""
    entry = plan.config.metrics[name]
    if entry.generator:
        return generator_inputs(plan, entry.generator)
    return {
        "model": fetch(plan, "metrics", name) if entry.model else None,
        "environment": any_environment(plan, METRICS[entry.kind].environment),
    }


def metric_demand(plan: Plan, name: str) -> Demand:
    entry = plan.config.metrics[name]
    if entry.generator:
        judge = plan.config.generators[entry.generator]
        return ENGINES[judge.engine].demand(judge, JUDGE_SAMPLES)
    return METRICS[entry.kind].demand
