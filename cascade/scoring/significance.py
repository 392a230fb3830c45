"""Confidence intervals and paired tests for any metric, from its per-segment statistics. Both are seeded."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import sub
from typing import Any

import numpy as np

Compute = Callable[[Sequence[float]], float]
Statistics = Sequence[Sequence[float]]

RESAMPLES = 1000
TRIALS = 10_000
FEWEST = 10  # segments; resampling fewer gives an interval that is far too narrow


def interval(compute: Compute, statistics: Statistics) -> tuple[float, float] | None:
    """The central 95% of scores on test sets drawn from this one with replacement (Koehn, 2004)."""
    if len(statistics) < FEWEST:
        return None
    random, (rows, counts) = np.random.default_rng(0), _distinct(statistics)
    draws = _sums(rows, RESAMPLES, lambda size: random.multinomial(len(statistics), counts / len(statistics), size))
    scores = sorted(compute(totals.tolist()) for totals in draws)
    return scores[RESAMPLES // 40], scores[-1 - RESAMPLES // 40]


def p_value(compute: Compute, one: Statistics, other: Statistics) -> float:
    """How often swapping two systems' segments at random parts their scores as widely (Riezler and Maxwell, 2005)."""
    differences = [tuple(map(sub, b, a)) for a, b in zip(one, other, strict=True) if a != b]
    if not differences:
        return 1.0
    random, (rows, counts) = np.random.default_rng(0), _distinct(differences)
    first, second = np.sum(one, axis=0), np.sum(other, axis=0)

    def gap(moved: Any) -> float:
        return abs(compute((first + moved).tolist()) - compute((second - moved).tolist()))

    observed = gap(0) - 1e-9
    swaps = _sums(rows, TRIALS, lambda size: random.binomial(counts, 0.5, (size, len(counts))))
    return (1 + sum(gap(moved) >= observed for moved in swaps)) / (1 + TRIALS)


def _distinct(statistics: Iterable[Sequence[float]]) -> tuple[Any, Any]:
    """Segments with equal statistics are drawn together, which makes a large test set as quick as a small one."""
    counts = Counter(map(tuple, statistics))
    return np.array(list(counts), float), np.array(list(counts.values()))


def _sums(rows: Any, times: int, weights: Callable[[int], Any]) -> Iterator[Any]:
    chunk = max(1, 1_000_000 // len(rows))
    for done in range(0, times, chunk):
        yield from np.einsum("ij,kj->ik", weights(min(chunk, times - done)).astype(float), rows.T.copy())
