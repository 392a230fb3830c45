"""Steers a model into a register, by making it continue from words that have the one wanted.

"You know," is put before the English, and the translation is forced to open with "Tu sais,". That
opening is then dropped. Banning the other register's words alone makes a model cheat, as in "Avez-tu".
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from cascade.interface.translator import Candidate, Formality

from ..checks.register import departs
from .decoder import Decoder
from .search import Request


class _Lead(NamedTuple):
    english: str
    opening: str
    banned: str = ""  # words that the model would drift back to


_VOUS = "vous votre vos avez êtes pouvez voulez savez veuillez dites permettez"
# Each later one serves the sentences for which those before it failed.
_LEADS = {
    ("fr", "informal"): (
        _Lead("You know,", "Tu sais,", _VOUS),
        _Lead("You see, you know,", "Tu vois, toi, tu sais,", _VOUS),
        _Lead("Tell me, my friend,", "Dis-moi, toi, mon ami,", _VOUS),
    ),
    ("fr", "formal"): (_Lead("You know,", "Vous savez,", "tu toi ton ta tes"),),
    ("de", "informal"): (
        _Lead("You know,", "Weißt du,"),
        _Lead("Listen to me, you know,", "Hör mir zu, weißt du,"),
        _Lead("Look, my friend,", "Schau mal, du, mein Freund,"),
    ),
    ("de", "formal"): (_Lead("Mr President,", "Herr Präsident,"),),
    ("ro", "informal"): (_Lead("You see,", "Vezi tu,", "dumneavoastră dvs"),),
    ("ro", "formal"): (_Lead("Mr President,", "Domnule preşedinte,"),),
}
# English that models have only ever seen translated formally.
_FORMULAS = {r"\blet me have\b": "give me", r"\blet me\b(?! know)": "I want to", r"(^|, )please\b": r"\1can you"}
_KNOWING = re.compile(r"tu sais,|vous savez,|wei[ßs]+t du,|du wei[ßs]+t,", re.IGNORECASE)


def steered(
    decoder: Decoder, sentences: Sequence[str], formality: Formality, request: Request
) -> list[list[Candidate]]:
    """The candidates for each sentence; none for a pair of languages that has no opening."""
    source, target = decoder.direction.source, decoder.direction.target
    found: dict[str, list[Candidate]] = {sentence: [] for sentence in sentences}
    for turn, lead in enumerate(_LEADS.get((target, formality), ()) if source == "en" else ()):
        left = [each for each, beam in found.items() if all(departs(each, c.text, target, formality) for c in beam)]
        worded = [_without_formulas(each) if turn else each for each in left]
        for sentence, beam in zip(left, _led(decoder, worded, lead, formality, request), strict=True):
            found[sentence] += [_opening(candidate, sentence) for candidate in beam if not _echoes(candidate, sentence)]
    return [found[sentence] for sentence in sentences]


def _led(
    decoder: Decoder, sentences: Sequence[str], lead: _Lead, formality: Formality, request: Request
) -> list[list[Candidate]]:
    words = [form for word in lead.banned.split() for form in (word, word.capitalize())]
    whole = [pieces[0] for word in words if len(pieces := decoder.target.encode(word)) == 1]
    after_hyphen = ["vous"] if "vous" in words else []
    request = replace(request, forced=decoder.target.encode(lead.opening), banned=whole + after_hyphen)
    led = (f"{lead.english} {_continuing(each, decoder)}" for each in sentences)
    return decoder.translate([decoder.with_formality(each, formality) for each in led], request)


def _without_formulas(sentence: str) -> str:
    for formula, plain in _FORMULAS.items():
        sentence = re.sub(formula, plain, sentence, flags=re.IGNORECASE)
    return sentence


def _continuing(sentence: str, decoder: Decoder) -> str:
    """With a small first letter, unless it opens with "I" or with a word so rare that it may be a name."""
    first = sentence.replace("'", " ").replace(",", " ").split()[0]
    common = first != "I" and len(decoder.source.encode(first.lower())) == 1
    return sentence[0].lower() + sentence[1:] if common and not first[1:].isupper() else sentence


def _echoes(candidate: Candidate, sentence: str) -> bool:
    """Whether the model translated the English opening a second time."""
    return len(_KNOWING.findall(candidate.text)) > len(re.findall("know", sentence))


def _opening(candidate: Candidate, sentence: str) -> Candidate:
    text = candidate.text
    return candidate._replace(text=text[:1].upper() + text[1:]) if sentence[0].isupper() else candidate
