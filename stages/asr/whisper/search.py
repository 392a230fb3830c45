"""The search for one clip's text, and the times of what it finds."""

from collections.abc import Sequence

import numpy as np

from ...runtime.beams import Beam, Search
from ...runtime.graph import Array
from .features import FRAME_RATE
from .guards import loop_start
from .network import Decoding, Request
from .timing import token_frames

_MARGIN, _PATIENCE = 2.0, 4  # a wider search is slower and no more accurate


class TextSearch:
    """At each step, `offer` what may follow each live hypothesis, and then `advance`."""

    start = Beam()

    def __init__(self, request: Request, width: int, nbest: int, end: int) -> None:
        self._request, self._width, self._nbest, self._end = request, width, nbest, end
        # The search is not told of the end: one that stops early scores well, and must not push out those that go on.
        self._search = Search(width, -1, _narrow if nbest == 1 else _wide)
        self._live, self._finished = list[Beam](), list[Beam]()
        self._attention: dict[tuple[int, int], Array] = {}  # by step and row

    def offer(self, beam: Beam, row: int, log_probabilities: Array, attention: Array) -> None:
        self._attention[len(beam.tokens), row] = attention
        self._search.offer(beam, row, log_probabilities)

    def advance(self) -> list[Beam]:
        """The hypotheses that go on; none if they cannot win, or if their leader loops or grows too long."""
        grown = self._search.advance()
        self._live = [beam for beam in grown if beam.tokens[-1] != self._end]
        self._finished += [beam for beam in grown if beam.tokens[-1] == self._end]
        self._finished.sort(key=_mean, reverse=True)
        bar = _mean(self._finished[self._nbest - 1]) if len(self._finished) >= self._width else -np.inf
        over = all(_mean(beam) < bar for beam in self._live) or _hopeless(self._live[0].tokens, self._request.limit)
        return [] if over else self._live

    def decodings(self, no_speech: float) -> list[Decoding]:
        """The best hypotheses. If none has ended, they come without their end."""
        return [self._timed(beam, no_speech) for beam in (self._finished or self._live)[: self._nbest]]

    def _timed(self, beam: Beam, no_speech: float) -> Decoding:
        frames, prefix = self._request.encoded.frames, self._request.prefix
        audible = max(1, int(np.searchsorted(frames, self._request.clip.seconds * FRAME_RATE)))
        # The first step's attention covers the prefix.
        rows = [self._attention[step][:, -len(prefix) - 1 :, :audible] for step in enumerate(beam.rows)]
        times = (frames[token_frames(np.concatenate(rows, axis=1))] / FRAME_RATE).tolist()
        probabilities = [1.0] * len(prefix) + np.exp(beam.log_probabilities).tolist()
        finished = beam.tokens[-1] == self._end
        return Decoding([*prefix, *beam.tokens[:-1]], beam.score, finished, no_speech, probabilities, times)


def _narrow(behind: int) -> float:
    return _MARGIN if behind <= _PATIENCE else -1


def _wide(behind: int) -> float:
    return 30.0  # alternatives that are asked for must be kept, however unlikely


def _mean(beam: Beam) -> float:
    return beam.score / len(beam.tokens)


def _hopeless(tokens: Sequence[int], limit: int) -> bool:
    return len(tokens) >= limit or (len(tokens) % 8 == 0 and loop_start(tokens) is not None)
