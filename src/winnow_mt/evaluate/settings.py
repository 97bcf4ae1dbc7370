"""A config's section `evaluation`. docs/config.md explains each key."""

from typing import Literal

from pydantic import Field

from winnow_mt.core.settings import Location, Names, Section


class Evaluation(Section):
    metrics: Names = ["bleu", "chrf", "chrf++"]
    by_testset: dict[str, Names] = {}
    overflow: Literal["windows", "truncate"] | None = None
    outputs: dict[str, dict[str, Location]] = {}
    scores: dict[str, list[Location]] = {}
    selected_by: dict[str, Names] = {}
    baseline: str | None = None
    resamples: int = Field(default=1000, ge=40, le=100_000)
    seed: int = Field(default=12345, ge=0)  # sacreBLEU's
