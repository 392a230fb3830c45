"""Beam search that is only as wide as the model's doubt: most of the time one or two hypotheses are in it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from .graph import Array


class Beam(NamedTuple):
    score: float = 0.0
    tokens: tuple[int, ...] = ()
    log_probabilities: tuple[float, ...] = ()
    rows: tuple[int, ...] = ()  # at each step, where the model kept the state that this grew from
    behind: int = 0  # steps since it last led


class Search:
    """One sequence's search. At each step, `offer` what may follow each live hypothesis, and then `advance`.

    `margin` gives how far a hypothesis may trail the leader, in log-probability, when it has trailed for so many
    steps. Of two that end in the same `history` tokens the worse is dropped, unless that is 0.
    """

    def __init__(self, width: int, end: int, margin: Callable[[int], float], history: int = 0) -> None:
        self.width, self.end, self.margin, self.history = width, end, margin, history
        self.live = [Beam()]
        self._finished: list[Beam] = []
        self._offers: list[Beam] = []

    def offer(self, beam: Beam, row: int, log_probabilities: "Array") -> None:
        near = (log_probabilities >= log_probabilities.max() - self.margin(1)).nonzero()[0]
        if len(near) > self.width + 1:
            near = near[(-log_probabilities[near]).argpartition(self.width)[: self.width + 1]]
        for token, gain in zip(near.tolist(), log_probabilities[near].tolist(), strict=True):
            grown = (*beam.tokens, token), (*beam.log_probabilities, gain), (*beam.rows, row)
            self._offers.append(Beam(beam.score + gain, *grown, beam.behind + 1))

    def advance(self) -> list[Beam]:
        """The hypotheses that go on, best first; none once the search is over."""
        offers, self._offers = sorted(self._offers, reverse=True), []
        offers[0] = offers[0]._replace(behind=0)
        lead = max(beam.score for beam in offers[:1] + self._finished)
        live: dict[tuple[int, ...], Beam] = {}
        for beam in offers:
            if len(live) < self.width and lead - beam.score <= self.margin(max(1, beam.behind)):
                if beam.tokens[-1] == self.end:
                    self._finished.append(beam)
                else:
                    live.setdefault(beam.tokens[-self.history :], beam)
        self.live = list(live.values())
        # However many poor hypotheses have ended, the search waits for the best.
        done = len(self._finished) >= self.width and all(beam.score < max(self._finished).score for beam in self.live)
        return [] if done else self.live

    def best(self) -> list[Beam]:
        """Finished hypotheses by the mean log-probability of their tokens; the live ones if none has finished."""
        beams = self._finished or self.live
        return sorted(beams, key=lambda beam: beam.score / len(beam.tokens), reverse=True)[: self.width]
