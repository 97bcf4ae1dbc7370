"""BLEU, chrF and chrF++, by sacreBLEU.

A corpus's score is a function of the sum of its segments' statistics. sacreBLEU's own significance
tests rest on that, and on the same private methods.
"""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

from sacrebleu import BLEU, CHRF

from winnow_mt.languages import Language

TOKENIZERS = {"zh": "zh", "yue": "zh", "ja": "ja-mecab", "ko": "ko-mecab"}  # else 13a


class Surface:
    def __init__(self, kind: str, target: Language, word_order: int, tokenize: Mapping[str, str]):
        self.metric: Any = CHRF(word_order=word_order)
        self.sentence_metric: Any = self.metric
        if kind == "bleu":
            choices = {**TOKENIZERS, **tokenize}
            tokenizer = choices.get(target.code) or choices.get(target.base, "13a")
            self.metric = BLEU(tokenize=tokenizer, force=True)
            self.sentence_metric = BLEU(effective_order=True)

    def statistics(
        self, hypotheses: Sequence[str], references: Sequence[Sequence[str]]
    ) -> list[list[int]]:
        """For each hypothesis, against its own references. What repeats is computed once."""
        rows = list(zip(hypotheses, map(tuple, references), strict=True))
        pools: dict[tuple[str, ...], dict[str, list[int]]] = {}
        for text, own in rows:
            pools.setdefault(own, {})[text] = []
        prepared = self.metric._cache_references(list(zip_longest(*pools)))
        for pool, reference in zip(pools.values(), prepared, strict=True):
            for text in pool:
                segment = self.metric._preprocess_segment(text)
                pool[text] = self.metric._compute_segment_statistics(segment, reference)
        return [pools[own][text] for text, own in rows]

    def corpus_score(self, totals: Sequence[float]) -> float:
        return self.metric._compute_score_from_stats(list(totals)).score

    def sentence_score(self, statistics: Sequence[float]) -> float:
        return self.sentence_metric._compute_score_from_stats(list(statistics)).score

    @property
    def signature(self) -> str:
        """Known once `statistics` has seen the references."""
        return self.metric.get_signature().format()
