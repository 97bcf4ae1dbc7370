"""What a job needs. Times and sizes are estimates; a retry on a cluster gets more of both."""

import math
from typing import Literal, NamedTuple

from winnow_mt.runtime.gpus import cards_needed, visible_gpus

ALL_GPUS = 10**6


class Demand(NamedTuple):
    nodes: Literal["cpu", "large", "small"] = "cpu"
    gpus: int = 0
    cores: int | None = 1  # None is a share of the machine that follows from the GPUs
    # Each is a constant, and an amount for each megabyte of the job's Parquet input.
    gigabytes: tuple[float, float] = (4, 0)
    minutes: tuple[float, float] = (15, 0)
    weights: float = 0  # the gigabytes that its GPUs must hold together
    needs_gpu: bool = False  # or it can do without
    gpu_advice: str | None = None  # what to change, if a setting keeps it from a GPU
    # Without a cluster: the GPUs that it takes instead, and the jobs that divide the cores.
    local_gpus: int | None = None
    local_shares: int | None = None

    def gpus_of(self, card_gigabytes: float) -> int:
        """A power of two where weights must be divided, since the attention heads are."""
        needed = cards_needed(self.weights, card_gigabytes)
        return max(self.gpus, 2 ** math.ceil(math.log2(needed)) if needed > 1 else 0)

    def gpus_here(self) -> int:
        """How many of this machine's GPUs it gets."""
        if not self.gpus or not (cards := visible_gpus()):
            return 0
        return min(len(cards), self.local_gpus or self.gpus_of(min(c.gigabytes for c in cards)))
