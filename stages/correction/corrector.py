"""A model folder from `train-correction`, at work."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from cascade.context import Context
from cascade.errors import CascadeError
from cascade.records import Text

from .edits import Change, apply
from .passages import Method, Passage, cut
from .safety import Domain
from .style import Style

SETTINGS = "correction.json"
MethodName = Literal["tagger", "seq2seq", "symspell"]


class Settings(msgspec.Struct):
    method: MethodName | None  # also the name of its subfolder; None if nothing helped
    threshold: float | None
    held_out: dict[str, float]  # word error rates: uncorrected, and with each method that was tried
    style: Style
    domain: Domain


class Corrector:
    def __init__(self, folder: Path, context: Context, device: str) -> None:
        try:
            self.settings = msgspec.json.decode((folder / SETTINGS).read_bytes(), type=Settings)
        except (OSError, msgspec.DecodeError) as error:
            raise CascadeError("is not a model made by train-correction", folder) from error
        self.method = self.settings.method and _load(self.settings.method, folder, context, device)

    def correct(self, segments: Sequence[Text]) -> list[Text]:
        """Correct every hypothesis, and give each its former self as `source`."""
        style, changes = self.settings.style, self._changes(segments)
        return [
            segment.with_hypotheses(
                replace(
                    old.with_words(style.restore(old.split(), made), segment.language)
                    if (made := changes.get((number, rank)))
                    else old,
                    source=old,
                )
                for rank, old in enumerate(segment.hypotheses)
            )
            for number, segment in enumerate(segments)
        ]

    def _changes(self, segments: Sequence[Text]) -> dict[tuple[int, int], list[Change]]:
        """By segment and rank."""
        settings = self.settings
        if not self.method or settings.threshold is None:
            return {}
        places: list[tuple[int, Passage]] = []
        for number, segment in enumerate(segments):
            lists = [settings.style.keys(word.text for word in each.split()) for each in segment.hypotheses]
            passages = (example.passage for rank in range(len(lists)) for example in cut(lists, rank))
            places += [(number, passage) for passage in passages if settings.domain.includes(passage.words)]
        changes: dict[tuple[int, int], list[Change]] = {}
        for start in range(0, len(places), 512):
            batch = places[start : start + 512]
            for (number, passage), proposals in zip(batch, self.method.propose([p for _, p in batch]), strict=True):
                sure = [proposal.change for proposal in proposals if proposal.confidence >= settings.threshold]
                if sure and settings.domain.admits(apply(passage.words, sure)):
                    changes.setdefault((number, passage.rank), []).extend(c.moved(passage.offset) for c in sure)
        return changes


def _load(method: MethodName, folder: Path, context: Context, device: str) -> Method:
    if method == "tagger":
        from .tagging import EditTagger

        return EditTagger.load(folder / method, context, device)
    if method == "seq2seq":
        from .rewriting import Rewriter

        return Rewriter(folder / method, context, device)
    from .spelling import Speller

    return Speller(folder / method)
