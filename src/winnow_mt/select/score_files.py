"""Matching scores to the candidates of a table."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa

from winnow_mt.core.scores import Scores
from winnow_mt.errors import WinnowError
from winnow_mt.tables import CANDIDATE_ID, read_settings, read_table


def spread(scores: Scores, scored: pa.Table, pool: pa.Table) -> Scores:
    """The scores of some of a pool's rows, in their places among all."""
    ids = pool.select(CANDIDATE_ID)
    if scored.select(CANDIDATE_ID).equals(ids):
        return scores
    known = scored.select(CANDIDATE_ID).append_column("score", pa.array(scores.values))
    places = ids.append_column("row", pa.array(np.arange(len(pool))))
    found = known.join(places, CANDIDATE_ID, join_type="inner")
    values = np.full(len(pool), np.nan)
    values[found["row"].to_numpy()] = found["score"].to_numpy()
    return scores._replace(values=values)


def read_scores(paths: Iterable[Path], pool: pa.Table) -> dict[str, Scores]:
    """A pool's scores from files, by the name of each file's metric."""
    result = {}
    for path in paths:
        scored, about = read_table(path), read_settings(path)
        stored = Scores(scored["score"].to_numpy(), about["higher_is_better"])
        result[about["name"]] = scores = spread(stored, scored, pool)
        expected = {len(scored)} if about.get("is_shortlist") else {len(scored), len(pool)}
        if expected != {np.isfinite(scores.values).sum()}:
            raise WinnowError(f"{path} does not score the candidates that it was given with")
    return result
