# SPDX-License-Identifier: GPL-2.0-or-later
"""What several schedules say about a count."""

import math
import statistics
from fractions import Fraction
from typing import Sequence

# For 1 to 10 degrees of freedom: Student's t that chance exceeds once in 1000.
CRITICAL_T = (318.3, 22.33, 10.21, 7.173, 5.893, 5.208, 4.785, 4.501, 4.297,
              4.144)


def mean(counts: Sequence[int]) -> int:
    return round(Fraction(sum(counts), len(counts)))


def deviation(counts: Sequence[int]) -> str:
    """The standard deviation, as a percentage of the mean."""
    if len(counts) < 2:
        return ''
    return f'{100 * statistics.stdev(counts) / max(mean(counts), 1):.3f}%'


def noise(base: Sequence[int], new: Sequence[int]) -> int:
    """The most by which the schedules alone would move the mean."""
    freedom = len(base) + len(new) - 2
    if not freedom:
        return 0
    variance = sum(len(counts) * statistics.pvariance(counts)
                   for counts in (base, new)) / freedom
    # Beyond the table, this is within 1% of t.
    t = (CRITICAL_T[freedom - 1] if freedom <= len(CRITICAL_T) else
         3.09 + 8.2 / (freedom - 2.2))
    return math.ceil(t * math.sqrt(variance * (1 / len(base) + 1 / len(new))))
