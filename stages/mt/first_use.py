"""Tries a model on a few known sentences when it is first used, since some published ones write nonsense."""

import logging
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from cascade import __version__
from cascade.interface.context import Context
from cascade.interface.translator import Candidate
from cascade.models import revision
from cascade.models.routes import T5
from cascade.models.verdicts import WEEK, recall, remember

from .directions import Direction, UnfitModelError

log = logging.getLogger(__name__)

_LEAST_CHRF = 22  # unrelated sentences stay under it, and a poor translation is well over
_NUMBERS = {1985, 250}  # in the known sentences


def require(direction: Direction, device: str, context: Context) -> None:
    """Refuse a model from the hub that fails. A folder may be meant for a narrow use, so there it is a warning."""
    if direction.model != T5 and recall(direction.model, _question(direction)) is None:
        fault = _trial(direction, device, context)
        remember(direction.model, _question(direction), fault, WEEK if fault else None)
    refuse_if_failed(direction)


def refuse_if_failed(direction: Direction) -> None:
    """As `require`, by what is known already."""
    if fault := recall(direction.model, _question(direction)):
        if not Path(direction.model).exists():
            raise UnfitModelError(fault)
        log.warning("%s", fault)


def is_garbage(translations: Sequence[Candidate], source: str, target: str) -> bool:
    """For translations of the known sentences. In a language that has none, only their numbers can be checked."""
    from sacrebleu import CHRF

    texts = [each.text if each.finished else "" for each in translations]
    if len(set(texts)) < len(texts) or texts == known()[source]:
        return True
    if target not in known():
        return _NUMBERS.isdisjoint(map(int, re.findall(r"\d+", " ".join(texts))))
    scores = {code: CHRF(char_order=4).corpus_score(texts, [lines]).score for code, lines in known().items()}
    in_another_language = max(scores.values()) > 2 * scores[target]
    return bool(scores[target] < _LEAST_CHRF or in_another_language)


@cache
def known() -> dict[str, list[str]]:
    """The same three sentences, by language."""
    lines = Path(__file__).with_name("known_sentences.tsv").read_text("utf-8").splitlines()
    return {code: sentences for code, *sentences in (line.split("\t") for line in lines)}


def _question(direction: Direction) -> str:
    return f"{__version__} {revision(direction.model)} {direction.source} {direction.target}"


def _trial(direction: Direction, device: str, context: Context) -> str:
    """What is wrong with a model, or nothing."""
    from .backends.decoder import Decoder
    from .backends.search import Request

    try:
        decoder = Decoder(direction, device, context)
    except UnfitModelError as error:
        return str(error)
    if not (sentences := known().get(direction.source)):
        return ""
    translations = [beam[0] if beam else Candidate("") for beam in decoder.translate(sentences, Request(2))]
    if not is_garbage(translations, direction.source, direction.target.partition("-")[0]):
        return ""
    return f"model '{direction.model}' fails its first use: for '{sentences[0]}' it writes '{translations[0].text:.60}'"
