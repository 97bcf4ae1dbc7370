"""Scoring: the metrics, behind one interface. Importing this package does not import torch."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from winnow_mt.score.scorer import Scorer


class Pair(NamedTuple):
    source: str
    candidate: str
    reference: str | None = None

    @property
    def size(self) -> int:
        """In bytes, which tell the cost of scoring it about equally well in all scripts."""
        return sum(len(text.encode()) for text in self if text)


@dataclass(frozen=True)
class Kind:
    family: str  # selecting by one member inflates the others
    method: Literal["neural", "consensus", "surface", "unbabel", "judge"] = "neural"
    scorer: str | None = None  # for a neural metric, "module:class" in this package
    higher_is_better: bool = True
    reference: tuple[bool, ...] = (False,)  # whether it runs without one, with one, or both
    half: str = "float16"  # the 16-bit type that is safe for it
    cost: float = 0  # billions of parameters in its usual model; the cheapest screens a cascade

    @property
    def has_model(self) -> bool:
        return self.method in ("neural", "unbabel")

    @property
    def selects(self) -> bool:
        """The others need references, cut long pairs, or may give no score."""
        return self.method in ("neural", "consensus")

    def scorer_class(self) -> "type[Scorer]":
        module, name = str(self.scorer).split(":")
        return getattr(import_module(f"{__name__}.{module}"), name)


EITHER = (False, True)
METRICS = {
    "kiwi": Kind("comet", scorer="comet:Kiwi", cost=0.6),
    "comet": Kind("comet", scorer="comet:Comet", reference=(True,), cost=0.6),
    "metricx": Kind(
        "metricx",
        scorer="metricx:MetricX",
        higher_is_better=False,
        reference=EITHER,
        half="bfloat16",
        cost=13,
    ),
    "remedy": Kind("remedy", scorer="remedy:Remedy", reference=EITHER, half="bfloat16", cost=9),
    "similarity": Kind("similarity", scorer="similarity:Similarity", cost=0.1),
    "consensus": Kind("chrf", "consensus"),
    "bleu": Kind("bleu", "surface", reference=(True,)),
    "chrf": Kind("chrf", "surface", reference=(True,)),
    "unbabel": Kind("comet", "unbabel", reference=EITHER),
    "esa": Kind("judge", "judge"),
}
