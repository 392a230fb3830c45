"""Tells when Whisper has looped, invented text or passed over speech, and where to cut a clip to try again."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from cascade.audio import RATE

from .network import Clip, Decoding

_LOOP = 24  # tokens of repetition; "no, no, no" is far fewer
_RUSH = (10, 0.3)  # nobody says this many tokens in this many seconds


def loop_start(tokens: Sequence[int]) -> int | None:
    """If the tokens end in one run said three times or more, where its repeats begin."""
    for period in range(1, len(tokens) // 3 + 1):
        start = len(tokens)
        while start > period and tokens[start - 1] == tokens[start - 1 - period]:
            start -= 1
        if len(tokens) - start >= max(_LOOP, 2 * period):
            return start
    return None


def runaway_start(decoding: Decoding) -> int | None:
    """Where the text leaves the sound behind: it loops, or more is written than there is time for."""
    if (start := loop_start(decoding.tokens)) is not None:
        return start
    count, seconds = _RUSH
    spans = zip(decoding.times, decoding.times[count:], strict=False)
    rush = next((n for n, (first, last) in enumerate(spans) if last - first < seconds), None)
    return len(decoding.tokens) if rush is None and not decoding.finished else rush


def without_loop(decoding: Decoding, keep: int = 0) -> Decoding:
    """The last resort: a decoding cut off where its repeats begin, though not within the first `keep` tokens."""
    if (start := loop_start(decoding.tokens)) is None:
        return decoding
    return replace(decoding, tokens=decoding.tokens[: max(start, keep)])


def is_invented(decoding: Decoding) -> bool:
    """Whisper's own test: it doubts both that there is speech and what it wrote."""
    return decoding.no_speech > 0.6 and decoding.score < -(len(decoding.tokens) + 1)


def cuts_around_gap(clip: Clip, decoding: Decoding, longest: float) -> list[float]:
    """Where to cut so that speech that got no words begins a clip. Nowhere, if none lasts over `longest` seconds."""
    start, end = max(pairwise([0.0, *decoding.times, clip.seconds]), key=lambda span: clip.spoken(*span))
    if clip.spoken(start, end) <= longest:
        return []
    pauses = [time for time, _ in _pauses(clip)]
    nearest = {min(pauses, key=lambda time: abs(time - edge)) for edge in (start, end) if pauses}
    near = sorted(time for time in nearest if start - 1.5 < time < end + 1.5)
    between_words = [edge for edge in (start, end) if min(clip.spoken(end=edge), clip.spoken(edge)) > 0.3]
    return near or cut_in_two(clip) or between_words


def cut_in_two(clip: Clip) -> list[float]:
    """A long pause near the middle; in long speech that has none, the quietest moment there."""
    if pauses := _pauses(clip):
        return [max(pauses, key=lambda pause: pause[1] * min(pause[0], clip.seconds - pause[0]))[0]]
    if clip.seconds < 8:
        return []
    step, third = RATE // 10, int(clip.seconds * 10 / 3)
    loudness = np.square(clip.samples[third * step : 2 * third * step]).reshape(-1, step).sum(axis=1)
    return [(third + int(loudness.argmin()) + 0.5) / 10]


def levelled(clip: Clip) -> Clip:
    """The clip with quiet speech turned up, since Whisper takes it for background beside a louder voice."""
    edges = [0.0, *(time for time, _ in _pauses(clip)), clip.seconds]
    spoken = [clip.samples[round(start * RATE) : round(end * RATE) + 1] for start, end in clip.speech]
    levels = [float(np.sqrt(np.square(part).sum() / max(1, len(part)))) for part in spoken]
    samples, target = clip.samples.copy(), max([0.02, *levels])
    for (start, end), part, level in zip(pairwise(edges), spoken, levels, strict=False):
        if len(part) > RATE / 2 and 0 < level < target / 5:
            samples[round(start * RATE) : round(end * RATE)] *= target / 2 / level
    return replace(clip, samples=samples)


def _pauses(clip: Clip) -> list[tuple[float, float]]:
    """The middle and the length of each pause."""
    return [((end + start) / 2, start - end) for (_, end), (start, _) in pairwise(clip.speech)]
