"""What a recogniser is: a back end that turns a clip into hypotheses. Register one under `cascade.recognisers`.

The stage `recognise` does the rest: it reads and levels the sound, tries again where speech got no words, mends the
seams between windows, spells the glossary's terms, and places the result in its recording.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

from cascade.interface.context import Context
from cascade.interface.roles import Backend
from cascade.records import Form, Hypothesis, Lattice

if TYPE_CHECKING:
    from cascade.audio import Samples

Span = tuple[float, float]

_RATE = 16_000  # as in cascade.audio, which is too slow to import while planning


@dataclass(frozen=True, eq=False)
class Clip:
    """Up to 30 seconds of sound with speech in it."""

    samples: "Samples"  # mono, at 16 kHz
    speech: Sequence[Span] = ()  # in seconds from the first sample
    language: str | None = None
    offset: float = 0.0  # of the first sample, in its recording
    terms: Sequence[str] = ()  # names that may be said, for a back end with the ability "terms"
    thorough: bool = False  # take no short cuts: a first try failed, or the plain search is wanted

    @property
    def seconds(self) -> float:
        return len(self.samples) / _RATE

    def spoken(self, start: float = 0.0, end: float = float("inf")) -> float:
        """The seconds of speech between two times."""
        return sum(max(0.0, min(end, last) - max(start, first)) for first, last in self.speech)

    def part(self, start: float, end: float) -> "Clip":
        """The clip between two times."""
        overlaps = [(max(first, start) - start, min(last, end) - start) for first, last in self.speech]
        speech = [(first, last) for first, last in overlaps if last > first]
        samples = self.samples[round(start * _RATE) : round(end * _RATE)]
        return replace(self, samples=samples, speech=speech, offset=self.offset + start)

    def cut(self, times: Sequence[float]) -> list["Clip"]:
        """The parts between these times that have speech."""
        parts = map(self.part, [0.0, *times], [*times, self.seconds])
        return [part for part in parts if part.speech]


@dataclass(frozen=True)
class Recognition:
    """What a recogniser made of a clip. Times, where it has them, are seconds from the clip's first sample."""

    hypotheses: Sequence[Hypothesis] = ()  # best first; none if nothing was said
    lattice: Lattice | None = None  # as well, if asked for; its id and place do not matter
    runaway: bool = False  # the text left the sound behind, so the clip should be tried in parts
    speechless: bool = False  # the model holds that the sound is not speech, so its parts are not worth a try


class Recogniser(Backend):
    """Override `accepts`, `load` and `recognise`.

    Annotated attributes are options. Each takes the value of the stage's option of the same name, such as `beam`,
    `nbest`, `lattice` or `device`.
    """

    form: ClassVar[Form] = Form()  # how it writes
    spells_numbers: ClassVar[bool] = False  # now and then, despite its `form`; in English they are put into digits
    extras: ClassVar[tuple[str, ...]] = ()  # of Cascade's, that it needs
    concurrent: ClassVar[bool] = False  # whether several threads may call it at once

    @cached_property
    def context(self) -> Context:
        """Set by the stage, before `load`."""
        return Context()

    def serves(self, language: str) -> bool:
        """Whether it recognises a language. Asked while planning, before `load`."""
        return self.written_language() in (None, language)

    def written_language(self) -> str | None:
        """The language of all that it writes, if it knows only one or translates. Asked while planning too."""
        return None

    def recognise(self, clip: Clip) -> Recognition:
        raise NotImplementedError

    def recognise_batch(self, clips: Sequence[Clip]) -> list[Recognition]:
        """Override this instead to take `batch_size` clips together."""
        return self.context.map(self.recognise, clips) if self.concurrent else list(map(self.recognise, clips))

    def batch_size(self) -> int:
        return 4 * self.context.share

    def complete(self, clip: Clip, prefix: Sequence[str]) -> Hypothesis:
        """For live use, with the ability "prefix": timed words that begin with these. It may use every thread."""
        raise NotImplementedError
