"""Finds speech with the Silero detector, and groups it into windows that a recogniser can take."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from cascade.audio import RATE, Samples

from .silero import CONTEXT, FRAME, session

Span = tuple[float, float]

_STEP = FRAME / RATE
_BLOCK = 128 * FRAME
_SHORTEST_PAUSE = 0.12
_SHORTEST_SPEECH = 0.09
_EDGE = 0.03  # the detector fires a little late and lets go a little early
_MARGIN = 0.3  # of a pause, kept at each end of a window


class Detector:
    """Takes successive blocks of samples, each a multiple of FRAME, and gives each frame's probability of speech."""

    def __init__(self) -> None:
        self._state = dict.fromkeys("hc", np.zeros((1, 1, 128), np.float32))
        self._context = np.zeros(CONTEXT, np.float32)

    def __call__(self, samples: Samples) -> Samples:
        if not len(samples):
            return np.empty(0, np.float32)
        joined = np.concatenate([self._context, samples], dtype=np.float32)
        self._context = joined[-CONTEXT:]
        frames = np.lib.stride_tricks.sliding_window_view(joined, CONTEXT + FRAME)[::FRAME]
        probabilities, self._state["h"], self._state["c"] = session().run(None, {"input": frames.copy(), **self._state})
        return np.ravel(probabilities)


def find_speech(blocks: Iterable[Samples], threshold: float, longest: float) -> tuple[list[Span], float]:
    """The spans of speech, none over `longest`, and the length of the audio."""
    detector, found, length = Detector(), [np.empty(0, np.float32)], 0
    for block in _reblock(blocks):
        length += len(block)
        gain = np.clip(0.5 / (np.abs(block).max() + 1e-9), 1, 30)  # the detector misses speech recorded very low
        found.append(detector(np.pad(block * gain, (0, -len(block) % FRAME))))
    probabilities, seconds = np.concatenate(found), length / RATE
    limit = max(2, int((longest - 2 * _MARGIN - 2 * _EDGE) / _STEP))
    runs = [piece for run in _runs(probabilities, threshold) for piece in _cut(run, probabilities, limit)]
    return [(max(0.0, start * _STEP - _EDGE), min(seconds, end * _STEP + _EDGE)) for start, end in runs], seconds


def windows(speech: Sequence[Span], seconds: float, longest: float, pause: float) -> Iterator[tuple[Span, list[Span]]]:
    """Each window and the speech in it. A window ends at any long pause, or else at the longest in its later half."""
    pauses = [later[0] - earlier[1] for earlier, later in pairwise(speech)] + [float("inf")]
    starts = [max(start - _MARGIN, 0.0) for start, _ in speech]
    ends = [min(end + _MARGIN, seconds) for _, end in speech]
    for n in range(len(speech) - 1):
        if ends[n] > starts[n + 1]:
            ends[n] = starts[n + 1] = speech[n][1] + pauses[n] / 2
    first = 0
    while first < len(speech):
        last = first
        while pauses[last] < pause and ends[last + 1] - starts[first] <= longest:
            last += 1
        if pauses[last] < pause:
            late = [n for n in range(first, last) if ends[n] - starts[first] >= longest / 2]
            last = max([last, *reversed(late)], key=pauses.__getitem__)
        yield (starts[first], ends[last]), list(speech[first : last + 1])
        first = last + 1


def _runs(probabilities: Samples, threshold: float) -> list[tuple[int, int]]:
    """Stretches of frames that reach the threshold somewhere and stay above half of it."""
    edges = np.flatnonzero(np.diff(probabilities > threshold / 2, prepend=False, append=False)).tolist()
    runs: list[tuple[int, int]] = []
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        if probabilities[start:end].max() >= threshold:
            runs.append((runs.pop()[0] if runs and (start - runs[-1][1]) * _STEP < _SHORTEST_PAUSE else start, end))
    return [(start, end) for start, end in runs if (end - start) * _STEP >= _SHORTEST_SPEECH]


def _cut(run: tuple[int, int], probabilities: Samples, limit: int) -> Iterator[tuple[int, int]]:
    """Cut speech that has no pause where it is least like speech."""
    start, end = run
    while end - start > limit:
        earliest = start + limit // 2
        cut = earliest + int(probabilities[earliest : min(start + limit, end - limit // 4)].argmin())
        yield start, cut - 1
        start = cut + 1
    yield start, end


def _reblock(blocks: Iterable[Samples]) -> Iterator[Samples]:
    waiting = np.empty(0, np.float32)
    for block in blocks:
        waiting = np.concatenate([waiting, block])
        while len(waiting) >= _BLOCK:
            yield waiting[:_BLOCK]
            waiting = waiting[_BLOCK:]
    if len(waiting):
        yield waiting
