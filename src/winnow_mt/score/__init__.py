"""Scoring: the metrics, behind one interface. Importing this package does not import torch."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from winnow_mt.score.scorer import Scorer


class Pair(NamedTuple):
    source: str
    candidate: str
    reference: str | None = None


@dataclass(frozen=True)
class Kind:
    scorer: str | None  # "module:class" in this package; None if it scores a pool, not a pair
    higher_is_better: bool = True
    reference: tuple[bool, ...] = (False,)  # whether it runs without one, with one, or both
    half: str = "float16"  # the 16-bit type that is safe for it

    def scorer_class(self) -> "type[Scorer]":
        module, name = str(self.scorer).split(":")
        return getattr(import_module(f"{__name__}.{module}"), name)


METRICS = {
    "kiwi": Kind("comet:Kiwi"),
    "comet": Kind("comet:Comet", reference=(True,)),
    "metricx": Kind("metricx:MetricX", False, reference=(False, True), half="bfloat16"),
    "remedy": Kind("remedy:Remedy", reference=(False, True), half="bfloat16"),
    "similarity": Kind("similarity:Similarity"),
    "consensus": Kind(None),
}
