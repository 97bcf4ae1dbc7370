"""What each kind of job needs. Times and sizes are estimates; a retry gets more of both."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, Literal, NamedTuple

from winnow_mt.config.whole import Config
from winnow_mt.score import METRICS

LARGE_METRICS = ("metricx", "remedy")
METRIC_GIGABYTES = {"metricx": 26, "remedy": 19, "unbabel": 14}  # of the largest of each kind
TYPICAL_GIGABYTES = 30  # of an LLM whose size the config does not give
UNBOUNDED = 10**6  # minutes: as long as the cluster allows


class Demand(NamedTuple):
    nodes: Literal["cpu", "large", "small"] = "cpu"
    gpus: int | None = 0  # None is as many as training takes
    cores: int | None = 1  # None is a share of the machine that follows from the GPUs
    # Each is a constant, and an amount for each megabyte of the job's Parquet input.
    gigabytes: tuple[float, float] = (4, 0)
    minutes: tuple[float, float] = (15, 0)
    weights: float = 0  # the gigabytes that its GPUs must hold together


def generating(config: Config, name: str, samples: float) -> Demand:
    """`samples` is the number for each paragraph, over the number of shards."""
    generator = config.generators[name]
    size = generator.gigabytes or TYPICAL_GIGABYTES
    if generator.engine == "ctranslate2" or generator.is_bound_to_cpu:
        return Demand(cores=None, gigabytes=(16, 0), minutes=(30, 1000 * samples))
    if generator.engine == "nmt":
        return Demand("small", 1, None, (8, 0), (15, 10 * samples))
    if generator.engine == "openai":
        return Demand(cores=None, minutes=(30, 100 * samples))
    # A megabyte is about half a million tokens. transformers takes one prompt at a time.
    rate = max(0.5, size / 50) if generator.engine == "vllm" else 600
    memory = 16 + size / 2, 0.01 * samples
    gpus, weights = generator.tensor_parallel, generator.gigabytes or 0
    return Demand("large", gpus, None, memory, (20 + size / 5, rate * samples), weights)


def sampling(config: Config, job: Any) -> Demand:
    generator = config.generators[job.generator]
    size = generator.samples + generator.greedy
    return generating(config, job.generator, size / config.shards_of(job.testset))


def scoring(config: Config, job: Any) -> Demand:
    metric = config.metrics[job.metric]
    if metric.generator:
        return generating(config, metric.generator, 4)
    if not METRICS[metric.kind].has_model:
        return Demand(
            cores=1 if METRICS[metric.kind].method == "surface" else None, minutes=(15, 1)
        )
    is_large, size = metric.kind in LARGE_METRICS, METRIC_GIGABYTES.get(metric.kind, 3)
    minutes = 20, 4 if is_large or metric.kind == "unbabel" else 1
    return Demand("large" if is_large else "small", 1, None, (8 + 2 * size, 0.1), minutes)


def replaying(config: Config, job: Any) -> Demand:
    """It holds all of a system's metrics, and scores whole pools and their sentences."""
    metrics = config.systems[job.system].metrics
    demands = [scoring(config, SimpleNamespace(metric=name)) for name in metrics]
    largest = max(demands, key=lambda demand: demand.gigabytes)
    memory = sum(demand.gigabytes[0] for demand in demands), 0.2
    minutes = 30, 3 * sum(demand.minutes[1] for demand in demands)
    return largest._replace(gigabytes=memory, minutes=minutes)


def scoring_pairs(config: Config, job: Any) -> Demand:
    demand, shards = scoring(config, job), config.corpora[job.corpus].shards
    minutes = demand.minutes[0], demand.minutes[1] / 10 / shards  # a pool packs tighter
    return demand._replace(gigabytes=(demand.gigabytes[0], 0), minutes=minutes)


def constant(**needs: Any) -> Callable[[Config, Any], Demand]:
    return lambda config, job: Demand(**needs)


DEMANDS: dict[str, Callable[[Config, Any], Demand]] = {
    "sampling": sampling,
    "scoring": scoring,
    "replaying": replaying,
    "scoring pairs": scoring_pairs,
    "candidates": constant(gigabytes=(4, 0.15), minutes=(15, 0.2)),
    "pooling": constant(cores=4, gigabytes=(4, 0.15), minutes=(15, 0.2)),
    "reading": constant(minutes=(240, 0)),  # a recipe's files are not the job's input
    "checking": constant(cores=16, gigabytes=(16, 0), minutes=(30, 0.02)),
    "comparing": constant(cores=4, minutes=(15, 0.01)),
    "streaming": constant(gigabytes=(4, 0.0005), minutes=(15, 0.01)),
    "vocabulary": constant(cores=16, gigabytes=(32, 0), minutes=(120, 0)),
    "tokenising": constant(cores=8, gigabytes=(8, 0.0005), minutes=(20, 0.02)),
    "converting": constant(gigabytes=(24, 0)),
    "training": constant(
        nodes="small", gpus=None, cores=None, gigabytes=(160, 0), minutes=(UNBOUNDED, 0)
    ),
}
