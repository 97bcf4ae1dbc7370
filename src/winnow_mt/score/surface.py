"""The statistics of a sacreBLEU metric.

A corpus's score is a function of the sum of its segments' statistics. sacreBLEU's own significance
tests rest on that, and on the same private methods.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any


@dataclass
class Surface:
    metric: Any
    sentence_metric: Any

    def statistics(
        self, hypotheses: Sequence[str], references: Sequence[Sequence[str]]
    ) -> list[list[int]]:
        """For each hypothesis, against its own references. What repeats is computed once."""
        rows = list(zip(hypotheses, map(tuple, references), strict=True))
        pools: dict[tuple[str, ...], dict[str, list[int]]] = {}
        for text, against in rows:
            pools.setdefault(against, {})[text] = []
        prepared = self.metric._cache_references(list(zip_longest(*pools)))
        for pool, reference in zip(pools.values(), prepared, strict=True):
            for text in pool:
                segment = self.metric._preprocess_segment(text)
                pool[text] = self.metric._compute_segment_statistics(segment, reference)
        return [pools[against][text] for text, against in rows]

    def corpus_score(self, totals: Sequence[float]) -> float:
        return self.metric._compute_score_from_stats(list(totals)).score

    def sentence_score(self, statistics: Sequence[float]) -> float:
        return self.sentence_metric._compute_score_from_stats(list(statistics)).score

    @property
    def signature(self) -> str:
        """Known once `statistics` has seen the references."""
        return self.metric.get_signature().format()
