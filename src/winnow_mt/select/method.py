"""A system's rounds of selection in one process. The workflow runs each as a job of its own."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa

from winnow_mt.config.schema import Cascade
from winnow_mt.languages import Language
from winnow_mt.select.cascade import shortlist
from winnow_mt.select.fusion import fuse
from winnow_mt.select.ranks import Scores
from winnow_mt.select.scores import spread
from winnow_mt.select.splices import sentence_pools, with_splices


@dataclass(frozen=True)
class Method:
    score: Callable[[str, pa.Table], Scores]
    weights: Mapping[str, float]
    languages: tuple[Language, Language]
    checks: tuple[str, ...]
    screens: Sequence[str]
    cascade: Cascade | None = None
    recombines: bool = False

    def select(self, pool: pa.Table) -> pa.Table:
        if self.recombines:
            sentences = self._ranked(sentence_pools(pool), dict.fromkeys(self.weights, 1))
            pool = with_splices(pool, sentences, self.weights, self.languages, self.checks)
        return self._ranked(pool, self.weights)

    def _ranked(self, pool: pa.Table, weights: Mapping[str, float]) -> pa.Table:
        scores = {name: self.score(name, pool) for name in self.screens}
        if self.cascade and (costly := [name for name in weights if name not in scores]):
            kept = shortlist(pool, scores.values(), self.cascade.share, self.cascade.floor)
            scores |= {name: spread(self.score(name, kept), kept, pool) for name in costly}
        return fuse(pool, scores, weights)
