"""A metric's scores for a table of candidates."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Scores(NamedTuple):
    """A score for each row. NaN marks a candidate that the cascade cut."""

    values: NDArray[np.float64]
    higher_is_better: bool
