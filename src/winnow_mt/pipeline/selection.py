"""The stages from a system's candidates to its translation.

A round is a table of pools to score: `pool`, then `sentences` and `spliced` if the system
recombines, each with its `-shortlist` if it has a cascade.
"""

from winnow_mt.core import paths
from winnow_mt.pipeline.generation import load, sample, sampling
from winnow_mt.pipeline.job import Job, Output
from winnow_mt.pipeline.plan import Plan, stage
from winnow_mt.pipeline.resources import any_environment
from winnow_mt.pipeline.scoring import metric_demand, metric_inputs, scoring
from winnow_mt.pipeline.testsets import local_testset, segment, testset_files
from winnow_mt.runtime.demand import Demand
from winnow_mt.score.kinds import NeuralMetric
from winnow_mt.score.metrics import METRICS
from winnow_mt.score.settings import Metric
from winnow_mt.select.settings import Cascade

HOLDING_POOLS = Demand(gigabytes=(4, 0.15), minutes=(15, 0.2))
SHORTLISTED = "-shortlist"


@stage(output=paths.EDITS)
def edit(plan: Plan, testset: str, system: str, generator: str, shard: str) -> Job:
    """`system` writes the drafts."""
    return sampling(plan, testset, generator, shard, drafts=select(plan, system, testset))


def hypotheses(plan: Plan, system: str, testset: str, shard: str) -> list[Output]:
    """A system's candidates, in the order that breaks ties: users' files, then each generator."""
    entry = plan.config.systems[system]
    found = [load(plan, system, testset)] if entry.candidates.get(testset) else []
    for generator in plan.config.generators_of(system, testset):
        if entry.draft:
            found.append(edit(plan, testset, entry.draft, generator, shard))
        else:
            found.append(sample(plan, testset, generator, shard))
    return found


@stage(output=paths.POOL)
def pool(plan: Plan, system: str, testset: str, shard: str) -> Job:
    entry, references = plan.config.systems[system], plan.config.needs_references(system)
    return Job(
        "pool",
        inputs={
            "paragraphs": segment(plan, testset),
            "hypotheses": hypotheses(plan, system, testset, shard),
            "drafts": select(plan, entry.draft, testset) if entry.draft else None,
        },
        settings={"shard": shard, "checks": entry.checks, "references": references},
        demand=HOLDING_POOLS._replace(cores=4),
    )


@stage(output=paths.SENTENCES)
def align(plan: Plan, system: str, testset: str, shard: str) -> Job:
    return Job("align", {"pool": pool(plan, system, testset, shard)}, demand=HOLDING_POOLS)


@stage(output=paths.SPLICED)
def splice(plan: Plan, system: str, testset: str, shard: str) -> Job:
    inputs = {
        "paragraphs": segment(plan, testset),
        "pool": pool(plan, system, testset, shard),
        "sentences": align(plan, system, testset, shard),
        "scores": _scores(plan, system, testset, "sentences", shard),
    }
    return Job("splice", inputs, demand=HOLDING_POOLS)


@stage(output=paths.SHORTLIST)
def shortlist(plan: Plan, system: str, testset: str, round: str, shard: str) -> Job:
    cascade = plan.config.systems[system].cascade or Cascade()
    screens = plan.config.screens(system, cascade)
    return Job(
        "shortlist",
        inputs={
            "pool": _table(plan, system, testset, round, shard),
            "scores": [score(plan, system, testset, round, shard, name) for name in screens],
        },
        settings={"share": cascade.share, "floor": cascade.floor},
        demand=HOLDING_POOLS,
    )


@stage(output=paths.SCORES)
def score(plan: Plan, system: str, testset: str, round: str, shard: str, metric: str) -> Job:
    checks = verifications(plan, system, [metric]) if plan.config.verify else []
    return scoring(plan, _table(plan, system, testset, round, shard), metric, after=checks)


@stage(output=paths.CANDIDATES)
def select(plan: Plan, system: str, testset: str) -> Job:
    entry, shards = plan.config.systems[system], plan.shards(testset)
    last = "spliced" if entry.recombine and plan.config.can_recombine(system) else "pool"
    return Job(
        "select",
        inputs={
            "pools": [_table(plan, system, testset, last, shard) for shard in shards],
            "scores": [s for shard in shards for s in _scores(plan, system, testset, last, shard)],
        },
        settings={"weights": entry.metric_weights},
        demand=HOLDING_POOLS,
    )


def _table(plan: Plan, system: str, testset: str, round: str, shard: str) -> Output:
    if round.endswith(SHORTLISTED):
        return shortlist(plan, system, testset, round.removesuffix(SHORTLISTED), shard)
    rounds = {"pool": pool, "sentences": align, "spliced": splice}
    return rounds[round](plan, system, testset, shard)


def _scores(plan: Plan, system: str, testset: str, round: str, shard: str) -> list[Output]:
    """Each metric's: of the whole round if it screens, and else of the shortlist."""
    entry = plan.config.systems[system]
    screens = plan.config.screens(system, entry.cascade)
    return [
        score(plan, system, testset, round if name in screens else round + SHORTLISTED, shard, name)
        for name in entry.metrics
    ]


@stage(output=paths.VERIFICATION)
def verify(plan: Plan, system: str, testset: str, metric: str) -> Job:
    entry = plan.config.metrics[metric]
    kind = METRICS[entry.kind]
    assert isinstance(kind, NeuralMetric)
    return Job(
        "verify",
        inputs={
            "pool": pool(plan, system, testset, plan.shards(testset)[0]),
            "model": metric_inputs(plan, metric)["model"],
            "environment": any_environment(plan, kind.upstream_environment),
        },
        settings={"name": metric, "metric": entry.only(Metric, ["batch_tokens"])},
        demand=metric_demand(plan, metric),
    )


def verifications(plan: Plan, system: str, metrics: list[str]) -> list[Output]:
    """Reports on those of `metrics` that have an upstream, from the system's first test set."""
    kinds = {name: METRICS[plan.config.metrics[name].kind] for name in metrics}
    return [
        verify(plan, system, testset, name)
        for testset in plan.config.testsets_of(system)[:1]
        for name, kind in kinds.items()
        if isinstance(kind, NeuralMetric) and kind.upstream
    ]


@stage(output=paths.TRANSLATION, summary=paths.SUMMARY)
def assemble(plan: Plan, system: str, testset: str, suffix: str) -> Job:
    return Job(
        "assemble",
        inputs={"candidates": select(plan, system, testset)},
        settings={"testset": local_testset(plan, testset), "system": system},
        needs=testset_files(plan, testset),
    )


def translation(plan: Plan, system: str, testset: str) -> Output:
    return assemble(plan, system, testset, plan.config.testsets[testset].suffix)


@stage(output=paths.SUBMISSION)
def submit(plan: Plan, system: str, testset: str, suffix: str) -> Job:
    return Job(
        "submit",
        inputs={"translation": translation(plan, system, testset)},
        settings={"testset": local_testset(plan, testset), "system": system},
    )
