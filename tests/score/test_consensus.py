import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu import CHRF

from texts import GERMAN
from winnow_mt.score.metrics import consensus as module
from winnow_mt.score.metrics.consensus import consensus


def by_sacrebleu(pool):
    return [np.mean([CHRF().sentence_score(a, [b]).score for b in pool]) for a in pool]


@given(st.lists(st.text("ab 語🙂\n", max_size=20), min_size=1, max_size=6))
def test_is_the_mean_sentence_chrf(pool):
    assert consensus(pool) == pytest.approx(by_sacrebleu(pool), abs=1e-8)


def test_duplicates_count_and_blocks_do_not_matter(monkeypatch):
    pool = [*GERMAN, GERMAN[2], GERMAN[2], " ".join(GERMAN)]
    monkeypatch.setattr(module, "BLOCK_CELLS", 100)
    assert consensus(pool) == pytest.approx(by_sacrebleu(pool), abs=1e-8)
