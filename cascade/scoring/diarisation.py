"""The diarisation error rate, as NIST's md-eval counts it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from math import inf
from typing import Annotated, Any

from msgspec import Meta

from cascade.formats.rttm import turns
from cascade.records import Segment
from cascade.scoring.metric import TimedMetric
from cascade.scoring.sides import Pair

Turns = Sequence[Segment]


class DiarisationError(TimedMetric[Segment]):
    """Speech that is missed, invented or given to the wrong speaker, as a percentage of the reference's."""

    collar: Annotated[float, Meta(ge=0), "Seconds left unscored on each side of a reference turn's two ends."] = 0.25

    kinds = ("text", "audio", "subtitles")

    def statistics(self, pair: Pair[Turns, Turns]) -> Sequence[float]:
        spoken = missed = invented = attributed = 0.0
        together: dict[bool, dict[tuple[str, str], float]] = {False: {}, True: {}}
        for seconds, ours, theirs, scored in self._stretches(pair.hypothesis, pair.references[0]):
            for names in product(ours, theirs):
                together[scored][names] = together[scored].get(names, 0) + seconds
            if scored:
                spoken += seconds * len(theirs)
                missed += seconds * max(0, len(theirs) - len(ours))
                invented += seconds * max(0, len(ours) - len(theirs))
                attributed += seconds * min(len(ours), len(theirs))
        # As in md-eval, speakers are matched over all the time, collars included.
        overall = {n: together[False].get(n, 0) + together[True].get(n, 0) for n in together[False] | together[True]}
        right = sum(together[True].get(names, 0) for names in _best_matching(overall))
        return [spoken, missed, invented, max(0, attributed - right)]

    def compute(self, totals: Sequence[float]) -> float:
        return 100 * sum(totals[1:]) / totals[0] if totals[0] else 100.0 * any(totals)

    def details(self, totals: Sequence[float], pairs: Sequence[Pair[Turns, Turns]]) -> dict[str, Any]:
        names = ("missed", "false_alarm", "confusion")
        shares = {name: round(100 * time / (totals[0] or 1), 2) for name, time in zip(names, totals[1:], strict=True)}
        return shares | {
            "speakers": sum(len({turn.speaker for turn in turns(pair.hypothesis)}) for pair in pairs),
            "reference_speakers": sum(len({turn.speaker for turn in turns(pair.references[0])}) for pair in pairs),
        }

    def _stretches(self, hypothesis: Turns, reference: Turns) -> Iterator[tuple[float, list[str], list[str], bool]]:
        """Between each change and the next: the seconds, who speaks on either side, and whether that is scored."""
        changes: list[tuple[float, int, str, int]] = []
        for side, segments in enumerate((hypothesis, reference)):
            for turn in turns(segments):
                for time, step in ((turn.start or 0, 1), (turn.end or 0, -1)):
                    changes.append((time, side, turn.speaker or "", step))
                    if side:
                        changes += [(time - self.collar, 2, "", 1), (time + self.collar, 2, "", -1)]
        active, previous = [Counter[str](), Counter[str](), Counter[str]()], 0.0
        for time, side, speaker, step in sorted(changes):
            if time > previous:
                yield time - previous, list(+active[0]), list(+active[1]), not active[2][""]
            active[side][speaker] += step
            previous = time


def _best_matching(weights: Mapping[tuple[str, str], float]) -> list[tuple[str, str]]:
    """The heaviest one-to-one pairs, found by adding the best alternating path until none gains."""
    partner: dict[str, str] = {}  # for each name on the right, its name on the left
    while True:
        taken = {left: right for right, left in partner.items()}
        gain, via, changed = dict[str, float](), dict[str, str](), True
        while changed:
            changed = False
            for (left, right), weight in weights.items():
                reached = gain.get(taken[left], -inf) - weights[left, taken[left]] if left in taken else 0
                if partner.get(right) != left and reached + weight > gain.get(right, -inf) + 1e-9:
                    gain[right], via[right], changed = reached + weight, left, True
        end = max(sorted(gain.keys() - partner), key=gain.__getitem__, default=None)
        if end is None or gain[end] <= 0:
            return [(left, right) for right, left in partner.items()]
        while end is not None:
            partner[end], end = via[end], taken.get(via[end])
