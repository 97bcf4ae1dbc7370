"""Any COMET checkpoint, by unbabel-comet in its own environment. It truncates long pairs."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import TYPE_CHECKING

from winnow_mt.core.segment import Pair
from winnow_mt.models.weights import parameter_count
from winnow_mt.runtime.gpus import Gpu
from winnow_mt.runtime.session import current_session
from winnow_mt.runtime.worker import Worker
from winnow_mt.score.comet_models import FILES, ask_unbabel, start_unbabel
from winnow_mt.score.kinds import EITHER, PairMetric

if TYPE_CHECKING:
    from winnow_mt.score.scoring import Scoring


def stream(scoring: "Scoring", pairs: Sequence[Pair]) -> Iterator[dict[Pair, float]]:
    folder = Path(scoring.model.folder)

    def start(gpus: tuple[Gpu, ...]) -> AbstractContextManager[Worker]:
        return closing(start_unbabel(folder, scoring.python, gpus))

    name = "unbabel", scoring.model.revision
    gigabytes = 2 * 4 * parameter_count(folder) / 1e9  # it holds two copies as it loads
    with (
        current_session() as session,
        session.using(name, start, gigabytes, METRIC.demand.gpus_here()) as worker,
    ):
        yield from ask_unbabel(worker, pairs)


METRIC: PairMetric = PairMetric(
    family="comet",
    stream=stream,
    reference=EITHER,
    selects=False,
    files=FILES,
    gigabytes=14,
    environment="comet",
)
