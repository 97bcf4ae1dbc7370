"""A config's entry for a system. docs/config.md explains each key."""

from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from winnow_mt.core.settings import Location, Names, Section, distinct
from winnow_mt.select.checks import CHECKS

MAX_POOL = 10_000  # consensus takes memory for their square
Flaw = Annotated[str, AfterValidator(CHECKS.known)]


class Cascade(Section):
    screen: str | None = None
    share: float = Field(default=0.11, gt=0, le=1)
    floor: int = Field(default=20, ge=1)


def _switch(value: object) -> object:
    return {} if value is True else None if value is False else value


class System(Section):
    generators: Names = []
    draft: str | None = None
    candidates: dict[str, Annotated[list[Location], AfterValidator(distinct)]] = {}
    metrics: Names = []
    weights: dict[str, Annotated[float, Field(ge=0)]] = {}
    checks: list[Flaw] = list(CHECKS)
    cascade: Annotated[Cascade | None, BeforeValidator(_switch)] = None
    recombine: bool = False
    testsets: Names | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not (self.generators or any(self.candidates.values())):
            raise ValueError("needs generators or candidates")
        if self.draft and (self.candidates or not self.generators):
            raise ValueError("a draft is edited by generators, and not mixed with candidates")
        for name in self.weights:
            if name not in self.metrics:
                raise ValueError(f"weight for '{name}', which is not among its metrics")
        if self.cascade and self.cascade.screen not in (None, *self.metrics):
            raise ValueError(f"its screen, '{self.cascade.screen}', is not among its metrics")
        if self.metrics and not any(self.metric_weights.values()):
            raise ValueError("every weight is 0")
        return self

    @property
    def metric_weights(self) -> dict[str, float]:
        return {name: self.weights.get(name, 1.0) for name in self.metrics}
