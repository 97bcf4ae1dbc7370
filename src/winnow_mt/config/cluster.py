"""The config's description of a SLURM cluster. config/cluster.yaml has the defaults."""

from collections.abc import Mapping
from typing import Self

from pydantic import Field, PositiveFloat, PositiveInt

from winnow_mt.core.settings import Section


class Nodes(Section):
    partition: str | None = None
    constraint: str | None = None


class GpuNodes(Nodes):
    gpu: str | None = Field(pattern=r"^[\w.-]+$")
    memory: PositiveFloat


class Cluster(Section):
    account: str | None
    qos: str | None = None
    max_hours: PositiveFloat
    max_memory: PositiveInt
    cpu: Nodes
    large: GpuNodes
    small: GpuNodes
    training_gpus: PositiveInt

    def with_defaults(self, resources: Mapping[str, str]) -> Self:
        """Snakemake's default resources stand in for what the config leaves open."""

        def filled(nodes: Nodes) -> Nodes:
            partition = nodes.partition or resources.get("slurm_partition")
            constraint = nodes.constraint or resources.get("constraint")
            return nodes.model_copy(update={"partition": partition, "constraint": constraint})

        return self.model_copy(
            update={kind: filled(getattr(self, kind)) for kind in ("cpu", "large", "small")}
        )
