import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from winnow_mt.select.drafts import draft_tiers
from winnow_mt.select.ranks import mean_ranks, ranks, winners

CANDIDATE = st.tuples(st.integers(0, 2), st.integers(0, 2), st.booleans())


@given(st.lists(CANDIDATE, min_size=2, max_size=5))
def test_an_edit_wins_only_if_it_is_sound_and_better_and_nowhere_worse(pool):
    first, second, is_flawed = map(np.array, zip(*pool, strict=True))
    pools = np.zeros(len(pool), np.int64)
    by_metric = [ranks(pools, scores.astype(float), True) for scores in (first, second)]
    flaws = pa.array(["loop" if flaw else None for flaw in is_flawed], pa.string())
    columns = {"paragraph": pools, "part": pools, "text": ["x"] * len(pool), "flaw": flaws}
    table = pa.table(columns | {"rank_a": by_metric[0], "rank_b": by_metric[1]})
    [winner] = winners(pools, mean_ranks(by_metric, [1, 1]), draft_tiers(table, {"a": 1, "b": 1}))
    a, b, _ = pool[0]
    better = [
        i for i, (x, y, flaw) in enumerate(pool) if x >= a and y >= b and x + y > a + b and not flaw
    ]
    assert winner in (better or [0])
