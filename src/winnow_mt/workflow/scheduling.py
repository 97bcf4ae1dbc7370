"""From a job's demand to Snakemake's threads and resources, on one machine or under SLURM."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from winnow_mt.config.cluster import GpuNodes, Nodes
from winnow_mt.config.whole import Config
from winnow_mt.gpus import cards_needed, visible_gpus
from winnow_mt.workflow.demands import DEMANDS, Demand

CORES_PER_GPU = 8
TRAINING_RETRIES = 12  # each time limit costs one


def gpus_for(demand: Demand, card_gigabytes: float) -> int:
    """A power of two where weights must be divided, since the attention heads are."""
    needed = cards_needed(demand.weights, card_gigabytes)
    return max(demand.gpus or 0, 2 ** math.ceil(math.log2(needed)) if needed > 1 else 0)


@dataclass
class Scheduler:
    config: Config
    cores: int
    is_cluster: bool
    defaults: Mapping[str, str]  # Snakemake's default resources

    @property
    def machine_gpus(self) -> int:
        return 0 if self.is_cluster else len(visible_gpus())

    @property
    def has_gpus(self) -> bool:
        return self.is_cluster or self.machine_gpus > 0

    @property
    def training_retries(self) -> int:
        return TRAINING_RETRIES * self.is_cluster

    def _nodes(self, demand: Demand) -> Nodes:
        return getattr(self.config.cluster, demand.nodes)

    def _gpus(self, demand: Demand, job: Any) -> int:
        nodes = self._nodes(demand)
        if not isinstance(nodes, GpuNodes):
            return 0
        limit = self.config.cluster.training_gpus if self.is_cluster else self.machine_gpus
        if demand.gpus is None:
            [model] = job
            return min(self.config.models[model].processes or limit, limit)
        if self.is_cluster:
            return gpus_for(demand, nodes.memory)
        generator = self.config.generators.get(job.get("generator"))
        if generator and generator.engine == "transformers" and not generator.gigabytes:
            return limit  # it spreads a model of unknown size over all that it sees
        return min(limit, gpus_for(demand, min((g.gigabytes for g in visible_gpus()), default=0)))

    def _cores(self, demand: Demand, job: Any) -> int:
        gpus = self._gpus(demand, job)
        if demand.cores:
            return demand.cores
        if self.is_cluster:
            return CORES_PER_GPU * max(1, gpus)
        # Without a GPU, a model has the machine, and so its memory, to itself.
        return max(1, self.cores * gpus // self.machine_gpus) if gpus else self.cores

    def threads(self, kind: str) -> Callable[[Any], int]:
        if kind == "checking" and not self.is_cluster:
            return lambda job: max(1, self.cores // self.config.corpora[job.corpus].shards)
        return lambda job: self._cores(DEMANDS[kind](self.config, job), job)

    def tensor_parallel(self, job: Any) -> int:
        generator = self.config.generators[job.generator]
        if generator.engine != "vllm" or generator.environment != "vllm":
            return generator.tensor_parallel
        return max(
            generator.tensor_parallel, self._gpus(DEMANDS["sampling"](self.config, job), job)
        )

    def resources(self, kind: str) -> dict[str, Any]:
        cluster = self.config.cluster

        def demand(job: Any) -> Demand:
            return DEMANDS[kind](self.config, job)

        def gpus(wildcards: Any) -> int:
            return self._gpus(demand(wildcards), wildcards)

        def gpu_type(wildcards: Any) -> str:
            return getattr(self._nodes(demand(wildcards)), "gpu", None) or ""

        def gres(wildcards: Any) -> str | None:
            if not gpus(wildcards) or "-" in gpu_type(wildcards):
                return None
            return ":".join(filter(None, ("gpu", gpu_type(wildcards), str(gpus(wildcards)))))

        def more_options(wildcards: Any) -> str | None:
            """The plugin refuses a hyphen in a GPU's type, but passes these options on."""
            options = [self.defaults.get("slurm_extra")]
            if gpus(wildcards) and "-" in gpu_type(wildcards):
                options.append(f"--gpus-per-node={gpu_type(wildcards)}:{gpus(wildcards)}")
            return " ".join(filter(None, options)) or None

        def memory(wildcards: Any, input: Any, attempt: int) -> int:
            constant, rate = demand(wildcards).gigabytes
            needed = (constant + rate * input.size_mb) * 1.5 ** (attempt - 1)
            return round(1000 * min(needed, cluster.max_memory))

        def minutes(wildcards: Any, input: Any, attempt: int) -> int:
            constant, rate = demand(wildcards).minutes
            needed = (constant + rate * input.size_mb) * 2 ** (attempt - 1)
            return math.ceil(min(needed, 60 * cluster.max_hours))

        if not self.is_cluster:
            return {"gpus": gpus}
        place = {
            "slurm_account": cluster.account,
            "slurm_partition": lambda wildcards: self._nodes(demand(wildcards)).partition,
            "qos": cluster.qos,
            "constraint": lambda wildcards: self._nodes(demand(wildcards)).constraint,
            "slurm_extra": more_options,
        }
        needs = {"gpus": gpus, "gres": gres, "nodes": 1, "mem_mb": memory, "runtime": minutes}
        return {key: value for key, value in (place | needs).items() if value is not None}
