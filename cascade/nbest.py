"""What the scores of an n-best list say about its hypotheses."""

from cascade.records import Hypothesis

# A rescorer's total outranks the scores that it was made from, and a translation's own score its source's.
_MAIN = ("total", "mt", "asr")


def main_score(hypothesis: Hypothesis) -> float | None:
    """The score that ranks a hypothesis in its list, if it has one."""
    return next((hypothesis.scores[name] for name in _MAIN if name in hypothesis.scores), None)
