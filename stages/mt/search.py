"""Beam search for one sentence, as wide as the model's doubt: most of the time one or two hypotheses are in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from ..asr.graph import Array

MAX_PIECES = 500  # Marian's positions end at 512

_MARGIN = 1.2  # in log-probability: a hypothesis that trails the leader by more is dropped
_HISTORY = 2  # of two hypotheses that end in this many like pieces, the worse is dropped
_DECAY = 0.7


@dataclass(frozen=True)
class Request:
    """How to search."""

    beam: int
    prune: bool = True  # only the best translation matters, so the rest of the beam may stay empty
    unknown: bool = True  # whether the unknown token may be written
    forced: Sequence[str] = ()  # pieces that every translation starts with
    not_first: Sequence[str] = ()  # pieces that may not come straight after those

    def limit(self, source: Sequence[str]) -> int:
        """The length at which a translation is taken to be a loop."""
        return min(MAX_PIECES - len(self.forced), 3 * len(source) + 8)


class Found(NamedTuple):
    pieces: list[str]  # after the forced ones, and with the end of the sentence if that was reached
    score: float


class Beam(NamedTuple):
    score: float
    tokens: tuple[int, ...]
    row: int  # where the model keeps the state of its parent
    behind: int = 0  # steps since it last led


class Beams:
    """At each step, `offer` what may follow each live hypothesis, and then `advance`."""

    def __init__(self, request: Request, limit: int, end: int) -> None:
        self.width, self.prune, self.limit, self.end = request.beam, request.prune, limit, end
        self.live = [Beam(0.0, (), 0)]
        self._finished: list[Beam] = []
        self._offers: list[Beam] = []

    def offer(self, beam: Beam, row: int, log_probabilities: "Array") -> None:
        tokens = (log_probabilities >= log_probabilities.max() - (_MARGIN if self.prune else 12)).nonzero()[0]
        for token in tokens[(-log_probabilities[tokens]).argsort(kind="stable")[: self.width + 1]].tolist():
            self._offers.append(
                Beam(beam.score + log_probabilities.item(token), (*beam.tokens, token), row, beam.behind + 1)
            )

    def advance(self) -> list[Beam]:
        """The hypotheses that go on; none once the search is over."""
        offers, self._offers = sorted(self._offers, reverse=True), []
        offers[0] = offers[0]._replace(behind=0)
        lead = max(beam.score for beam in offers[:1] + self._finished)
        live: dict[tuple[int, ...], Beam] = {}
        for beam in offers:
            if len(live) == self.width:
                break
            if self.prune and lead - beam.score > _MARGIN * _DECAY ** max(0, beam.behind - 1):
                continue
            if beam.tokens[-1] != self.end:
                live.setdefault(beam.tokens[-_HISTORY:] if self.prune else beam.tokens, beam)
            else:
                self._finished.append(beam)
        self.live = list(live.values())
        finished_well = len(self._finished) >= self.width and (offers[0].score < lead or offers[0] in self._finished)
        return [] if finished_well or len(offers[0].tokens) >= self.limit else self.live

    def best(self) -> list[Beam]:
        """Ranked by the mean log-probability of their pieces."""
        beams = self._finished or self.live
        return sorted(beams, key=lambda beam: beam.score / len(beam.tokens), reverse=True)[: self.width]
