"""The time and tokens that jobs spend, for the report."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from winnow_mt.tables import read_settings


@dataclass
class Cost:
    """What a job spent. Each table carries the costs of the jobs that led to it, for the report."""

    computed: int = 0  # samples, pairs or candidates
    reused: int = 0  # from the store
    tokens: int = 0
    started: float = field(default_factory=time.monotonic)

    def record(self, stage: str) -> dict[str, Any]:
        counts = {"computed": self.computed, "reused": self.reused, "tokens": self.tokens}
        return {"stage": stage, "seconds": round(time.monotonic() - self.started, 2), **counts}


def read_costs(tables: Iterable[Path]) -> list[dict[str, Any]]:
    return [record for path in tables for record in read_settings(path).get("costs", ())]
