"""Word times from the decoder's attention."""

from collections.abc import Sequence

import numpy as np

from ...audio.detector import Span
from ...runtime.graph import Array

_SHORTEST = 0.02
_SNAP = 0.5  # the first word after a pause starts with its speech, if it comes this near
_EARLY = 0.1  # attention moves on to a word before the word begins


def token_frames(attention: Array) -> list[int]:
    """The frame at which each token starts, from the attention (heads, tokens, frames) that predicted it.

    This is Whisper's own method: the path through tokens and frames that gathers the most standardised attention.
    """
    weights = attention / (attention.sum(axis=2, keepdims=True) + 1e-20)
    weights -= weights.mean(axis=1, keepdims=True)
    weights /= np.sqrt(np.square(weights).mean(axis=1, keepdims=True)) + 1e-20
    padded = np.pad(weights.mean(axis=0), ((0, 0), (3, 3)), mode="edge")
    medians = np.sort(np.lib.stride_tricks.sliding_window_view(padded, 7, axis=1))[..., 3]
    return best_path(medians.astype(np.float64))


def best_path(gains: Array) -> list[int]:
    """Dynamic time warping, a row at a time: the column at which the path of most gain enters each row."""
    # entries[token, frame]: the best total for entering the token at that frame, less its own gains before there.
    sums = gains.cumsum(axis=1)
    entries, above = np.empty_like(gains), np.full(gains.shape[1], -np.inf)
    above[0] = 0
    for token in range(len(gains)):
        entries[token] = above - (sums[token] - gains[token])
        totals = sums[token] + np.maximum.accumulate(entries[token])
        above = np.maximum(totals, np.concatenate([[-np.inf], totals[:-1]]))
    starts, frame = [], gains.shape[1] - 1
    for token in reversed(range(len(gains))):
        frame = int(entries[token, : frame + 1].argmax())
        starts.append(frame)
    return starts[::-1]


def fit_to_speech(spans: Sequence[Span], speech: Sequence[Span], seconds: float) -> list[Span]:
    """Take the pauses out of words' spans, which attention makes abut, and leave each a length and all in order."""
    fitted: list[Span] = []
    for start, end in spans:
        start, end = start + _EARLY, end + _EARLY
        first, last = max(speech, key=lambda span: min(span[1], end) - max(span[0], start), default=(start, end))
        if min(last, end) > max(first, start):
            start, end = max(first, start), min(last, end)
        elif 0 <= first - end < _SNAP:  # early, in the pause before its speech
            start = end = first
        if 0 < start - first < _SNAP and (not fitted or fitted[-1][1] <= first):
            start = first
        start = max(start, fitted[-1][1] if fitted else 0.0)
        fitted.append((start, max(end, start + _SHORTEST)))
    for n in reversed(range(len(fitted))):
        end = min(fitted[n][1], seconds)
        fitted[n] = (seconds := max(0.0, min(fitted[n][0], end - _SHORTEST)), end)
    return fitted
