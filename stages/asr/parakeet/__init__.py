"""NVIDIA's Parakeet TDT models, on ONNX Runtime."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta
from msgspec.structs import replace

from cascade import Hypothesis, Model, models
from cascade.interface import Configurable, Device, Positive
from cascade.interface.context import Context
from cascade.interface.recogniser import Clip, Recogniser, Recognition
from cascade.models.devices import onnx_device
from cascade.records import WRITTEN, lattices
from cascade.records.typedfile import Header

from ...lm.query import LanguageModel, check_ngram_model
from ..recognise import Recognise

if TYPE_CHECKING:
    from ...runtime.graph import Array
    from .guide import Guide
    from .pace import Timeline

DEFAULT = Model("nvidia/parakeet-tdt-0.6b-v3")
LANGUAGES = frozenset("bg cs da de el en es et fi fr hr hu it lt lv mt nl pl pt ro ru sk sl sv uk".split())  # noqa: SIM905

# The search's width, and its margin in log-probability: where one text is wanted, and where alternatives are.
_BEAM, _MARGIN = 4, 6.0
_WIDE_BEAM, _WIDE_MARGIN = 12, 10.0
# Unclear speech shares its probability among many readings, and saying nothing would beat each of them.
_BLANK_PENALTY = 1.0


class ParakeetOptions(Configurable):
    lm: Annotated[Model | None, "An ARPA or KenLM file, or a folder from train-lm."] = None
    lm_weight: Annotated[float, Meta(gt=0), "The weight of the language model against the acoustic one."] = 0.2
    word_penalty: Annotated[float, "Added to the score of each word when there is an `lm`."] = 1.0
    hotwords: Annotated[tuple[str, ...], "Names and phrases to favour, besides the glossary's."] = ()
    boost: Annotated[float, "Added to the score of each word of a hotword."] = 6.0
    tempo: Annotated[float, Meta(ge=1, le=1.5), "Above 1, cut pauses and hear faster: less time, more errors."] = 1.0


class ParakeetRecogniser(ParakeetOptions, Recogniser):
    """Decodes greedily, unless a beam, alternatives, a language model or terms are asked for."""

    beam: int | None = None
    nbest: int = 1
    lattice: bool = False
    plain: bool = False
    device: Device = "auto"

    abilities = frozenset({"nbest", "lattice", "prefix", "terms"})
    form = WRITTEN
    spells_numbers = True
    concurrent = True

    @classmethod
    def accepts(cls, model: Model) -> bool:
        return models.settings(model, "config.json").get("model_type") == "parakeet_tdt"

    def serves(self, language: str) -> bool:
        """Another checkpoint may have been trained on any language."""
        return language in LANGUAGES or self.model.partition("@")[0] != DEFAULT

    def load(self, context: Context) -> None:
        from .network import Network
        from .vocabulary import Vocabulary

        self._network = Network(self.model, onnx_device(self.device), 0.0 if self.plain else _BLANK_PENALTY)
        self._vocabulary = Vocabulary(self.model, self._network.blank + 1)
        self._lm = LanguageModel(self.lm) if self.lm else None
        self._guide = lru_cache(1)(self._guide_with)

    def recognise(self, clip: Clip) -> Recognition:
        return self.decode(*self.encode(clip), clip)

    def recognise_batch(self, clips: Sequence[Clip]) -> list[Recognition]:
        """The longest go first, so that the cores finish together. A short job's only clip gets them all."""
        self._network.encoder.expect(len(clips))
        if len(clips) == 1 and not self._network.encoder.packed:
            return [self.decode(*self.encode(clips[0], self.context.share), clips[0])]
        order = sorted(range(len(clips)), key=lambda n: clips[n].seconds, reverse=True)
        found = dict(zip(order, self.context.map(self.recognise, [clips[n] for n in order]), strict=True))
        return [found[n] for n in range(len(clips))]

    def batch_size(self) -> int:
        return Recognise.shard

    def complete(self, clip: Clip, prefix: Sequence[str]) -> Hypothesis:
        self._network.encoder.expect(1)
        return self._greedy(*self.encode(clip, self.context.threads), prefix)

    def encode(self, clip: Clip, threads: int = 1) -> "tuple[Array, Timeline]":
        """The encoder's frames, and when each was said."""
        from .features import log_mel
        from .pace import hurried, unhurried

        mel = log_mel(clip.samples, self._network.bands)
        hurry = self.tempo > 1 and not (clip.thorough or self.plain)
        mel, timeline = hurried(mel, clip.samples, clip.speech, self.tempo) if hurry else unhurried(mel)
        return self._network.encode(mel, threads), timeline

    def decode(self, encoded: "Array", timeline: "Timeline", clip: Clip) -> Recognition:
        from .search import Search

        guide, wide = self._guide(tuple(clip.terms)), self.lattice or self.nbest > 1
        if not (wide or guide.has_scores or (self.beam or 1) > 1):
            hypothesis = self._greedy(encoded, timeline)
            return Recognition([hypothesis] if hypothesis.text else [])
        beam, margin = (_WIDE_BEAM, _WIDE_MARGIN) if wide else (_BEAM, _MARGIN)
        graph = Search(self._network, self._vocabulary, guide, timeline, self.beam or beam, margin).lattice(encoded)
        graph = replace(graph, language=clip.language)
        if guide.has_scores:
            graph = guide.rescored(graph, margin, self.beam or beam)
        return Recognition(lattices.as_text(graph, self.nbest).hypotheses, graph if self.lattice else None)

    def _greedy(self, encoded: "Array", timeline: "Timeline", prefix: Sequence[str] = ()) -> Hypothesis:
        from .greedy import decode

        emissions = decode(self._network, encoded, self._vocabulary.tokens(" ".join(prefix)) if prefix else ())
        scores = {"asr": round(sum(each.log_probability for each in emissions), 4), "asr_length": len(emissions)}
        return Hypothesis("", scores=scores).with_words(self._vocabulary.words(emissions, timeline))

    def _guide_with(self, terms: Sequence[str]) -> "Guide":
        from .guide import Guide

        weights = {"lm_weight": self.lm_weight, "word_penalty": self.word_penalty, "boost": self.boost}
        return Guide(self._vocabulary.pieces, self._lm, [*self.hotwords, *terms], **weights)


class Parakeet(ParakeetOptions, Recognise):
    """Recognise speech in 25 European languages with Parakeet, giving timed words, n-best lists or word lattices.

    This is `recognise`, for these models alone. It can search with an n-gram language model and hotwords.
    """

    model: Annotated[Model, "A Parakeet TDT model in the layout of transformers."] = DEFAULT
    beam: Annotated[
        Positive | None,
        "Paths that are followed at once: by default 1, or 4 with `lm` or terms, or 12 for alternatives.",
    ] = None

    backend = ParakeetRecogniser

    def describe(self, given: Header, output: Header) -> Header:
        if self.lm and not self.lm.pending:
            check_ngram_model(self.lm)
        return super().describe(given, output)
