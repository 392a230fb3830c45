"""What the recogniser asks of a Whisper model, whichever library runs it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from cascade.audio import RATE, Samples

from ...audio.detector import Span
from ...runtime.graph import Array


@dataclass(frozen=True)
class Clip:
    """Up to 30 seconds of sound."""

    samples: Samples
    speech: Sequence[Span]  # in seconds from the first sample
    language: str | None = None
    usual_language: Callable[[], str | None] = lambda: None  # of its recording; costly, so asked only in doubt
    offset: float = 0.0  # of the first sample, in its recording

    @property
    def seconds(self) -> float:
        return len(self.samples) / RATE

    def spoken(self, start: float = 0.0, end: float = float("inf")) -> float:
        """The seconds of speech between two times."""
        return sum(max(0.0, min(end, last) - max(start, first)) for first, last in self.speech)

    def cut(self, times: Sequence[float]) -> list["Clip"]:
        """The parts between these times that have speech."""
        parts = []
        for start, end in zip([0.0, *times], [*times, self.seconds], strict=True):
            overlaps = [(max(first, start) - start, min(last, end) - start) for first, last in self.speech]
            if speech := [(first, last) for first, last in overlaps if last > first]:
                samples = self.samples[round(start * RATE) : round(end * RATE)]
                parts.append(Clip(samples, speech, self.language, self.usual_language, self.offset + start))
        return parts


@dataclass(frozen=True)
class Request:
    clip: Clip
    encoded: Any
    opening: Sequence[int]
    prefix: Sequence[int] = ()  # text that the result must begin with

    @property
    def limit(self) -> int:
        """More tokens than anyone could say in the time, in any script, within the decoder's 448 places."""
        return max(1, min(20 + round(25 * self.clip.seconds), 440 - len(self.opening) - len(self.prefix)))


@dataclass(frozen=True)
class Decoding:
    tokens: Sequence[int]  # with the prefix and without the end
    score: float  # the sum of their log-probabilities and the end's
    finished: bool
    no_speech: float
    probabilities: Sequence[float]
    times: Sequence[float]  # at which each token starts, and the last one ends


class Network(Protocol):
    def batch_size(self) -> int:
        """How many clips it is best given at a time."""

    def encode(self, clips: Sequence[Clip], thorough: bool = False) -> list[Any]:
        """The encoder's output for each clip; if `thorough`, with no short cuts."""

    def languages(self, encoded: Any, spans: Sequence[Span]) -> Array:
        """For the whole clip and then each of these spans, the probability of each of the vocabulary's languages."""

    def decode(self, requests: Sequence[Request]) -> list[list[Decoding]]:
        """The hypotheses for each request, best first."""
