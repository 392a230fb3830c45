"""Runs a recogniser over windows, with all that is the same for every back end."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from itertools import islice
from threading import Lock

from cascade import Audio, Hypothesis
from cascade.interface import Neighbourhood
from cascade.interface.recogniser import Clip, Recogniser, Recognition
from cascade.text.marks import bare

from ..runtime.batches import batch_by_count
from ..text.numbers.written import to_written
from . import guards
from .names import respelt
from .recognitions import best_words, clips_of, joined, reworded, shifted, spoken
from .seams import Seam, mend_end, mend_start, seam_between

WORDLESS = "speech may be missing"

# Seconds of speech that may pass without a new word. A translation need not follow the order of the speech.
_LONGEST_GAP, _LONGEST_GAP_TRANSLATED = 1.5, 5.0


class Transcriber:
    def __init__(self, recogniser: Recogniser, terms: Sequence[str], translating: bool, plain: bool) -> None:
        self._recogniser, self._terms, self._translating, self._plain = recogniser, terms, translating, plain
        self._longest_gap = _LONGEST_GAP_TRANSLATED if translating else _LONGEST_GAP
        self._turn = nullcontext() if recogniser.concurrent else Lock()

    def transcribe(self, batch: Sequence[Neighbourhood[Audio]]) -> list[tuple[Recognition, list[str]]]:
        """For each window, what was said, in the recording's time, and its flags."""
        windows = [each.segment for each in batch]
        found, flags = {}, {}
        for window, clip, recognition in self._recognised(windows, self._guarded):
            gap = clip.spoken(*guards.widest_gap(clip, best_words(recognition)))
            flags[window] = [WORDLESS] if gap > 2 * self._longest_gap and not recognition.speechless else []
            found[window] = shifted(recognition, clip.offset)
        if not (self._translating or self._plain):
            self._mend_seams(batch, found)
            found = {window: self._with_digits(each, window.language) for window, each in found.items()}
        return [(self._with_terms(found[window], window.language), flags[window]) for window in windows]

    def complete(self, clip: Clip, prefix: Sequence[str]) -> Hypothesis:
        hypothesis = self._recogniser.complete(replace(clip, terms=self._terms), prefix)
        if not self._terms:
            return hypothesis
        settled, new = hypothesis.words[: len(prefix)], hypothesis.words[len(prefix) :]
        return hypothesis.with_words([*settled, *respelt(new, self._terms)], clip.language)

    def _recognised(
        self, windows: Sequence[Audio], recognise: guards.BatchRecogniser
    ) -> Iterator[tuple[Audio, Clip, Recognition]]:
        # A batch is decoded until its longest text ends, so windows with about as much speech go together.
        waiting = sorted(windows, key=spoken, reverse=True)
        while waiting:
            count = len(batch_by_count(waiting, self._recogniser.batch_size())[0])
            batch, waiting = sorted(waiting[:count], key=lambda w: (w.path, w.start or 0)), waiting[count:]
            clips = list(clips_of(batch, self._terms))
            parts = [guards.no_longer_than(guards.LONGEST, clip) for clip in clips]
            found = iter(recognise([part for cut in parts for part in cut]))
            for window, clip, cut in zip(batch, clips, parts, strict=True):
                yield window, clip, joined(clip, cut, list(islice(found, len(cut))))

    def _guarded(self, clips: Sequence[Clip]) -> list[Recognition]:
        if self._plain:
            return self._recognise([replace(clip, thorough=True) for clip in clips])
        return guards.guarded(self._recognise, list(map(guards.levelled, clips)), self._longest_gap)

    def _recognise(self, clips: Sequence[Clip]) -> list[Recognition]:
        with self._turn:
            recognitions = self._recogniser.recognise_batch(clips)
        return [found if best_words(found) else replace(found, hypotheses=()) for found in recognitions]

    def _mend_seams(self, batch: Sequence[Neighbourhood[Audio]], found: dict[Audio, Recognition]) -> None:
        starts, ends = dict[Audio, Seam](), dict[Audio, Seam]()
        for before, window, after in batch:
            if any(word.start is not None for word in best_words(found[window])):
                if before and (seam := self._seam(before[-1], window)):
                    starts[window] = seam
                if after and (seam := self._seam(window, after[0])):
                    ends[window] = seam
        needed = list(dict.fromkeys(seam.bridge for seam in [*starts.values(), *ends.values()]))
        bridges = {
            bridge: best_words(shifted(words, clip.offset))
            for bridge, clip, words in self._recognised(needed, self._recognise)
        }
        for mend, seams in ((mend_start, starts), (mend_end, ends)):
            for window, seam in seams.items():
                found[window] = mend(found[window], seam, bridges[seam.bridge], window.language)

    def _seam(self, earlier: Audio, later: Audio) -> Seam | None:
        seam = seam_between(earlier, later)
        return seam if seam and (seam.may_cut_a_word or self._recogniser.form.punctuated is not False) else None

    def _with_digits(self, recognition: Recognition, language: str | None) -> Recognition:
        """A translator makes nonsense of "twenty seventeen"."""
        if language != "en" or not self._recogniser.spells_numbers:
            return recognition
        return reworded(recognition, to_written, language)

    def _with_terms(self, recognition: Recognition, language: str | None) -> Recognition:
        if not self._terms:
            return recognition
        terms = list(map(bare, self._terms)) if self._recogniser.form.cased is False else self._terms
        return reworded(recognition, partial(respelt, terms=terms), self._recogniser.written_language() or language)
