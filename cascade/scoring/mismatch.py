"""Warns where a score says more about how the two files were made than about the system."""

import logging
import re
from collections.abc import Iterator, Sequence

from cascade.records import Text
from cascade.scoring.tokenised import is_tokenised

log = logging.getLogger(__name__)

_SAMPLE = 300  # segments
_FEWEST = 40


def sample(texts: Sequence[Text]) -> list[str]:
    """Segments from all parts of a file."""
    return [text.text for text in texts[:: len(texts) // _SAMPLE + 1]]


def warn_of_mismatch(name: str, hypotheses: Sequence[Text], references: Sequence[Text]) -> None:
    """The two lists are paired segment by segment."""
    for doubt in _doubts(sample(hypotheses), sample(references)):
        log.warning(f"{name} {doubt}")


def _doubts(ours: Sequence[str], theirs: Sequence[str]) -> Iterator[str]:
    if is_tokenised(ours) and not is_tokenised(theirs):
        yield "is tokenised and its reference is not, which costs it dearly; set detokenize=true"
    if sum(len(text) for text in ours) < sum(len(text) for text in theirs) / 3:
        yield "has under a third of its reference's text; if it is one talk of several, give their folder"
    words, wanted = ([set(re.findall(r"\w+", text.lower())) for text in side] for side in (ours, theirs))
    # A segment has more in common with its own reference than with another one, however poor the system.
    leads = [
        _likeness(found, own) - _likeness(found, other)
        for found, own, other in zip(words, wanted, wanted[_FEWEST // 2 :] + wanted[: _FEWEST // 2], strict=True)
    ]
    better, worse = sum(lead > 0 for lead in leads), sum(lead < 0 for lead in leads)
    if better + worse >= _FEWEST and better < 4 * worse:
        yield "has little in common with its reference line by line; check that both are in the same order"


def _likeness(one: set[str], other: set[str]) -> float:
    return len(one & other) / (len(one | other) or 1)
