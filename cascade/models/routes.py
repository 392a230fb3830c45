"""The default translation models for each pair of languages. Nothing here asks the hub.

routes.tsv has each pair's model, with its published chrF on FLORES; docs/languages.md says how they were chosen.
"""

from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

T5 = "google-t5/t5-base"
M2M = "facebook/m2m100_418M"
POOR = 30  # a chrF below which much of the meaning is lost

# They write nonsense as published: github.com/Helsinki-NLP/OPUS-MT-train/issues/81 and Opus-MT/issues/106.
BROKEN = frozenset({"Helsinki-NLP/opus-mt-tc-big-en-ko", "Helsinki-NLP/opus-mt-tc-big-zh-ja"})

_T5_TARGETS = ("fr", "de", "ro")
_M2M_LANGUAGES = (
    "af am ar ast az ba be bg bn br bs ca ceb cs cy da de el en es et fa ff fi fr fy ga gd gl gu ha he hi hr ht hu hy "
    "id ig ilo is it ja jv ka kk km kn ko lb lg ln lo lt lv mg mk ml mn mr ms my nb ne nl no nso oc or pa pl ps pt ro "
    "ru sd si sk sl so sq sr ss su sv sw ta th tl tn tr uk ur uz vi wo xh yi yo zh zu"
)


class Choice(NamedTuple):
    """A model for one pair."""

    source: str
    target: str
    model: str
    chrf: float | None = None


def choices(source: str, target: str) -> list[Choice]:
    """The models that translate a pair by themselves: the default, then those that serve if it cannot be had."""
    found = [listed] if (listed := _table().get((source, target))) else []
    if source == "en" and target in _T5_TARGETS:
        found.append(Choice(source, target, T5))
    if {source, target} <= set(_M2M_LANGUAGES.split()) and not (listed and listed.model == M2M):
        found.append(Choice(source, target, M2M))
    return found


def legs(source: str, target: str) -> list[list[Choice]]:
    """The choices for each step of the way, which may lead through English. Empty if there is no way."""
    direct = [choices(source, target)]
    if "en" in (source, target) or (source, target) in _table():
        return direct if direct[0] else []
    pivot = [choices(*pair) for pair in pairwise((source, "en", target))]
    if not all(pivot):
        return []
    return direct if all(leg[0].model == M2M for leg in pivot) else pivot


def served() -> list[str]:
    """The languages that have a model into English or out of it."""
    return sorted({language for pair in _table() for language in pair} | set(_M2M_LANGUAGES.split()))


@cache
def _table() -> dict[tuple[str, str], Choice]:
    _, *rows = (line.split("\t") for line in Path(__file__).with_suffix(".tsv").read_text("utf-8").splitlines())
    return {(a, b): Choice(a, b, model, None if chrf == "-" else float(chrf)) for a, b, model, chrf in rows}
