"""Each candidate's mean chrF against its pool: minimum Bayes risk, without a model.

The result is that of calling sacreBLEU's sentence chrF on all pairs. Two texts share
min(a, b) occurrences of an n-gram, which is the dot product of their indicators "has a first
occurrence of it", "has a second", and so on. So one matrix product per order counts all matches.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from winnow_mt.score.kinds import PoolMetric

ORDERS = 6
BETA = 2
BLOCK_CELLS = 2**22  # of an indicator matrix at a time, so that long texts need no more memory


def consensus(pool: Sequence[str], voters: int | None = None) -> NDArray[np.float64]:
    """Scores from 0 to 100, against the first `voters` texts: by default, all.

    Duplicates count as often as they occur, the candidate itself too.
    """
    stripped = ["".join(text.split()) for text in pool]
    distinct, votes = list(dict.fromkeys(stripped)), Counter(stripped[:voters])
    means = pairwise_chrf(distinct) @ np.array([votes[text] for text in distinct]) / votes.total()
    # Rounded so that the order of summation cannot break a tie.
    scores = dict(zip(distinct, means.round(10), strict=True))
    return np.array([scores[text] for text in stripped])


def pairwise_chrf(texts: Sequence[str]) -> NDArray[np.float64]:
    """chrF of each hypothesis (row) against each reference (column); texts have no spaces."""
    lengths = np.array([len(text) for text in texts])
    characters = np.frombuffer("".join(texts).encode("utf-32-le"), np.uint32).astype(np.int64)
    owners = np.arange(len(texts)).repeat(lengths)
    room = lengths.cumsum().repeat(lengths) - np.arange(len(owners))  # characters left in a text
    starts, grams = np.arange(len(owners)), np.zeros(len(owners), np.int64)

    precision = np.zeros((len(texts), len(texts)))
    for order in range(ORDERS):
        fits = room[starts] > order
        starts = starts[fits]
        # An n-gram is named by the number of its first n - 1 characters, and its last. `starts`
        # is still sorted by the former, and then by text, which a stable sort keeps.
        keys = grams[fits] << 21 | characters[starts + order]
        ordering = keys.argsort(kind="stable")
        starts, keys = starts[ordering], keys[ordering]
        grams = np.cumsum(np.diff(keys, prepend=-1) != 0) - 1
        totals = (lengths - order).clip(min=0)
        matches = _matches(grams, owners[starts], len(texts))
        np.fill_diagonal(matches, totals)
        precision += matches / totals.clip(min=1)[:, None]

    # As in sacreBLEU, the mean is over the orders that both texts are long enough to have.
    precision /= np.minimum.outer(lengths, lengths).clip(1, ORDERS)
    recall = precision.T
    denominator = BETA**2 * precision + recall
    return 100 * (1 + BETA**2) * precision * recall / np.where(denominator, denominator, 1)


def _matches(grams: NDArray[np.int64], owners: NDArray[np.int64], size: int) -> NDArray[np.float64]:
    """Shared occurrences between different texts, from occurrences sorted by n-gram and text."""
    matches = np.zeros((size, size))
    if not len(grams):
        return matches
    index = np.arange(len(grams))
    is_new_gram = np.diff(grams, prepend=-1) != 0
    is_first = is_new_gram | (np.diff(owners, prepend=-1) != 0)
    occurrence = index - np.maximum.accumulate(np.where(is_first, index, 0))
    features = np.flatnonzero(is_new_gram)[grams] + occurrence
    is_shared = np.bincount(features) > 1
    used = is_shared[features]
    rows, columns = owners[used], (is_shared.cumsum() - 1)[features[used]]

    width, total = max(1, BLOCK_CELLS // size), int(is_shared.sum())
    for first in range(0, total, width):
        inside = (columns >= first) & (columns < first + width)
        indicators = np.zeros((size, min(width, total - first)), np.float32)
        indicators[rows[inside], columns[inside] - first] = 1
        matches += indicators @ indicators.T
    return matches


# Splices have no vote: they would count their donors twice.
METRIC = PoolMetric(
    family="chrf", score=lambda _, pool: consensus(pool.candidates, pool.sampled).tolist()
)
