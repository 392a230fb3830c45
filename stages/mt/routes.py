"""Finds the default models for a pair of languages, and a stand-in for one that cannot be had."""

import logging
from functools import cache

from cascade.errors import CascadeError
from cascade.interface.context import Context
from cascade.models import MissingModelError, OfflineError, is_here
from cascade.models.routes import POOR, T5, Choice, legs
from cascade.models.verdicts import require_obtainable
from cascade.text.languages import language_name

from . import first_use
from .backends.conversion import check_convertible
from .directions import T5_PROMPTS, Direction, UnfitModelError, direction

log = logging.getLogger(__name__)


def route(source: str, target: str, trial_on: str | None = None) -> list[Direction]:
    """The models to apply in turn. `target` may have a script or a region.

    Given a device as `trial_on`, a model that has not been used yet is downloaded and tried there.
    """
    language = target.partition("-")[0]
    if not (way := legs(source, language)):
        raise CascadeError(f"no default model translates {_pair(source, language)}; {_advice(source, language)}")
    return [_first_fit(leg, target if leg is way[-1] else "en", trial_on) for leg in way]


def _first_fit(choices: list[Choice], target: str, trial_on: str | None) -> Direction:
    """Any other fault, such as the hub's being down for a while, is an error: it would change the model by chance."""
    faults: list[CascadeError] = []
    for rank, choice in enumerate(choices, 1):
        if any(isinstance(fault, OfflineError) for fault in faults) and not is_here(choice.model):
            continue  # it could not be downloaded either
        try:
            require_obtainable(choice.model, afresh=not any(is_here(other.model) for other in choices[rank:]))
            found = _ready(choice, target, trial_on)
        except (MissingModelError, OfflineError, UnfitModelError) as fault:
            faults.append(fault)
            continue
        if faults:
            _say(f"{choice.model} translates {_pair(choice.source, choice.target)}, because {faults[0]}")
        elif choice.chrf and choice.chrf < POOR:
            _say(f"{choice.model} translates {_pair(choice.source, choice.target)} poorly; an LLM should do better")
        return found
    source, language = choices[0].source, choices[0].target
    raise CascadeError(f"cannot translate {_pair(source, language)}: {faults[0]}; {_advice(source, language)}")


def _ready(choice: Choice, target: str, trial_on: str | None) -> Direction:
    if choice.model == T5:
        return Direction(choice.model, choice.source, target, T5_PROMPTS[f"{choice.source}-{choice.target}"])
    check_convertible(choice.model)
    found = direction(choice.model, choice.source, target)
    if trial_on:
        first_use.require(found, trial_on, Context())
    else:
        first_use.refuse_if_failed(found)
    return found


def _pair(source: str, target: str) -> str:
    return f"{language_name(source)} into {language_name(target)}"


def _advice(source: str, target: str) -> str:
    advice = "name a model or an LLM with --mt"
    if target == "en":
        advice += (
            f", or let Whisper translate speech itself: cascade transcribe --from {source} --set asr.task=translate"
        )
    return advice


@cache
def _say(message: str) -> None:
    log.warning("%s", message)
