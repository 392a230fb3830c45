"""The back end for encoder-decoder models: T5, Marian, M2M-100, NLLB and CTranslate2 folders."""

import re
from collections.abc import Sequence
from contextlib import suppress

from cascade.errors import CascadeError
from cascade.interface import Model
from cascade.interface.context import Context
from cascade.interface.translator import Candidate, Search, Sentence, Translator
from cascade.models import has_file, is_address, settings
from cascade.models.routes import T5

from .. import directions, first_use
from .adapters import base_of
from .conversion import check_convertible
from .decoder import Decoder
from .search import Request
from .steering import steered

_MAX_PIECES = 160  # beyond that, models start to leave clauses out
_PUBLISHED_T5 = re.compile(r"(google-t5/)?t5-(small|base|large|3b|11b)(@.*)?")  # they learnt from parliament and news


class Seq2Seq(Translator):
    """Translates each sentence alone, by beam search."""

    abilities = frozenset({"nbest", "prefix", "scoring"})
    batch = 512

    @classmethod
    def accepts(cls, model: Model) -> bool:
        if is_address(model):
            return False
        family = settings(model, "config.json").get("model_type")
        return family in (None, "t5", "mt5", "marian", "m2m_100") or has_file(model, "model.bin")

    @classmethod
    def source_language(cls, model: str) -> str | None:
        return directions.source_language(model)

    def check(self) -> None:
        if self.model != T5:
            check_convertible(self.model)
        self._direction(self.source)

    def also_reads(self, language: str) -> bool:
        with suppress(CascadeError):
            return bool(self._direction(language).target_tag)  # only such models are told the source's language too
        return False

    def knows_conversation(self) -> bool:
        return not _PUBLISHED_T5.fullmatch(base_of(self.model))

    def load(self, context: Context) -> None:
        first_use.require(self._direction(self.source), self.device, context)
        self._decoder = Decoder(self._direction(self.source), self.device, context)

    def translate_batch(self, sentences: Sequence[Sentence], search: Search) -> list[list[Candidate]]:
        whole_beam = search.nbest > 1 or search.retry or search.plain
        request = Request(search.beam, prune=not whole_beam, unknown=not search.retry)
        if search.register:
            return steered(self._decoder, [each.text for each in sentences], search.register, request)
        sources = [self._decoder.with_formality(each.text, each.formality) for each in sentences]
        return self._decoder.translate(sources, request)

    def complete(self, sentence: Sentence, prefix: str, search: Search) -> list[Candidate]:
        return self._decoder.complete(
            self._decoder.with_formality(sentence.text, sentence.formality), prefix, search.beam
        )

    def score(self, pairs: Sequence[tuple[str, str]]) -> list[Candidate]:
        return self._decoder.score(pairs)

    def knows(self, character: str) -> bool:
        return self._decoder.source.knows(character)

    def fits(self, text: str) -> bool:
        return self._decoder.size(text) <= _MAX_PIECES

    def _direction(self, source: str) -> directions.Direction:
        return directions.direction(self.model, source, self.variety or self.target)
