"""Removes fillers, broken words and repeats. Where words could be meant as they stand, they stay."""

from collections.abc import Sequence
from dataclasses import replace

from cascade.records import Word

from . import vocabulary
from .repeats import LONGEST_REPEAT, repeat, restart
from .tokens import STOPS, PeeledWord, remove
from .vocabulary import LEADING, LINKS, ONSETS, PREFIXES, SMALL

_LONGEST_FRAGMENT = 5  # letters
_SURE = 0.6  # the confidence from which a lone letter is taken to be meant


def fluent(words: Sequence[Word], language: str | None) -> list[Word]:
    """The words without their disfluencies."""
    tokens = [PeeledWord.of(word) for word in words]
    if language == "en" and not _reads_as_english(tokens):
        language = None
    tokens = [_without_stammer(token, language) for token in tokens]
    for find in (_filler, _fragment, repeat, restart):
        position = 0
        while position < len(tokens):
            if length := find(tokens, position, language):
                remove(tokens, position, position + length)
                position = max(0, position - LONGEST_REPEAT)
            else:
                position += 1
    return [token.as_word() for token in tokens]


def _reads_as_english(tokens: Sequence[PeeledWord]) -> bool:
    """A German or Portuguese line in an English talk must keep its "er" and "um"."""
    keys = [token.key for token in tokens if token.letters.isalpha() and token.letters.islower()]
    known = [vocabulary.is_english(key) for key in keys if len(key) > 2 and not vocabulary.is_filler(key, "en")]
    return 2 * sum(known) >= len(known)


def _without_stammer(token: PeeledWord, language: str | None) -> PeeledWord:
    """Mends "I-I" and "th-the", and leaves "re-read", "T-test" and "so-so"."""
    *attempts, word = token.key.split("-")
    if not attempts or not all(attempt and word.startswith(attempt) for attempt in attempts):
        return token
    whole = word in LEADING.get(language or "", ())
    begun = language == "en" and word not in attempts and (word in SMALL or len(attempts) > 1)
    if not (whole or begun):
        return token
    letters = token.letters.rpartition("-")[2]
    return replace(token, letters=letters[0].upper() + letters[1:] if token.letters[0].isupper() else letters)


def _filler(tokens: Sequence[PeeledWord], at: int, language: str | None) -> int:
    token = tokens[at]
    if not vocabulary.is_filler(token.key, language):
        return 0
    quoted = token.before and token.after.strip(STOPS)
    initials = token.letters.isupper() and not all(other.letters.isupper() for other in tokens[max(0, at - 2) : at + 3])
    exclaimed = at + 1 < len(tokens) and not token.after and tokens[at + 1].key in ("oh", "huh")
    named = at and not tokens[at - 1].after and token.letters.istitle() and token.after != ","
    asked = "?" in token.after and token.key.startswith("eh")
    return int(not (quoted or initials or exclaimed or named or asked))


def _fragment(tokens: Sequence[PeeledWord], at: int, language: str | None) -> int:
    """A word that was broken off."""
    token, following = tokens[at], tokens[at + 1 : at + 3]
    if not following or not token.letters.isalpha() or token.after not in ("", "-", "—", "..."):
        return 0
    restarted = following[0].key.startswith(token.key)
    if token.after == "-" and (restarted or language != "en"):
        return int(restarted and following[0].key not in LINKS)  # "Ein- und Ausgang" is whole
    if language == "en" and _is_stray(tokens, at):
        return 1
    if language != "en" or not token.key.isascii() or token.key in SMALL or vocabulary.is_english(token.key):
        return 0
    if token.after == "-":
        return int(token.key not in PREFIXES and following[0].key not in ("and", "or", "to"))
    opens = at == 0 or not tokens[at - 1].runs_on
    if token.key == following[0].key or len(token.key) > _LONGEST_FRAGMENT:
        return 0
    if restarted:
        small = token.letters.islower() or (opens and token.letters.istitle() and len(token.key) > 1)
        return int(small and token.key not in PREFIXES - {"re", "co"} and not _is_symbol(tokens, at))
    return int(token.letters in ONSETS and (at == 0 or tokens[at - 1].key != "dot"))


def _is_stray(tokens: Sequence[PeeledWord], at: int) -> bool:
    """Whether it is a letter that the recogniser was unsure of, or an article that was changed: "the our case"."""
    token, following = tokens[at : at + 2]
    if token.after or following.before or not token.letters.islower():
        return False
    if token.key == "the":
        return following.letters in ("my", "our", "your", "their") and not following.after
    unsure = token.word.confidence is not None and token.word.confidence < _SURE
    return unsure and len(token.key) == 1 and token.key not in "aixy" and not _is_symbol(tokens, at)


def _is_symbol(tokens: Sequence[PeeledWord], at: int) -> bool:
    """Whether a lone letter is likely to be meant, as in "plan b because" or "the u s said"."""
    previous = tokens[at - 1].key if at else ""
    named = previous in ("plan", "letter", "vitamin", "type", "point", "times", "plus", "minus", "equals")
    return len(tokens[at].key) == 1 and (named or previous.isdigit() or (len(previous) == 1 and previous not in "ai"))
