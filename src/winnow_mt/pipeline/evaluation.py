"""The stages that evaluate translations and report on a run."""

from winnow_mt.config.schema import GREEDY, Config
from winnow_mt.core import paths
from winnow_mt.pipeline.corpora import kept_pairs
from winnow_mt.pipeline.job import Job, Output
from winnow_mt.pipeline.plan import Plan, stage
from winnow_mt.pipeline.scoring import metric_demand, metric_inputs, scoring
from winnow_mt.pipeline.selection import HOLDING_POOLS, pool, select, translation
from winnow_mt.pipeline.testsets import local_testset, segment
from winnow_mt.pipeline.training import training_summary
from winnow_mt.score.metrics import METRICS
from winnow_mt.select.settings import Cascade


@stage(output=paths.OUTPUTS)
def gather(plan: Plan, testset: str) -> Job:
    systems, files = plan.config.systems_of(testset), plan.config.evaluation.outputs
    return Job(
        "gather",
        inputs={
            "paragraphs": segment(plan, testset),
            "translations": {system: translation(plan, system, testset) for system in systems},
            "outputs": {name: plan.file(path) for name, path in files.get(testset, {}).items()},
            "greedy": _greedy_baselines(plan, testset),
        },
        settings={"testset": local_testset(plan, testset)},
        demand=HOLDING_POOLS,
    )


def _greedy_baselines(plan: Plan, testset: str) -> dict[str, tuple[Output, str]]:
    """Baselines that cost nothing: a pool that holds a greedy output, and its generator."""
    config, baselines = plan.config, {}
    for system in config.systems_of(testset):
        greedy = [g for g in config.generators_of(system, testset) if config.generators[g].greedy]
        if greedy and config.pool_size(system, testset) > 1 and not config.systems[system].draft:
            baselines[system + GREEDY] = select(plan, system, testset), greedy[0]
    return baselines


@stage(output=paths.OUTPUT_SCORES)
def score_outputs(plan: Plan, testset: str, metric: str) -> Job:
    return scoring(plan, gather(plan, testset), metric, plan.config.evaluation.overflow)


@stage(output=paths.TABLE + ".json")
def evaluate(plan: Plan, testset: str) -> Job:
    config, evaluation = plan.config, plan.config.evaluation
    return Job(
        "evaluate",
        inputs={
            "outputs": gather(plan, testset),
            "scores": [score_outputs(plan, testset, name) for name in config.evaluated_by(testset)],
            "imported": list(map(plan.file, evaluation.scores.get(testset, ()))),
        },
        settings={
            "name": testset,
            "inflated": _inflated(config, testset),
            "baseline": evaluation.baseline or next(iter(_greedy_baselines(plan, testset)), ""),
            "resamples": evaluation.resamples,
            "seed": evaluation.seed,
        },
        demand=HOLDING_POOLS,
    )


def _inflated(config: Config, testset: str) -> dict[str, list[str]]:
    """For each system, the families of the metrics that took part in producing it."""
    used = {system: [*names] for system, names in config.evaluation.selected_by.items()}
    judges = {
        name: config.generators[judge].model
        for name in config.evaluated_by(testset)
        if (judge := config.metrics[name].generator)
    }
    for name in config.systems_of(testset):
        system = config.systems[name]
        models = {config.generators[generator].model for generator in system.generators}
        biased = [metric for metric, model in judges.items() if model in models]  # to their own
        used.setdefault(name, []).extend(biased)
        used.setdefault(name + GREEDY, []).extend(biased)
        if config.pool_size(name, testset) > 1:
            used[name] += [metric for metric, weight in system.metric_weights.items() if weight]
    for name in config.systems_of(testset):
        used[name] += [metric for draft in config.drafts_of(name) for metric in used[draft]]
    return {
        system: sorted({METRICS[config.metrics[name].kind].family for name in names})
        for system, names in used.items()
    }


@stage(output=paths.ANALYSIS)
def analyse(plan: Plan, system: str, testset: str) -> Job:
    inputs = {"paragraphs": segment(plan, testset), "candidates": select(plan, system, testset)}
    return Job("analyse", inputs, settings={"name": system}, demand=HOLDING_POOLS)


@stage(output=paths.REPORT + ".html")
def report(plan: Plan) -> Job:
    config, evaluation = plan.config, plan.config.evaluation
    testsets = [
        name
        for name in config.testsets
        if config.systems_of(name) or evaluation.outputs.get(name) or evaluation.scores.get(name)
    ]
    inputs = {
        "evaluations": [evaluate(plan, testset) for testset in testsets],
        "analyses": {
            testset: [analyse(plan, system, testset) for system in config.systems_of(testset)]
            for testset in testsets
        },
        "corpora": [kept_pairs(plan, name).beside("summary") for name in config.wanted_corpora()],
        "models": [training_summary(plan, name) for name in config.wanted_models()],
    }
    return Job("report", inputs)


@stage(output=paths.TRADEOFF + ".json")
def tradeoff(plan: Plan, system: str, testset: str) -> Job:
    """A shortcut that the system does not take is replayed with its defaults."""
    config, entry = plan.config, plan.config.systems[system]
    cascade = entry.cascade or Cascade()
    settings = {
        "metrics": {name: config.metrics[name] for name in entry.metrics},
        "weights": entry.metric_weights,
        "screens": config.screens(system, cascade),
        "cascade": cascade,
        "recombines": config.can_recombine(system),
        "resamples": config.evaluation.resamples,
        "seed": config.evaluation.seed,
    }
    for name in config.generators_of(system, testset)[:1]:
        settings["block"] = config.generators[name].block
        if min_novelty := config.generators[name].min_novelty:
            settings["min_novelty"] = min_novelty

    # It holds all of the metrics, and scores whole pools and their sentences.
    demands = [metric_demand(plan, name) for name in entry.metrics]
    demand = max(demands, key=lambda demand: demand.gigabytes)._replace(
        gigabytes=(sum(demand.gigabytes[0] for demand in demands), 0.2),
        minutes=(30, 3 * sum(demand.minutes[1] for demand in demands)),
    )
    models = {name: metric_inputs(plan, name)["model"] for name in entry.metrics}
    return Job(
        "tradeoff",
        inputs={
            "paragraphs": segment(plan, testset),
            "pools": [pool(plan, system, testset, shard) for shard in plan.shards(testset)],
            "models": {name: model for name, model in models.items() if model},
        },
        settings=settings,
        needs=[select(plan, system, testset)],  # or both would score the same pairs
        demand=demand,
    )
