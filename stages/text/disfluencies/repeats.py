"""Finds words that are said again at once, and phrases that are dropped and begun anew."""

from collections.abc import Sequence
from typing import NamedTuple

from .tokens import PeeledWord
from .vocabulary import (
    AUXILIARIES,
    DETERMINERS,
    DOUBLED,
    LEADING,
    LINKS,
    PREPOSITIONS,
    RELATIVES,
    SMALL,
    SUBJECTS,
    SUBORDINATORS,
    ends_with_particle,
)

LONGEST_REPEAT = 5  # words
_CLAUSE = 7  # words before a repeat that may show a clause to end there
_BEFORE_A_CLAUSE = SUBORDINATORS | {"", "and", "but", "so", "think", "know", "mean", "also", "yeah"}
_CLEFT = ("it", "this", "that", "thing", "problem", "point", "question", "there")


class _Place(NamedTuple):
    """What stands around a repeat."""

    earlier: list[str]  # the words before it, since the last mark
    following: str
    paused: bool  # whether a mark parts the two

    @property
    def previous(self) -> str:
        return self.earlier[-1] if self.earlier else ""

    @property
    def opens(self) -> bool:
        return self.previous in ("", "and", "but", "so")

    @property
    def may_end_a_clause(self) -> bool:
        """As in "what they account for" and "if you want change"."""
        return not (SUBORDINATORS | RELATIVES).isdisjoint(self.earlier)


def repeat(tokens: Sequence[PeeledWord], at: int, language: str | None) -> int:
    """How many words from here on are said again at once."""
    for length in range(1, min(LONGEST_REPEAT, (len(tokens) - at) // 2) + 1):
        if tokens[at].key != tokens[at + length].key:
            continue
        first, second = tokens[at : at + length], tokens[at + length : at + 2 * length]
        if [token.key for token in first] != [token.key for token in second] or not first[-1].runs_on:
            continue
        inner = [token.after for token in (*first[:-1], *second[:-1])] + [token.before for token in second]
        if not any(inner) and second[-1].runs_on and _is_stutter(tokens, at, length, language):
            return length
    return 0


def restart(tokens: Sequence[PeeledWord], at: int, language: str | None) -> int:
    """How many words from here on break off where no phrase can, before their first comes again.

    These are such as "I'm I wasn't", "it it's" and "from my, from the cost".
    """
    opening = tokens[at].key.partition("'")[0]
    if language != "en" or opening not in SUBJECTS | PREPOSITIONS | {"that"}:
        return 0
    for length in range(1, min(LONGEST_REPEAT, len(tokens) - at - 1)):
        last, again = tokens[at + length - 1 : at + length + 1]
        if last.runs_on and not again.before and again.key.partition("'")[0] == opening:
            return length if _breaks_off(tokens, at, length) else 0
        if last.after:
            break
    return 0


def _breaks_off(tokens: Sequence[PeeledWord], at: int, length: int) -> bool:
    last, again = tokens[at + length - 1 : at + length + 1]
    if length > 1:  # "for the for loop" and "in an in vitro test" are whole
        named = not last.letters.islower() or (not last.after and tokens[at + length + 1].key not in DETERMINERS)
        return last.key in ("a", "an", "the", "my", "our", "your", "their") and not named
    if "'" in last.key:  # a shortened verb can end no clause
        return last.key != again.key and not (last.key.endswith("'s") and not last.after and "'" not in again.key)
    place = _place(tokens, at, 1)
    opens = place.opens if place.paused else place.previous in _BEFORE_A_CLAUSE
    return "'" in again.key and (last.key in LEADING["en"] or opens)


def _place(tokens: Sequence[PeeledWord], at: int, length: int) -> _Place:
    start = at
    while start > max(0, at - _CLAUSE) and not tokens[start - 1].after:
        start -= 1
    following = tokens[at + 2 * length].key if at + 2 * length < len(tokens) else ""
    return _Place([token.key for token in tokens[start:at]], following, bool(tokens[at + length - 1].after))


def _is_stutter(tokens: Sequence[PeeledWord], at: int, length: int, language: str | None) -> bool:
    phrase, place = [token.key for token in tokens[at : at + length]], _place(tokens, at, length)
    again, leading = tokens[at + length], LEADING.get(language or "", frozenset())
    if again.letters[:1].isupper() and again.key.partition("'")[0] != "i" and not place.paused:  # "the The Who"
        return False
    if phrase == ["a"] and _is_spelt(tokens, at):
        return False
    if LINKS.intersection(phrase) and not set(phrase) <= leading | LINKS:
        dangling = phrase[:2] == ["one", "of"] or (phrase[-1] == "of" and place.paused)
        return dangling or (len(phrase) > 2 and phrase[1] in SUBJECTS and not place.paused)
    if language != "en":
        return phrase[-1] in leading and (place.opens or not place.paused)
    if phrase[-1] in leading:
        return length == 1 or phrase[0] in SMALL or not place.paused
    if not place.following:
        return False
    if tokens[at + 2 * length - 1].after:  # "I know, I know" is meant, and "in, in, in" is not
        return phrase == [place.following] and phrase[0] in PREPOSITIONS
    if length > 1:
        return _phrase_doubled_by_mistake(phrase, place)
    named = not again.letters.islower() or (place.earlier and not tokens[at].letters.islower())  # "the Mola mola"
    return not named and _doubled_by_mistake(phrase[0], place)


def _is_spelt(tokens: Sequence[PeeledWord], at: int) -> bool:
    around = tokens[max(0, at - 1) : at + 3]
    capital = tokens[at].letters == "A" and at > 0 and tokens[at - 1].runs_on  # "vitamin A a day"
    return capital or any(len(token.key) == 1 and token.key not in "ai" for token in around)


def _phrase_doubled_by_mistake(phrase: list[str], place: _Place) -> bool:
    if not place.paused:
        return phrase[0] in SMALL or phrase[-1] in SMALL
    if place.may_end_a_clause:  # "when I run, I run fast"
        return False
    dangling = phrase[-1] in PREPOSITIONS - {"on", "in"}  # "come on, come on" is meant
    return dangling or set(phrase) <= SMALL | SUBORDINATORS | {"think", "wanna", "gonna"}


def _doubled_by_mistake(word: str, place: _Place) -> bool:
    """Whether an English word that stands twice has no reading as good grammar."""
    if word in PREPOSITIONS:
        stranded = not RELATIVES.isdisjoint(place.earlier) or place.following in ("example", "instance", "least")
        return not (stranded or ends_with_particle(place.previous, word))
    if word == "that":  # "I assume that that feeling stays" and "when you do that, that you can" are good
        clause = place.following in ("that", "are", "were", "have") or place.previous in ("and", "but")
        return clause or (place.opens if place.paused else place.following in SUBJECTS | DETERMINERS)
    if word in ("it", "you", "this", "there", "so"):  # "when I saw it it was" lacks only a comma
        return place.opens or (place.previous in _BEFORE_A_CLAUSE and not place.paused)
    if word in ("is", "was"):  # "what it is is", "the reason he was, was"
        parts_clauses = place.paused and (place.may_end_a_clause or place.following in SUBJECTS | {"that"})
        return not (parts_clauses or place.previous in _CLEFT)
    if word in AUXILIARIES:  # "if you can, can you"
        return not (place.paused and (place.may_end_a_clause or place.following in SUBJECTS))
    if word in DOUBLED or not word.isalpha() or len(word) == 1:
        return False
    if word in SMALL:
        return place.opens or not place.paused or (word in RELATIVES and place.previous != "know")
    return not (place.paused or place.may_end_a_clause or word.endswith("ly"))
