"""The `subtitles` stage."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace as changed
from math import inf
from typing import Annotated

from msgspec.structs import replace

from cascade import CascadeError, Cue, DocumentStage, Hypothesis, Records, Text, Word
from cascade.languages import join_words
from cascade.subtitling import LimitOptions, Limits

from .breaks import Breakable
from .cutting import cut, share
from .overlay import Overlay
from .spoken import phrases, spoken_words
from .timing import GAP, schedule

log = logging.getLogger(__name__)

_LEAST_LENGTH = 0.8  # of the best translation; a shorter one has probably left something out


class Subtitles(LimitOptions, DocumentStage[Text, Cue]):
    """Cut sentences into subtitles that can be read in time, without dropping a word.

    Each sentence stays inside its own time and the silence after it. Where that is too short, a shorter translation
    from its n-best list is taken. Cues that still break a limit are reported.
    """

    bilingual: Annotated[bool, "Show the original under the translation."] = False
    timing: Annotated[Records[Cue] | None, "Subtitles whose times and styling to keep, with the new text."] = None

    def load(self) -> None:
        self._templates: dict[str, list[Cue]] = defaultdict(list)
        for cue in self.timing or ():
            self._templates[cue.document].append(cue)

    def process(self, document: Sequence[Text]) -> Iterable[Cue]:
        cues = list(self._compose(document) if self.timing is None else self._overlay(document))
        self._report(cues)
        return cues

    def _compose(self, document: Sequence[Text]) -> Iterator[Cue]:
        spoken = [spoken_words(sentence) for sentence in document]
        deadlines = [inf] * len(document)
        for n in reversed(range(len(document) - 1)):
            following = spoken[n + 1][0].start if spoken[n + 1] else None
            deadlines[n] = deadlines[n + 1] if following is None else following
        cues: list[Cue] = []
        free = 0.0
        for sentence, words, deadline in zip(document, spoken, deadlines, strict=True):
            if not words:
                cues += [] if sentence.row is None else [sentence.to(Cue, id=f"{sentence.id}.1")]
                continue
            start = words[0].start or 0
            if start < free - self.longest:  # the rows of a manifest can each have their own clock
                free = 0.0
            drafts: list[tuple[int, int, list[Cue]]] = []
            for text in _wordings(sentence):
                draft = self._draft(sentence, text, words, (free, deadline if deadline >= start else inf))
                drafts.append((sum(len(self._broken(cue)) for cue in draft), len(drafts), draft))
                if not drafts[-1][0]:
                    break
            first, *rest = min(drafts)[2]
            cues[-1:] = self._joined(cues[-1], first) if cues else [first]
            cues += rest
            free = 0.0 if cues[-1].end is None else cues[-1].end + GAP
        yield from cues

    def _draft(self, sentence: Text, text: str, words: Sequence[Word], free: tuple[float, float]) -> list[Cue]:
        """The cues for one wording of a sentence. None of them spans a long pause."""
        limits, parts = self._limits(sentence), phrases(words)
        shares = share(Breakable(text, limits), parts)
        shown = [(part, piece) for part, piece in zip(parts, shares, strict=True) if piece]
        cues: list[Cue] = []
        for n, (part, piece) in enumerate(shown):
            original = self._original(part) if self._is_bilingual(sentence) else None
            pieces = cut(Breakable(piece, limits), part, original)
            spans: Sequence[tuple[float | None, float | None]] = [(None, None)] * len(pieces)
            if part[0].start is not None:
                deadline = shown[n + 1][0][0].start if n + 1 < len(shown) else free[1]
                speech = [(piece.spoken[0].start or 0, piece.spoken[-1].end or 0) for piece in pieces]
                reading = [limits.reading_time(piece.lines) for piece in pieces]
                spans = schedule(speech, reading, (free[0], deadline or 0), limits)
                free = (spans[-1][1] + GAP, free[1])
            for each, (start, end) in zip(pieces, spans, strict=True):
                cue = sentence.to(Cue, id=f"{sentence.id}.{len(cues) + 1}", start=start, end=end, lines=each.lines)
                cues.append(_with_original(cue, self._original(each.spoken).lines()) if original else cue)
        return cues

    def _joined(self, cue: Cue, following: Cue) -> list[Cue]:
        """Two sentences' cues, as one if either would only flash by and they fit together."""
        alike = all(getattr(cue, name) == getattr(following, name) for name in ("speaker", "language", "row"))
        if not alike or cue.style or cue.start is None or cue.end is None or not following.start or not following.end:
            return [cue, following]
        if (
            min(cue.end - cue.start, following.end - following.start) >= self.shortest
            or following.start > cue.end + 0.5
        ):
            return [cue, following]
        text = Breakable(join_words(cue.lines + following.lines, cue.language), self.limits(cue.language))
        both = replace(cue, end=following.end, lines=text.lines())
        return [both] if set(self._broken(both)) <= {"reading speed"} else [cue, following]

    def _overlay(self, document: Sequence[Text]) -> Iterator[Cue]:
        name, first = document[0].document, max(document[:20], key=lambda sentence: len(sentence.text))
        limits = self._limits(first)
        if name not in self._templates and len(self._templates) != 1:
            raise CascadeError(f"timing has no subtitles for '{name}'")
        template = self._templates.get(name) or next(iter(self._templates.values()))
        overlay = Overlay(template)
        for sentence in document:
            if words := spoken_words(sentence):
                if words[0].start is None:
                    raise CascadeError(f"'{sentence.id}' has no times, so it cannot be laid over existing cues")
                text = min(_wordings(sentence), key=lambda text: overlay.excess(text, words, limits) > 0)
                overlay.add(text, words, limits)
        for cue, before in zip(overlay.filled(limits), template, strict=True):
            cue = replace(cue, document=name, collection=document[0].collection)
            yield _with_original(cue, [join_words(before.lines, before.language)]) if self.bilingual else cue

    def _is_bilingual(self, sentence: Text) -> bool:
        return self.bilingual and sentence.best.source is not None

    def _limits(self, sentence: Text) -> Limits:
        limits = self.limits(sentence.language, sentence.text)
        return changed(limits, lines=max(1, self.lines // 2)) if self._is_bilingual(sentence) else limits

    def _original(self, words: Sequence[Word]) -> Breakable:
        limits = self.limits(None, "".join(word.text for word in words))
        text = join_words((word.text for word in words), limits.language)
        return Breakable(text, changed(limits, lines=max(1, self.lines // 2)))

    def _broken(self, cue: Cue) -> list[str]:
        return self.limits(cue.language, "".join(cue.lines[:1])).broken_by(cue)

    def _report(self, cues: Sequence[Cue]) -> None:
        shown = [cue for cue in cues if cue.lines]
        broken = [f"{n} ({', '.join(names)})" for n, cue in enumerate(shown, 1) if (names := self._broken(cue))]
        if broken:
            listed = ", ".join(broken[:10]) + ("; `cascade score subtitles --json` lists all" if broken[10:] else "")
            log.warning("%s: %d of %d cues break a limit: %s", shown[0].document, len(broken), len(shown), listed)


def _wordings(sentence: Text) -> list[str]:
    """The best text, then any shorter translations. A transcript's other hypotheses are not what was said."""
    best: Hypothesis = sentence.best
    shorter = [
        hypothesis.text
        for hypothesis in sentence.hypotheses[1:]
        if best.source and not best.words and _LEAST_LENGTH <= len(hypothesis.text) / len(best.text) < 1
    ]
    return [best.text.strip(), *shorter]


def _with_original(cue: Cue, original: Sequence[str]) -> Cue:
    lines = (*cue.lines, *filter(None, original))
    return replace(cue, lines=lines, style={**cue.style, "translated": str(len(cue.lines))})
