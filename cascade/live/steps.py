"""What live translation needs of the stages that it is made of."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from cascade.records import Hypothesis, Text

if TYPE_CHECKING:
    from cascade.audio import Samples

RECOGNISER = "openai/whisper-base"  # the largest that keeps up on two cores beside a translation model


class Segmenter(Protocol):
    threshold: float

    def detector(self) -> "Callable[[Samples], Samples]":
        """Takes successive blocks, and gives the probability of speech in each 512 samples."""


class Recogniser(Protocol):
    def recognise(self, samples: "Samples", language: str | None, prefix: Sequence[str]) -> tuple[Hypothesis, str]:
        """Timed words that begin with `prefix`, and their language."""


class Splitter(Protocol):
    def process(self, document: Sequence[Text]) -> Iterable[Text]:
        """The sentences in a text."""


class Translator(Protocol):
    @property
    def to(self) -> str: ...

    def complete(self, source: str, language: str | None, prefix: str) -> str:
        """A translation that begins with `prefix`."""


@dataclass(frozen=True)
class Steps:
    """Loaded stages, under the names that they have in `cascade translate`."""

    segment: Segmenter
    asr: Recogniser
    sentences: Splitter
    mt: Translator


# Each step's stage, and where its options differ in live use. Sentences end at their marks alone.
DEFAULTS: dict[str, tuple[str, dict[str, object]]] = {
    "segment": ("segment", {}),
    "asr": ("whisper", {"model": RECOGNISER}),
    "sentences": ("sentences", {"max_words": 1000, "pause": 60}),
    "mt": ("translate", {}),
}
