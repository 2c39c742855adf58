"""A trend that one outlier cannot cause."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

_SIGNIFICANT_Z = 1.96


class Trend(NamedTuple):
    slope: float
    level: float
    """The fitted value at the last point."""
    rising: bool


def median(numbers: Sequence[float]) -> float:
    import statistics  # it loads decimal, fractions and random, which the first frame does not need

    return statistics.median(numbers)


def fit_trend(series: Sequence[float]) -> Trend:
    """A Theil-Sen line, called rising only when a Mann-Kendall test says that noise is unlikely."""
    size = len(series)
    if size < 2:
        return Trend(0.0, series[0] if series else 0.0, False)
    slopes = [(series[j] - series[i]) / (j - i) for i, j in combinations(range(size), 2)]
    agreement = sum((slope > 0) - (slope < 0) for slope in slopes)
    spread = math.sqrt(size * (size - 1) * (2 * size + 5) / 18)
    slope = median(slopes)
    level = median([value + slope * (size - 1 - index) for index, value in enumerate(series)])
    return Trend(slope, level, slope > 0 and (agreement - 1) / spread >= _SIGNIFICANT_Z)
