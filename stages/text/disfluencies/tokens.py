"""Words with their punctuation set apart, and how a sentence closes up when some are taken out."""

from dataclasses import dataclass, replace
from functools import cached_property

import msgspec

from cascade.records import Word
from cascade.text.marks import COMMAS, SENTENCE_ENDS, SPELLINGS, peel

from .vocabulary import ASIDES, OPENERS, SMALL, SUBJECTS

STOPS = "".join(COMMAS | SENTENCE_ENDS)
_PAUSES = ("", ",", "-", "--", "–", "—", "...", "…")  # marks that may stand for no more than a hesitation
_PARENTHESES = (["you", "know"], ["i", "mean"])


@dataclass(frozen=True)
class PeeledWord:
    before: str
    letters: str
    after: str
    word: Word

    @staticmethod
    def of(word: Word) -> "PeeledWord":
        return PeeledWord(*peel(word.text), word)

    @cached_property
    def key(self) -> str:
        return self.letters.lower().replace("’", "'")

    @property
    def runs_on(self) -> bool:
        """Whether its sentence goes on after it."""
        return self.after in _PAUSES

    def as_word(self) -> Word:
        text = self.before + self.letters + self.after
        return self.word if text == self.word.text else msgspec.structs.replace(self.word, text=text)


def remove(tokens: list[PeeledWord], start: int, end: int) -> None:
    """Take these out. Their capital and opening marks go to the next word, and closing marks to the one before."""
    first, last = tokens[start], tokens[end - 1]
    del tokens[start:end]
    previous = tokens[start - 1] if start else None
    opens = previous is None or previous.after not in ("", ",") or bool(first.before)
    if not last.runs_on:
        if previous and previous.runs_on:
            tokens[start - 1] = replace(previous, after=last.after)
        elif previous and not first.before:
            tokens[start - 1] = replace(previous, after=previous.after + last.after.lstrip(STOPS))
    elif previous and previous.after == last.after == "," and not first.before:
        repeated = first.key in [token.key for token in tokens[start : start + 1]]
        tokens[start - 1] = previous if repeated or _needs_comma(tokens, start) else replace(previous, after="")
    if opens and (following := _at(tokens, start)):
        letters = following.letters
        if first.letters[:1].isupper() and letters.islower():
            letters = letters[0].upper() + letters[1:]
        opening = first.before if last.after.strip(STOPS + SPELLINGS["--"]) == "" and not following.before else ""
        tokens[start] = replace(following, before=opening + following.before, letters=letters)


def _at(tokens: list[PeeledWord], position: int) -> PeeledWord | None:
    return tokens[position] if 0 <= position < len(tokens) else None


def _needs_comma(tokens: list[PeeledWord], position: int) -> bool:
    """Whether the comma before this place would be there had the speaker not hesitated."""
    earlier, previous, following = _at(tokens, position - 2), tokens[position - 1], _at(tokens, position)
    if following is None:
        return True
    if not following.letters:  # French sets some marks apart
        return False
    if previous.key == following.key:
        return previous.key not in SMALL
    if previous.key in ASIDES or [token.key for token in tokens[position : position + 2]] in _PARENTHESES:
        return True
    if previous.key in SMALL:
        return previous.key in ("it", "you", "this", "there") and following.key in SUBJECTS | OPENERS
    stands_alone = earlier is None or bool(earlier.after)
    listed = following.after == "," or all(token.letters[:1].isdigit() for token in (previous, following))
    return stands_alone or listed or following.key in SUBJECTS | OPENERS
