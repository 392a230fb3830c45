"""Word voting in the manner of ROVER (Fiscus 1997): transcripts are aligned into slots, and each slot is a vote."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

from cascade import Word


class Token(NamedTuple):
    key: str  # what is compared
    word: Word
    hyphenated: bool = False  # it is joined to the next one


Slot = list[Token | None]  # what each system has there

_ANCHOR = 2  # words in a row that must match for the alignment to be fixed there
_MOST_CELLS = 10_000
_NEARBY = 4  # slots on either side
_GAP = 0.75  # the cost of leaving a word unpaired, against 1 for pairing it with a wholly different one


def align(systems: Sequence[Sequence[Token]]) -> list[Slot]:
    """Add one system after another, the most typical first."""
    keys = [[token.key for token in tokens] for tokens in systems]
    distances = [sum(Levenshtein.distance(own, other) for other in keys) for own in keys]
    slots: list[Slot] = []
    for system in sorted(range(len(systems)), key=distances.__getitem__):
        merged = []
        for slot, token in _pairs(slots, systems[system]):
            merged.append(slot or [None] * len(systems))
            merged[-1][system] = token
        slots = merged
    return slots


def reliabilities(slots: Sequence[Slot], systems: int) -> list[float]:
    """A weight for each system, from how often it agrees with the weighted vote: no reference is needed."""
    weights, ballots = [1.0] * systems, Counter(map(_ballot, slots))
    for _ in range(3):
        misses = [0.0] * systems
        for keys, count in ballots.items():
            tally = _tally(keys, weights)
            for system, key in enumerate(keys):
                misses[system] += count * (1 - (tally[key] - weights[system]) / (sum(weights) - weights[system]))
        weights = [-math.log((missed + 1) / (len(slots) + 2)) for missed in misses]
    return weights


def vote(slots: Sequence[Slot], weights: Sequence[float], trust: float, silence: float) -> list[tuple[str, float]]:
    """Each slot's winning key, which is empty for no word, and its share of the votes.

    `trust` is how far a word's confidence scales its vote, and `silence` scales a vote for no word. Errors come in
    runs, so after a first count a system loses up to half its weight where it was outvoted close by.
    """

    def strength(token: Token | None) -> float:
        if token is None:
            return silence
        sure = token.word.confidence
        return 1.0 if sure is None else 1 - trust * (1 - min(1, max(0, sure)))

    def count(n: int, weights: Sequence[float]) -> tuple[str, float]:
        tally = _tally(ballots[n], [weight * strength(token) for token, weight in zip(slots[n], weights, strict=True)])
        winner = max(tally, key=tally.__getitem__)
        return winner, tally[winner] / (sum(tally.values()) or 1.0)

    def nearby(n: int, system: int) -> float:
        around = [m for m in range(max(0, n - _NEARBY), min(len(slots), n + _NEARBY + 1)) if m != n]
        return 1 - sum(ballots[m][system] != first[m][0] for m in around) / (4 * _NEARBY)

    ballots = list(map(_ballot, slots))
    first = [count(n, weights) for n in range(len(slots))]
    winners = first.copy()
    for n, (_, share) in enumerate(first):
        if share <= 2 / 3:
            winners[n] = count(n, [weight * nearby(n, system) for system, weight in enumerate(weights)])
    return winners


def rank_sentences(systems: Sequence[Sequence[Token]], weights: Sequence[float], preferred: Sequence[int]) -> list[int]:
    """One system for each distinct sentence, by their number of votes and then their weight."""
    voters: dict[tuple[str, ...], list[int]] = {}
    for system in preferred:
        voters.setdefault(tuple(token.key for token in systems[system]), []).append(system)
    ranked = sorted(voters.values(), key=lambda group: (-len(group), -sum(weights[system] for system in group)))
    return [group[0] for group in ranked]


def _ballot(slot: Slot) -> tuple[str, ...]:
    return tuple(token.key if token else "" for token in slot)


def _tally(keys: Sequence[str], weights: Sequence[float]) -> dict[str, float]:
    tally = dict.fromkeys(keys, 0.0)
    for key, weight in zip(keys, weights, strict=True):
        tally[key] += weight
    return tally


def _pairs(slots: Sequence[Slot], tokens: Sequence[Token]) -> Iterator[tuple[Slot | None, Token | None]]:
    """A fast alignment of the words alone finds the stretches that match. The rest is aligned with more care."""
    leading = [max(keys := [token.key for token in slot if token], key=keys.count) for slot in slots]
    done = taken = 0
    for same in Levenshtein.opcodes(leading, [token.key for token in tokens]).as_matching_blocks():
        crowded = (same.a - done) * (same.b - taken) > _MOST_CELLS
        if same.size > _ANCHOR or not same.size or crowded:
            edge = same.size > _ANCHOR  # the words at either end might do better in a neighbouring slot
            yield from _closely(slots[done : same.a + edge], tokens[taken : same.b + edge])
            done, taken = same.a + same.size - edge, same.b + same.size - edge
            yield from zip(slots[same.a + edge : done], tokens[same.b + edge : taken], strict=True)


def _closely(slots: Sequence[Slot], tokens: Sequence[Token]) -> list[tuple[Slot | None, Token | None]]:
    if len(slots) * len(tokens) > 4 * _MOST_CELLS:  # they have no word in common, so any alignment will do
        return list(zip_longest(slots, tokens))
    members = [[token for token in slot if token] for slot in slots]
    most = max(map(len, members), default=1)
    skips = [_GAP * len(present) / most for present in members]
    costs = [[_GAP * n for n in range(len(tokens) + 1)]]
    for present, skip in zip(members, skips, strict=True):
        above, row = costs[-1], [costs[-1][0] + skip]
        for n, token in enumerate(tokens):
            row.append(min(above[n] + _cost(present, token), above[n + 1] + skip, row[n] + _GAP))
        costs.append(row)
    pairs: list[tuple[Slot | None, Token | None]] = []
    m, n = len(slots), len(tokens)
    while m or n:
        if m and n and costs[m][n] == costs[m - 1][n - 1] + _cost(members[m - 1], tokens[n - 1]):
            m, n = m - 1, n - 1
            pairs.append((slots[m], tokens[n]))
        elif m and (not n or costs[m][n] == costs[m - 1][n] + skips[m - 1]):
            m -= 1
            pairs.append((slots[m], None))
        else:
            n -= 1
            pairs.append((None, tokens[n]))
    return pairs[::-1]


def _cost(present: Sequence[Token], token: Token) -> float:
    """Of putting a word in a slot: by its likeness to the words there, and more if it was said at another time."""
    cost = min(_unlikeness(other.key, token.key) for other in present)
    start, end = token.word.start, token.word.end
    if start is not None and end is not None:
        spans = [(other.word.start, other.word.end) for other in present]
        cost += min(
            (min(0.5, max(0, a - end, start - b)) for a, b in spans if a is not None and b is not None), default=0
        )
    return cost


@lru_cache(1 << 16)
def _unlikeness(one: str, other: str) -> float:
    return 0.0 if one == other else 0.6 + 0.4 * Indel.normalized_distance(one, other)
