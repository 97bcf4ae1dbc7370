"""The kinds of metric. Each is a module here with a `METRIC`, of a class in score/kinds.py."""

from winnow_mt.core.registry import Registry
from winnow_mt.models.layout import Layout
from winnow_mt.score.kinds import Kind

METRICS = Registry[Kind](
    __name__,
    "METRIC",
    [
        "kiwi",
        "comet",
        "metricx",
        "remedy",
        "similarity",
        "consensus",
        "bleu",
        "chrf",
        "unbabel",
        "esa",
    ],
)


def layout_of(kind: str | None) -> Layout:
    """The files of a metric's model, or without a `kind` of a generator's."""
    return (kind and METRICS[kind].files) or Layout()
