"""From a job's demand to Snakemake's threads and resources, on one machine or under SLURM."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from winnow_mt.config.cluster import Cluster, GpuNodes, Nodes
from winnow_mt.runtime.demand import Demand
from winnow_mt.runtime.gpus import visible_gpus

CORES_PER_GPU = 8
TRAINING_RETRIES = 12  # each time limit costs one


@dataclass
class Scheduler:
    cluster: Cluster
    cores: int
    is_cluster: bool
    defaults: Mapping[str, str]  # Snakemake's default resources

    @property
    def machine_gpus(self) -> int:
        return 0 if self.is_cluster else len(visible_gpus())

    @property
    def training_retries(self) -> int:
        return TRAINING_RETRIES if self.is_cluster else 0

    def _nodes(self, demand: Demand) -> Nodes:
        return getattr(self.cluster, demand.nodes)

    def gpus_for(self, demand: Demand) -> int:
        if not self.is_cluster:
            return demand.gpus_here()
        nodes = self._nodes(demand)
        return demand.gpus_of(nodes.memory) if isinstance(nodes, GpuNodes) else 0

    def cores_for(self, demand: Demand) -> int:
        gpus = self.gpus_for(demand)
        if demand.local_shares and not self.is_cluster:
            return max(1, self.cores // demand.local_shares)
        if demand.cores:
            return demand.cores
        if self.is_cluster:
            return CORES_PER_GPU * max(1, gpus)
        # Without a GPU, a model has the machine, and so its memory, to itself.
        return max(1, self.cores * gpus // self.machine_gpus) if gpus else self.cores

    def resources(self, demand: Callable[[Any], Demand]) -> dict[str, Any]:
        """A rule's resources. `demand` takes its wildcards."""
        cluster = self.cluster

        def gpus(wildcards: Any) -> int:
            return self.gpus_for(demand(wildcards))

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
