"""BLEU (Papineni et al., 2002), by sacreBLEU."""

from typing import TYPE_CHECKING

from winnow_mt.score.kinds import CorpusMetric
from winnow_mt.score.surface import Surface
from winnow_mt.text.languages import Language

if TYPE_CHECKING:
    from winnow_mt.score.settings import Metric

TOKENIZERS = {"zh": "zh", "yue": "zh", "ja": "ja-mecab", "ko": "ko-mecab"}  # else 13a


def counter(settings: "Metric", target: Language) -> Surface:
    from sacrebleu import BLEU

    choices = {**TOKENIZERS, **settings.tokenize}
    tokenizer = choices.get(target.code) or choices.get(target.base, "13a")
    return Surface(BLEU(tokenize=tokenizer, force=True), BLEU(effective_order=True))


METRIC = CorpusMetric(family="bleu", counter=counter, takes=("tokenize",), needs_languages=True)
