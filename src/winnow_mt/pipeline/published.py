"""The stages that set a run's results beside the papers' tables and figure."""

from winnow_mt.config.presets import read_published
from winnow_mt.core import paths
from winnow_mt.pipeline.corpora import kept_pairs
from winnow_mt.pipeline.evaluation import evaluate
from winnow_mt.pipeline.job import Job, Output
from winnow_mt.pipeline.plan import Plan, stage


@stage(output=paths.PUBLISHED + ".{suffix}")
def reproduce(plan: Plan, table: str, suffix: str) -> Job:
    """Its inputs are the part of what the table shows that this config makes."""
    config, published = plan.config, read_published()[table]
    shown = {*published.get("corpora", ()), *published.get("distributions", ())}
    corpora = [name for name in map(config.corpus_of, config.wanted_corpora()) if name in shown]
    results = [kept_pairs(plan, name).beside("summary") for name in corpora]
    for system, direction, _ in published.get("rows", ()):
        for testset in (f"{column[1]}-{direction}" for column in published["columns"]):
            if testset in config.testsets and system in config.systems_of(testset):
                results.append(evaluate(plan, testset))
    return Job("reproduce", {"results": [*dict.fromkeys(results)]}, settings={"name": table})


def reproductions(plan: Plan) -> list[Output]:
    outputs = (
        reproduce(plan, name, "svg" if "distributions" in read_published()[name] else "md")
        for name in plan.config.published
    )
    return [output for output in outputs if output.job.files]
