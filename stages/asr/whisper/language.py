"""Tells the language of a recording, of a clip, and of each turn where it changes within a clip."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from cascade.audio import Recording

from ...audio.detector import Span, find_speech
from ...runtime.graph import Array
from .network import Clip, Network

_SAMPLES, _SAMPLE_SECONDS = 5, 20.0
_TURN = 1.5  # seconds of speech; on less, the language is mostly a guess
_WORD = 1.0  # seconds
_TURN_PAUSE = 0.15
_SURE_OF_TURN = 0.6


class LanguageDetector:
    def __init__(self, network: Network, languages: Sequence[str]) -> None:
        self._network, self._languages = network, list(languages)

    def of_recording(self, path: str) -> str | None:
        """The language of most of the speech in stretches taken from all over a recording."""
        clips = []
        with Recording(path) as recording:
            count = min(_SAMPLES, math.ceil((seconds := recording.duration) / _SAMPLE_SECONDS))
            for n in range(count):
                start = max(0.0, (n + 0.5) * seconds / count - _SAMPLE_SECONDS / 2)
                blocks = list(recording.stream(start, start + _SAMPLE_SECONDS))
                if speech := find_speech(blocks, 0.5, 30)[0]:
                    clips.append(Clip(np.concatenate(blocks), speech))
        encoded = zip(clips, self._network.encode(clips), strict=True)
        votes = [clip.spoken() * self._network.languages(states, [])[0] for clip, states in encoded]
        return self._languages[np.sum(votes, axis=0).argmax()] if clips else None

    def split(self, clip: Clip, encoded: Any, by_turn: bool = True) -> list[Clip]:
        """The clip with its language; or, where that seems to change, its parts, each to be judged by itself."""
        if not self._languages:
            return [replace(clip, language="en")]
        turns = _turns(clip) if by_turn else []
        whole, *each = self._network.languages(encoded, turns if len(turns) > 1 else [])
        language = self._choose(clip, whole)
        heard = [self._languages[turn.argmax()] if turn.max() > _SURE_OF_TURN else language for turn in each]
        cuts = [(turns[n][1] + turns[n + 1][0]) / 2 for n, (one, next) in enumerate(pairwise(heard)) if one != next]
        if not cuts:
            return [replace(clip, language=language)]
        return replace(clip, usual_language=lambda: language).cut(cuts)

    def _choose(self, clip: Clip, probabilities: Array) -> str:
        """The recording's usual language, unless the odds are far against it. Short speech needs longer odds."""
        odds = 30 if clip.spoken() > 2 * _TURN else 1000 if clip.spoken() > _WORD else 30_000
        second, first = map(int, np.argsort(probabilities)[-2:])
        if probabilities[first] < odds * probabilities[second]:
            usual = clip.usual_language()
            if usual and probabilities[first] < odds * probabilities[self._languages.index(usual)]:
                return usual
        return self._languages[first]


def _turns(clip: Clip) -> list[Span]:
    """The speech, with each stretch that is too short to judge joined to its nearer neighbour."""
    turns = list(clip.speech)
    while joinable := [
        (later[0] - earlier[1], n)
        for n, (earlier, later) in enumerate(pairwise(turns))
        if later[0] - earlier[1] < _TURN_PAUSE or min(clip.spoken(*earlier), clip.spoken(*later)) < _TURN
    ]:
        n = min(joinable)[1]
        turns[n : n + 2] = [(turns[n][0], turns[n + 1][1])]
    return turns
