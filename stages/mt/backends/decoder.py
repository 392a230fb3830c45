"""One model, from text to text: beam search and forced scoring, in batches of like length on every core."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, TypeVar

from cascade.interface.context import Context
from cascade.interface.translator import Candidate, Formality
from cascade.models import pool, settings
from cascade.models.devices import pick_device

from ...runtime.batches import GpuBatches
from ..directions import Direction, card
from .conversion import GRAPHS, prepare
from .pieces import Pieces
from .search import MAX_PIECES, Request, ScoredPieces, tagged

if TYPE_CHECKING:
    from .ctranslate import CTranslate
    from .t5 import OnnxT5

T = TypeVar("T")

# Sizes of batches, in source pieces times the hypotheses under way for each. With t5-base, one takes about 0.17 MB.
_ALL_CORES = 4096  # shared out, so that memory does not grow with the cores
_LARGEST = 2048
_WORTH_SPLITTING = 512  # each step reads all the weights, however few its rows
_GPU = 32_768


class Decoder:
    """The model itself is loaded on first use."""

    def __init__(self, direction: Direction, device: str, context: Context) -> None:
        self.direction, self.device, self.context = direction, pick_device(device), context
        self.folder = prepare(direction.model, self.device)
        self.source, self.target = _tokenizers(self.folder)
        self._onnx = self.device == "cpu" and (self.folder / GRAPHS).exists()
        config = {} if self._onnx else settings(str(self.folder), "config.json")
        # Models from transformers expect the caller to end the source. OpenNMT's, which start on <s>, have no end.
        unended = not config.get("add_source_eos") and config.get("decoder_start_token", "<s>") != "<s>"
        self._source_end = ["</s>"] if self._onnx or unended else []
        self._end = config.get("eos_token", "</s>")
        self._start = [direction.target_tag] if direction.target_tag else []
        self._gpu = GpuBatches(_GPU) if self.device == "cuda" else None
        self._loading = Lock()
        self._takes_formality = bool(card(direction.model).get("formality"))

    def with_formality(self, sentence: str, formality: Formality | None) -> str:
        """The sentence with its tag, if the model has learnt one."""
        return tagged(sentence, formality) if formality and self._takes_formality else sentence

    def translate(self, sentences: Sequence[str], request: Request) -> list[list[Candidate]]:
        """What is left in the beam for each sentence, best first."""
        sources, request = list(map(self._encode, sentences)), replace(request, forced=[*self._start, *request.forced])
        width = min(request.beam, 2) if self._onnx and request.prune else request.beam
        beams = self._in_batches(
            [width * len(source) for source in sources],
            lambda batch: self._for_throughput.search([sources[index] for index in batch], request),
        )
        return [list(map(self._candidate, beam)) for beam in beams]

    def complete(self, sentence: str, prefix: str, beam: int) -> list[Candidate]:
        """What may follow the words with which a translation must begin. It does not lengthen the last of them."""
        request = Request(beam, forced=(self._start + self.target.encode(prefix))[: MAX_PIECES - 1])
        while True:
            (found,) = self._for_latency.search([self._encode(sentence)], request)
            apart = [each for each in found if not prefix or not "".join(each.pieces)[:1].isalnum()]
            if apart or len(request.not_first) >= 3:
                return list(map(self._candidate, apart or found))
            request = replace(request, not_first=[*request.not_first, found[0].pieces[0]])

    def score(self, pairs: Sequence[tuple[str, str]]) -> list[Candidate]:
        """How likely the model finds each translation, given its source."""
        sources = [self._encode(source) for source, _ in pairs]
        targets = [self._start + self.target.encode(target) for _, target in pairs]
        scored = self._in_batches(
            [2 * (len(source) + len(target)) for source, target in zip(sources, targets, strict=True)],
            lambda batch: self._for_throughput.score([sources[i] for i in batch], [targets[i] for i in batch]),
        )
        skipped = len(self._start)
        return [Candidate(text, sum(s[skipped:]), len(s) - skipped) for (_, text), s in zip(pairs, scored, strict=True)]

    def size(self, sentence: str) -> int:
        return len(self._encode(sentence))

    def _encode(self, sentence: str) -> list[str]:
        tag = [self.direction.source_tag] if self.direction.source_tag else []
        return tag + self.source.encode(self.direction.prompt + sentence) + self._source_end

    def _candidate(self, hypothesis: ScoredPieces) -> Candidate:
        finished = hypothesis.pieces[-1:] == [self._end]
        text = self.target.decode(hypothesis.pieces[:-1] if finished else hypothesis.pieces)
        return Candidate(text, hypothesis.score, len(hypothesis.pieces), finished)

    def _in_batches(self, sizes: list[int], run: Callable[[Sequence[int]], list[T]]) -> list[T]:
        if not sizes:
            return []
        with self._loading:
            _ = self._for_throughput
        order = sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True)
        if self._gpu:
            found = self._gpu.run(run, order, sizes.__getitem__)
        else:
            found = [result for batch in self.context.map(run, self._batches(order, sizes)) for result in batch]
        results = dict(zip(order, found, strict=True))
        return [results[index] for index in range(len(sizes))]

    def _batches(self, waiting: list[int], sizes: list[int]) -> Iterator[list[int]]:
        """For a processor. They shrink towards the end, so that the cores finish together."""
        cores = self.context.threads
        left = sum(sizes) * 6 // 5  # a fifth more, for the padding
        while waiting:
            size = min(max(_WORTH_SPLITTING, left // cores), _LARGEST, _ALL_CORES // cores)
            count = max(1, size // sizes[waiting[0]])
            batch, waiting = waiting[:count], waiting[count:]
            left -= sum(sizes[index] for index in batch) * 6 // 5
            yield batch

    @cached_property
    def _for_throughput(self) -> "OnnxT5 | CTranslate":
        """A batch on each core."""
        return self._load(self.context.threads if self.device == "cpu" else 1, 1)

    @cached_property
    def _for_latency(self) -> "OnnxT5 | CTranslate":
        """Every core on one sentence."""
        return self._load(1, self.context.threads)

    def _load(self, workers: int, threads: int) -> "OnnxT5 | CTranslate":
        if self._onnx:
            from .t5 import OnnxT5

            return OnnxT5(self.folder / GRAPHS, threads)
        from .ctranslate import CTranslate

        return CTranslate(self.folder, self.device, workers, threads)


def _tokenizers(folder: Path) -> tuple[Pieces, Pieces]:
    files = [path for path in folder.iterdir() if path.suffix in (".model", ".spm") or path.name == "tokenizer.json"]
    source, target = (pool.loaded(files, side, partial(Pieces.find, folder, side)) for side in ("source", "target"))
    return source, target
