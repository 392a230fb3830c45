"""What a metric is: statistics for each segment, and a score from their sums.

That is all that confidence intervals and significance tests need, so every metric gets them. Options are declared as
a stage's are, and a metric is found under its name in the entry-point group `cascade.metrics`.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Generic, NamedTuple, TypeVar

from cascade.files import digest
from cascade.interface import Configurable, Language
from cascade.records import Kind, Text
from cascade.typedfile import Records

H = TypeVar("H")
R = TypeVar("R")


@dataclass(frozen=True)
class Side:
    """One system's output, or one reference."""

    name: str
    records: Sequence[Any]
    numbered: bool = False  # its rows have no ids but their order

    @staticmethod
    def of(records: Records[Any]) -> "Side":
        return Side(", ".join(records.names), list(records), records.header.numbered)

    @staticmethod
    def read(path: str, kinds: Sequence[Kind], language: str | None = None, column: str | None = None) -> "Side":
        from cascade.inputs import read

        header, records = read(path, kinds, language, column)
        return Side(path, list(records), header.numbered)


class Pair(NamedTuple, Generic[H, R]):
    """What is scored as one unit: a segment or a document, with its counterpart in each reference."""

    id: str
    hypothesis: H
    references: tuple[R, ...]
    origins: tuple[str, ...] = ()  # the rows of the system's output that it draws on


class Metric(Configurable, Generic[H, R]):
    """A metric on any kind of record. Its pairs are documents: all the records of each, from either side."""

    kinds: ClassVar[tuple[Kind, ...]] = ("text",)
    reference_kinds: ClassVar[tuple[Kind, ...]] = ("text",)
    reference_column: ClassVar[str] = "text"  # what a manifest gives as the reference
    needs_reference: ClassVar[bool] = True
    several_references: ClassVar[bool] = False
    higher_is_better: ClassVar[bool] = True

    def read(self, path: str, language: str | None) -> Side:
        """A system's output from a file. Override this for a file that is no format of Cascade's."""
        return Side.read(path, self.kinds, language)

    def pair(self, hypothesis: Side, references: Sequence[Side], resegment: bool) -> Sequence[Pair[H, R]]:
        from cascade.scoring.pairing import pair_documents

        return pair_documents(hypothesis, references)

    def statistics(self, pair: Pair[H, R]) -> Sequence[float]:
        """Numbers that can be added up over pairs; as many for one pair as for any other."""
        raise NotImplementedError

    def compute(self, totals: Sequence[float]) -> float:
        """The score from summed statistics, any of which may be zero."""
        raise NotImplementedError

    def details(self, totals: Sequence[float], pairs: Sequence[Pair[H, R]]) -> dict[str, Any]:
        """What else to report. A number or a text is printed beside the score; a list of dicts, as a table."""
        return {}

    def segment_score(self, statistics: Sequence[float]) -> float:
        """The score of one pair alone, for the report."""
        return self.compute(statistics)

    def settings(self) -> Mapping[str, object]:
        """What the signature states: whatever decides the score."""
        values = {name: value for name, value in asdict(self).items() if name != "language"}
        return {name: digest(value)[:8] if isinstance(value, Path) else value for name, value in values.items()}


class TextMetric(Metric[Text, Text]):
    """A metric on text. Its pairs are the reference's segments, found by id, by line, by time or by resegmenting."""

    kinds = ("text", "lattice", "subtitles")

    language: Annotated[Language | None, "The language of the text, where the files do not say."] = None

    def pair(self, hypothesis: Side, references: Sequence[Side], resegment: bool) -> Sequence[Pair[Text, Text]]:
        from cascade.scoring.pairing import pair_texts

        first = [record for side in (*references, hypothesis) for record in side.records[:1]]
        self.language = self.language or next((record.language for record in first if record.language), None)
        return pair_texts(hypothesis, references, self.spelling if resegment else None)

    def spelling(self, word: str) -> Hashable:
        """What resegmentation compares. mwerSegmenter folds the case of ASCII letters and nothing else."""
        return word.encode().lower()
