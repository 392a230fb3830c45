"""The base of metrics that compare two accounts of a recording by their times."""

from collections.abc import Sequence
from typing import TypeVar

from cascade.records import Segment
from cascade.scoring.metric import Metric, Pair, Side

S = TypeVar("S", bound=Segment)


class TimedMetric(Metric[Sequence[S], Sequence[S]]):
    """A table of timed rows that names no recording is taken to be of the only one that is scored."""

    higher_is_better = False

    def pair(
        self, hypothesis: Side, references: Sequence[Side], resegment: bool
    ) -> Sequence[Pair[Sequence[S], Sequence[S]]]:
        documents = {record.document for record in hypothesis.records}
        if len(documents) == 1 and references and all(row.document == row.row for row in references[0].records):
            return [Pair(documents.pop(), hypothesis.records, (references[0].records,))]
        return super().pair(hypothesis, references, resegment)
