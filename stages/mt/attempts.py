"""Asks a back end for a sentence's translation, and asks again in other ways until one passes the checks."""

import dataclasses
import logging
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import compress
from typing import NamedTuple

from cascade.interface.translator import UNKNOWN, Candidate, Search, Sentence, Translator
from cascade.text.languages import UNSPACED

from . import wording
from .checks import numerals
from .checks.contrast import likelihoods, unrelated
from .checks.faults import Checks, Fault, gravity
from .checks.letters import repair
from .checks.plausibility import loops
from .protection import Masked, Protector, Span

log = logging.getLogger(__name__)

_RETRY_BEAM = 4
_UNSURE = -0.6  # mean log-probability, below which a translation may be an invention
_INVENTIONS = {Fault.UNRELATED, Fault.INVENTED, Fault.CLAUSE}  # what a text that was made up may be found to have
_SHRUNK = 0.7  # of the first translation's length: a replacement must not pass by leaving out what was hard


class Translation(NamedTuple):
    """A candidate in its final spelling, with the faults that it still has."""

    text: str
    score: float = 0.0
    length: int = 0
    flags: tuple[str, ...] = ()

    @staticmethod
    def total(text: str, parts: Sequence["Translation"]) -> "Translation":
        """A text made from these, side by side or one after another."""
        flags = dict.fromkeys(str(flag) for part in parts for flag in part.flags)
        return Translation(text, sum(part.score for part in parts), sum(part.length for part in parts), tuple(flags))


_Found = dict[Sentence, list[Translation]]
_Attempt = Callable[[str, list[Translation]], Masked | None]  # how to put a sentence whose translations failed


def faults_of(translations: Sequence[Translation]) -> tuple[str, ...]:
    """Those of the best of a sentence's translations."""
    return translations[0].flags if translations else (Fault.COPIED,)


