import math

import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

from winnow_mt.core.scores import Scores
from winnow_mt.select.cascade import shortlist, stretched_ranks
from winnow_mt.select.fusion import fuse
from winnow_mt.select.score_files import spread
from winnow_mt.select.settings import Cascade


def table(pools):
    """From each pool's texts; those that end in ! have a flaw."""
    rows = [
        {"paragraph": paragraph, "part": 0, "candidate": candidate, "text": text}
        for paragraph, pool in enumerate(pools)
        for candidate, text in enumerate(pool)
    ]
    flaws = pa.array(["junk" if row["text"].endswith("!") else None for row in rows], pa.string())
    return pa.Table.from_pylist(rows).append_column("flaw", flaws)


texts = st.builds("{}{}".format, st.integers(0, 12), st.sampled_from(["", "", "!"]))


@given(
    st.lists(st.lists(texts, min_size=1, max_size=20), min_size=1, max_size=3),
    st.sampled_from([0.1, 0.5, 1]),
    st.integers(1, 5),
)
def test_the_shortlist_is_the_best_sound_texts_with_their_copies(pools, share, floor):
    def error(text):
        return int(text.rstrip("!")) // 2  # so that different texts tie

    scores = Scores(np.array([error(text) for pool in pools for text in pool], float), False)
    found = shortlist(table(pools), [scores], share, floor).to_pylist()
    expected = []
    for paragraph, pool in enumerate(pools):
        ordered = sorted(dict.fromkeys(pool), key=lambda text: (text.endswith("!"), error(text)))
        best = ordered[: max(floor, math.ceil(share * len(ordered)))]
        expected += [(paragraph, number) for number, text in enumerate(pool) if text in best]
    assert [(row["paragraph"], row["candidate"]) for row in found] == expected


def test_ranks_of_an_uncut_pool_are_exact_and_those_of_a_cut_one_span_it():
    values = np.array([3, 1, 3, 2, 5, np.nan, np.nan, 4, np.nan, 6, np.nan, np.nan])
    ranks = stretched_ranks(np.array([0] * 4 + [1] * 8), Scores(values, True))
    assert ranks[:4].tolist() == rankdata(-values[:4]).tolist()
    assert np.isnan(ranks).tolist() == np.isnan(values).tolist()
    assert 1 < ranks[9] < 2 < ranks[4] < 6 < ranks[7] <= 8


def test_simulated_pools_keep_their_gain_for_an_eighth_of_the_calls():
    """Three metrics that correlate at 0.5, as real ones do, by seeing one quality through noise."""
    random, cascade = np.random.default_rng(0), Cascade()
    pool = table([list(map(str, range(512)))] * 300)
    quality = random.normal(size=len(pool))
    scores = {name: Scores(quality + random.normal(size=len(pool)), True) for name in "abc"}
    kept = shortlist(pool, [scores["a"]], cascade.share, cascade.floor)
    rows = kept["paragraph"].to_numpy() * 512 + kept["candidate"].to_numpy()
    cut = {name: spread(Scores(scores[name].values[rows], True), kept, pool) for name in "bc"}
    whole, fast = (
        np.flatnonzero(fuse(pool, own, dict.fromkeys("abc", 1))["selected"])
        for own in (scores, scores | cut)
    )
    assert 8 * len(kept) <= len(pool)
    assert quality[fast].mean() > 0.99 * quality[whole].mean()
    assert np.mean(whole == fast) >= 0.85
