"""The config's description of a SLURM cluster. config/cluster.yaml has the defaults."""

from pydantic import Field, PositiveFloat, PositiveInt

from winnow_mt.config.values import Section


class Nodes(Section):
    partition: str | None = None


class GpuNodes(Nodes):
    gpu: str | None = Field(pattern=r"^[\w.-]+$")
    memory: PositiveFloat


class Cluster(Section):
    account: str | None
    max_hours: PositiveFloat
    max_memory: PositiveInt
    cpu: Nodes
    large: GpuNodes
    small: GpuNodes
    training_gpus: PositiveInt
