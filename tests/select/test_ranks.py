import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

from winnow_mt.select.ranks import mean_ranks, ranks, winners

candidates = st.tuples(st.integers(0, 3), st.integers(0, 3), st.integers(0, 3), st.booleans())


@given(st.lists(st.lists(candidates, min_size=1, max_size=8), min_size=1, max_size=4))
def test_selection_equals_the_formula(pools):
    """Few distinct scores, so ties abound. The second metric is an error score."""
    numbers = np.array([number for number, pool in enumerate(pools) for _ in pool])
    a, b, c, flawed = np.array([row for pool in pools for row in pool]).T
    by_metric = [ranks(numbers, a, True), ranks(numbers, b, False), ranks(numbers, c, True)]
    chosen = winners(numbers, mean_ranks(by_metric, [0.1, 0.2, 0.3]), flawed)

    expected, start = [], 0
    for pool in pools:
        a, b, c, flawed = np.array(pool).T
        total = rankdata(-a) + 2 * rankdata(b) + 3 * rankdata(-c)  # exact in floats
        expected.append(start + min(range(len(pool)), key=lambda i: (flawed[i], total[i])))
        start += len(pool)
    assert chosen.tolist() == expected


def test_mean_mqm_of_the_winners_is_the_known_one(data):
    lines = (data / "human-scores/wmt22-en-zh-mqm.jsonl").read_text().split("\n")[:-1]
    rows = [(i, c) for i, line in enumerate(lines) for c in json.loads(line)["candidates"]]
    pools = np.array([number for number, _ in rows])
    by_metric = [
        ranks(pools, np.array([c["qe"][name] for _, c in rows]), True) for name in rows[0][1]["qe"]
    ]
    chosen = winners(pools, mean_ranks(by_metric, [1, 1, 1]), np.zeros_like(pools))
    assert np.mean([rows[i][1]["mqm"] for i in chosen]) == pytest.approx(-1.319, abs=5e-4)
