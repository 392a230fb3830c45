"""Beam search that is only as wide as the model's doubt."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..graph import Array

# Given each beam's parent among the last step's beams and its new token: log-probabilities of the next tokens.
Step = Callable[[Sequence[int], Sequence[int]], Array]


class Beam(NamedTuple):
    score: float = 0.0
    tokens: tuple[int, ...] = ()
    log_probabilities: tuple[float, ...] = ()
    rows: tuple[int, ...] = ()  # at each step, the place among the beams of the one that this grew from
    behind: int = 0  # steps since it last led


def search(
    first: Array,
    step: Step,
    end: int,
    hopeless: Callable[[Sequence[int]], bool],
    width: int,
    margin: float,
    patience: int,
) -> list[Beam]:
    """Finished beams, in no order. If the leader becomes hopeless before any has finished, it comes without `end`.

    A beam is dropped once it trails the leader by more than `margin`, or has trailed for more than `patience` steps.
    """
    beams, finished, log_probabilities = [Beam()], [], first
    while True:
        totals = (log_probabilities + np.array([[beam.score] for beam in beams], np.float32)).ravel()
        near = np.flatnonzero(totals >= totals.max() - margin)
        if len(near) > 2 * width:
            near = near[np.argpartition(-totals[near], 2 * width)[: 2 * width]]
        grown: list[Beam] = []
        for rank, index in enumerate(near[np.argsort(-totals[near], kind="stable")].tolist()):
            row, token = divmod(index, log_probabilities.shape[1])
            parent, gain = beams[row], float(log_probabilities[row, token])
            behind = parent.behind + 1 if rank else 0
            beam = Beam(
                parent.score + gain,
                (*parent.tokens, token),
                (*parent.log_probabilities, gain),
                (*parent.rows, row),
                behind,
            )
            if token == end:
                finished += [beam] * (rank < width)
            elif len(grown) < width and behind <= patience:
                grown.append(beam)
        if not grown or len(finished) >= width:
            return finished
        if hopeless(grown[0].tokens):
            return finished or grown[:1]
        beams = grown
        log_probabilities = step([beam.rows[-1] for beam in beams], [beam.tokens[-1] for beam in beams])