class Attempts:
    """A quick search comes first. Then come plainer words, placeholders for what was lost, and a steered register."""

    def __init__(self, backend: Translator, protector: Protector) -> None:
        self.backend, self.protector = backend, protector
        self.source, self.target = backend.source, backend.target
        scorer = partial(likelihoods, backend) if "scoring" in backend.abilities else None
        self.checks = Checks(self.source, self.target, scorer)

    def translate(self, sentences: Sequence[Sentence], search: Search) -> _Found:
        """For each sentence its translations that pass, or else the least faulty one, or none if none is usable."""
        found = self._ask({sentence: self.protector.mask(sentence.text) for sentence in sentences}, search, {})
        for attempt, how in self._retries(sentences, search):
            masks = {each: attempt(each.text, found[each]) for each in sentences if faults_of(found[each])}
            for sentence, translations in self._ask({s: m for s, m in masks.items() if m}, how, found).items():
                found[sentence] = min(found[sentence], translations, key=lambda each: gravity(faults_of(each)))
        for sentence in filter(lambda each: self.protector.unread(each.text), sentences):
            found[sentence] = [each._replace(flags=(*each.flags, Fault.UNREAD)) for each in found[sentence]]
        return found

    def draft(self, text: str) -> str:
        """A first translation, unchecked."""
        masked = self.protector.mask(text)
        if self.protector.wordless(text) or not self.backend.fits(masked.text):
            return text
        (candidates,) = self.backend.translate_batch([_request(Sentence(text), masked)], Search())
        return self._finish(masked, candidates[0].text)[0] if candidates else text

    def complete(self, sentence: Sentence, prefix: str, search: Search) -> str:
        """The least faulty translation that starts with `prefix`. The sentence may be unfinished."""
        completions = self._completions(sentence, self.protector.mask(sentence.text), prefix, search)
        if all(Fault.TERM in each.flags for each in completions):
            completions = self._completions(sentence, self.protector.mask(sentence.text, strict=True), prefix, search)
        return min(completions, key=lambda each: gravity(each.flags), default=Translation(prefix)).text

    def _completions(self, sentence: Sentence, masked: Masked, prefix: str, search: Search) -> list[Translation]:
        """Judged without the model's opinion, for which there is no time."""
        start, completions = masked.disguise(prefix), []
        for ending in self.backend.complete(_request(sentence, masked), start, search):
            space = "" if self.target in UNSPACED or ending.text[:1] in ",.)" else " "
            text, intact = self._finish(masked, start + space + ending.text)
            (faults,) = Checks(self.source, self.target).faults([(sentence, text)])
            faults += [Fault.TERM] * (not intact) + [Fault.COPIED] * (UNKNOWN in text or not ending.finished)
            if not ending.finished:  # a loop: keep about as much as was said
                text = text[: max(len(prefix), text.rfind(" ", 0, len(sentence.text)))]
            completions.append(Translation(text.replace(UNKNOWN, ""), flags=tuple(faults)))
        return completions

    def _retries(self, sentences: Sequence[Sentence], search: Search) -> list[tuple[_Attempt, Search]]:
        if search.plain or not sentences:
            return []
        wider = Search(max(search.beam, _RETRY_BEAM), search.nbest, retry=True)
        if "nbest" not in self.backend.abilities:  # one more request is all that is likely to help
            return [(self._again, wider)]
        steered = dataclasses.replace(wider, register=sentences[0].formality)  # a step asks for one throughout
        return [
            (self._plainer, wider),
            (self._stricter, wider),
            (self._without_measures, wider),
            (self._steered, steered),
        ]

    def _plainer(self, text: str, failed: list[Translation]) -> Masked | None:
        if self.source != "en" or not {Fault.NEGATION, Fault.UNTRANSLATED, Fault.UNRELATED} & set(faults_of(failed)):
            return None
        return self.protector.mask(plain) if (plain := wording.explicit(text[:1].upper() + text[1:])) != text else None

    def _stricter(self, text: str, failed: list[Translation]) -> Masked | None:
        """With the translation of each amount that went wrong put in, or a placeholder for it."""
        if faults_of(failed) == (Fault.REGISTER,):
            return None
        amounts = numerals.required(text, failed[0].text, self.source, self.target) if failed else []
        spans = [Span(start, end, wanted, literal=" " not in wanted) for start, end, wanted in amounts]
        return self.protector.mask(text, strict=not failed or Fault.TERM in failed[0].flags, more=spans)

    def _without_measures(self, text: str, failed: list[Translation]) -> Masked | None:
        """For a model that changes a unit even when it is given in the target language."""
        if Fault.UNIT not in faults_of(failed):
            return None
        measures = numerals.required(text, failed[0].text, self.source, self.target)
        return self.protector.mask(text, more=[Span(*measure, literal=True) for measure in measures])

    def _steered(self, text: str, failed: list[Translation]) -> Masked | None:
        return self.protector.mask(text) if {Fault.REGISTER, Fault.UNRELATED} & set(faults_of(failed)) else None

    def _again(self, text: str, failed: list[Translation]) -> Masked | None:
        if "context" in self.backend.abilities:
            return self.protector.mask(text)
        return self._plainer(text, failed) or self._stricter(text, failed)

    def _ask(self, masks: dict[Sentence, Masked], search: Search, earlier: _Found) -> _Found:
        """Candidates are judged in rounds, since few sentences need a second, and a model judges best in batches."""
        fitting = [sentence for sentence, masked in masks.items() if self.backend.fits(masked.text)]
        requests = [_request(sentence, masks[sentence]) for sentence in fitting]
        lists = self.backend.translate_batch(requests, search) if requests else []
        waiting = {each: self._usable(masks[each], beam, search) for each, beam in zip(fitting, lists, strict=True)}
        judged: _Found = {sentence: [] for sentence in masks}
        while turn := [(each, next_one) for each, rest in waiting.items() if (next_one := next(rest, None))]:
            for (sentence, _), translation in zip(turn, self._judge(turn, earlier, judged), strict=True):
                judged[sentence].append(translation)
                if translation.flags:
                    log.debug("%r for %r: %s", translation.text, sentence.text, ", ".join(translation.flags))
                if sum(search.plain or not each.flags for each in judged[sentence]) == search.nbest:
                    del waiting[sentence]
        return judged if search.plain else {sentence: _best(each) for sentence, each in judged.items()}

    def _judge(self, turn: list[tuple[Sentence, Translation]], earlier: _Found, siblings: _Found) -> list[Translation]:
        """Each with its faults. `siblings` were judged before it from the same beam, and tell whether that invents."""
        found = self.checks.faults([(sentence, translation.text) for sentence, translation in turn])
        doubted = {}
        for at, (sentence, translation) in enumerate(turn):
            (before, *_) = earlier.get(sentence) or [Translation("")]
            invents = any(_INVENTIONS & set(each.flags) for each in (before, *siblings[sentence]))
            unsure = invents or translation.score < _UNSURE * translation.length
            if unsure and all(each.flags for each in siblings[sentence]):
                doubted[at] = Candidate(translation.text, translation.score, translation.length)
            overlong = _INVENTIONS & {*before.flags, *found[at]}
            if not overlong and len(translation.text) + 5 < _SHRUNK * len(before.text):
                found[at].append(Fault.CLAUSE)
        for at in compress(doubted, unrelated(self.backend, list(doubted.values()))):
            found[at].append(Fault.UNRELATED)
        return [each._replace(flags=(*each.flags, *faults)) for (_, each), faults in zip(turn, found, strict=True)]

    def _usable(self, masked: Masked, candidates: Sequence[Candidate], search: Search) -> Iterator[Translation]:
        """The distinct ones that are whole, in their final spelling."""
        seen = {""}
        for candidate in candidates:
            text, intact = self._finish(masked, candidate.text)
            if search.plain:
                text = text.replace(UNKNOWN, "")
            elif not candidate.finished or UNKNOWN in text or loops(text, masked.text):
                continue
            if text not in seen:
                seen.add(text)
                yield Translation(text, candidate.score, candidate.length, () if intact else (Fault.TERM,))

    def _finish(self, masked: Masked, output: str) -> tuple[str, bool]:
        """With its letters, separators and masked words put right, and whether it had all of those."""
        text = repair(" ".join(output.replace("’", "'").split()), masked.text, self.target)
        return masked.restore(numerals.mend(text, masked.text, self.source, self.target))


def _request(sentence: Sentence, masked: Masked) -> Sentence:
    return dataclasses.replace(sentence, text=masked.text, terms=masked.terms)


def _best(judged: list[Translation]) -> list[Translation]:
    return [each for each in judged if not each.flags] or sorted(judged, key=lambda each: gravity(each.flags))[:1]
