"""Doing no harm: which changes to accept, and which text to leave alone."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple, Self

from msgspec import Struct

from cascade.scoring.align import errors

from .edits import Words, apply
from .passages import Example, Proposal

_THRESHOLDS = 24
_CREDIBLE = 1.64  # standard errors: a one-sided test at 5%


class Trial(NamedTuple):
    """A method's result on held-out examples."""

    before: int  # word errors
    after: int
    threshold: float | None = None  # the least confidence to accept; None if no gain could be told from chance


def fit_threshold(examples: Sequence[Example], proposals: Sequence[Sequence[Proposal]]) -> Trial:
    """The threshold whose gain, less a margin for chance, is greatest."""
    before = [errors(example.target, example.passage.words) for example in examples]
    # For each example, its gain as ever less confident changes are let in.
    curves = []
    for example, proposed, wrong in zip(examples, proposals, before, strict=True):
        ranked, target = sorted(proposed, reverse=True), example.target
        made = (apply(example.passage.words, (p.change for p in ranked[: n + 1])) for n in range(len(ranked)))
        curves.append([(p.confidence, wrong - errors(target, words)) for p, words in zip(ranked, made, strict=True)])
    levels = sorted({proposal.confidence for proposed in proposals for proposal in proposed})
    best, assured = Trial(sum(before), sum(before)), 0.0
    for n in range(0, len(levels), math.ceil(len(levels) / _THRESHOLDS) or 1):
        gains = [next((gain for level, gain in reversed(curve) if level >= levels[n]), 0) for curve in curves]
        margin = sum(gains) - _CREDIBLE * math.sqrt(sum(gain * gain for gain in gains))
        if margin > assured:
            threshold = (levels[n] + levels[n - 1]) / 2 if n else min(0.0, levels[0])
            best, assured = Trial(sum(before), sum(before) - sum(gains), threshold), margin
    return best


class Domain(Struct):
    """The words and word pairs of the training text, and how familiar held-out text of its kind looks."""

    known: set[str]
    usual: float = 0.0
    tolerance: float = 0.0

    @classmethod
    def learn(cls, training: Iterable[Example], development: Sequence[Example]) -> Self:
        domain = cls(set())
        for example in training:
            for words in (example.passage.words, example.target):
                domain.known.update(words, map(" ".join, pairwise(("", *words))))
        held = [example.passage.words for example in development]
        domain.usual = sum(map(domain._familiarity, held)) / sum(map(len, held))
        # Held-out text sets the tolerance, but it may be too little, or too uniform, to show the spread.
        domain.tolerance = max(1.0, sorted(map(domain._strangeness, held))[int(0.99 * (len(held) - 1))])
        return domain

    def includes(self, words: Words) -> bool:
        return self._strangeness(words) <= self.tolerance

    def _familiarity(self, words: Words) -> float:
        """Half a point for each known word, and half for each known pair."""
        return (
            sum((word in self.known) + (f"{before} {word}" in self.known) for before, word in pairwise(("", *words)))
            / 2
        )

    def _strangeness(self, words: Words) -> float:
        """The shortfall in familiarity, scaled so that chance spreads it alike at any length."""
        return (self.usual * len(words) - self._familiarity(words)) / math.sqrt(len(words))
