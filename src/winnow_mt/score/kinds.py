"""How a metric describes itself. Its class says what one score depends on: its scope."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from winnow_mt.core.segment import Pair, Pool
from winnow_mt.models.layout import Layout
from winnow_mt.runtime.demand import Demand
from winnow_mt.score.neural import Scorer, Setup
from winnow_mt.text.languages import Language

if TYPE_CHECKING:
    from winnow_mt.score.scoring import Scoring
    from winnow_mt.score.settings import Metric

EITHER = (False, True)
SMALL_CARD_GIGABYTES = 16  # the largest model that goes to a cluster's small GPUs


@dataclass(frozen=True, kw_only=True)
class Kind:
    family: str  # selecting by one member inflates the others
    version: int = 1  # raise it when a fix changes scores
    higher_is_better: bool = True
    reference: tuple[bool, ...] = (False,)  # whether it runs without one, with one, or both
    selects: bool = True  # not if it cuts long pairs, or may give no score
    needs_languages: bool = False
    takes: tuple[str, ...] = ()  # those keys of its config entry that not every metric has

    # For a metric with a model.
    files: Layout | None = None
    gigabytes: float = 0  # of its largest release, in 16 bits
    cost: float = 0  # billions of parameters in its usual model; the cheapest screens a cascade
    half: str = "float16"  # the 16-bit type that is safe for it
    environment: str | None = None  # of envs/, if it cannot run in the main one

    @property
    def demand(self) -> Demand:
        if not self.files:
            return Demand(cores=None if isinstance(self, PoolMetric) else 1, minutes=(15, 1))
        return Demand(
            nodes="large" if self.gigabytes > SMALL_CARD_GIGABYTES else "small",
            gpus=1,
            cores=None,
            gigabytes=(8 + 2 * self.gigabytes, 0.1),
            minutes=(20, 4 if self.gigabytes > 10 else 1),
        )


@dataclass(frozen=True, kw_only=True)
class PairMetric(Kind):
    """It yields the scores of distinct pairs as they finish. With a model, they are stored."""

    stream: Callable[["Scoring", Sequence[Pair]], Iterator[Mapping[Pair, float | None]]]


@dataclass(frozen=True, kw_only=True)
class NeuralMetric(Kind):
    """A metric of pairs whose model Winnow runs itself, with windows, batching and the store."""

    scorer: type[Scorer]
    # The metric as its authors compute it, for `verify`, and the environment that this needs.
    upstream: Callable[[Setup, Sequence[Pair], Path | None], list[float]] | None = None
    upstream_environment: str | None = None


@dataclass(frozen=True, kw_only=True)
class PoolMetric(Kind):
    """A candidate's score depends on the others in its pool, so it is never stored."""

    score: Callable[["Scoring", Pool], Sequence[float]]


class Statistics(Protocol):
    """Counts for each segment, from whose sum a corpus's score follows."""

    def statistics(
        self, hypotheses: Sequence[str], references: Sequence[Sequence[str]]
    ) -> list[list[int]]: ...

    def corpus_score(self, totals: Sequence[float]) -> float: ...

    def sentence_score(self, statistics: Sequence[float]) -> float: ...

    @property
    def signature(self) -> str: ...


@dataclass(frozen=True, kw_only=True)
class CorpusMetric(Kind):
    """Its score is not the mean of the segments'. `counter` takes the target language."""

    counter: Callable[["Metric", Language], Statistics]
    reference: tuple[bool, ...] = (True,)
    selects: bool = False
