"""WMT25's AutoRank: one ranking of systems from several metrics."""

import numpy as np
from numpy.typing import NDArray


def autorank(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """From [systems, metrics], higher being better, to values from 1 (best) to their number."""
    scores = scores.round(9)  # or rounding errors would spread equal systems over the scale
    # The spread runs from the first quartile to the best, so broken systems do not widen it.
    quartile, median, best = np.percentile(scores, [25, 50, 100], axis=0)
    mean = ((scores - median) / np.maximum(best - quartile, 1e-9)).mean(1)
    return 1 + (mean.max() - mean) / (np.ptp(mean) or 1) * (len(scores) - 1)
