"""chrF and chrF++ (Popović, 2015 and 2017), by sacreBLEU."""

from winnow_mt.score.kinds import CorpusMetric
from winnow_mt.score.surface import Surface


def chrf(word_order: int = 0) -> Surface:
    from sacrebleu import CHRF

    metric = CHRF(word_order=word_order)
    return Surface(metric, metric)


METRIC = CorpusMetric(
    family="chrf", counter=lambda settings, _: chrf(settings.word_order), takes=("word_order",)
)
