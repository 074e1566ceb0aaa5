"""Weighing a sentence by its signs."""

from collections.abc import Iterable
from itertools import repeat
from math import exp

UNSAID = 0.001
"""The odds of a sentence that is kept only for what leans on it."""

Weights = dict[str, int]
"""What each sign adds to the logarithm of the odds, in hundredths, so that sums are exact in any order."""


def odds(weights: Weights, signs: Iterable[str]) -> float:
    """That a successor needs the sentence."""
    return exp(sum(map(weights.get, signs, repeat(0))) / 100)


def odds_by_degree(weights: Weights, signs: dict[str, float]) -> float:
    return exp(sum([weights.get(sign, 0) * degree for sign, degree in signs.items()]) / 100)
