"""Runs one model in CTranslate2: beam search and forced scoring, in batches of like length on every core."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from cascade.context import Context
from cascade.devices import compute_type, pick_device
from cascade.errors import CascadeError

from ..training.batches import batch_by_size
from .conversion import prepare
from .directions import Direction, settings
from .pieces import Pieces

MAX_PIECES = 500  # Marian's positions end at 512

_BATCH = {"cpu": 2048, "cuda": 32_768}  # source pieces times beam


class Candidate(NamedTuple):
    text: str
    score: float = 0.0  # the summed log-probability
    length: int = 0  # in pieces, with the end of the sentence
    finished: bool = True


class Decoder:
    """A model that is loaded on first use."""

    def __init__(self, direction: Direction, device: str, context: Context) -> None:
        self.direction, self.device, self.context = direction, pick_device(device), context
        self.folder = prepare(direction.model)
        self.source, self.target = Pieces.find(self.folder, "source"), Pieces.find(self.folder, "target")
        config = settings(str(self.folder), "config.json")
        # Models from transformers expect the caller to end the source. OpenNMT's, which start on <s>, have no end.
        unended = not config.get("add_source_eos") and config.get("decoder_start_token", "<s>") != "<s>"
        self._source_end = ["</s>"] if unended else []
        self._end = config.get("eos_token", "</s>")
        self._start = [direction.target_tag] if direction.target_tag else []
        self._batch = _BATCH[self.device]

    def translate(self, sentences: Sequence[str], beam: int, unknown: bool = True) -> list[list[Candidate]]:
        """The whole beam for each sentence, best first. `unknown` says whether it may hold the unknown token."""
        sources = [self._encode(sentence) for sentence in sentences]

        def run(batch: list[int]) -> list[list[Candidate]]:
            chosen = [sources[index] for index in batch]
            results = self._search(self._workers, chosen, self._start, beam, disable_unk=not unknown)
            return [self._candidates(result, len(self._start)) for result in results]

        return self._in_batches([beam * len(source) for source in sources], run)

    def complete(self, sentence: str, prefix: str, beam: int) -> list[Candidate]:
        """What may follow the words with which a translation must begin. It never lengthens the last of them."""
        source, forced = self._encode(sentence), self._start + self.target.encode(prefix)
        banned: list[list[str]] = []
        while True:
            (result,) = self._search(self._team, [source], forced, beam, suppress_sequences=banned)
            following = result.hypotheses[0][len(forced) :][:1]
            if not prefix or not following or not following[0][0].isalnum() or len(banned) == 3:
                return self._candidates(result, len(forced))
            banned.append(forced[-2:] + following)

    def score(self, pairs: Sequence[tuple[str, str]]) -> list[Candidate]:
        """How likely the model finds each translation, given its source."""
        sources = [self._encode(source) for source, _ in pairs]
        targets = [self._start + self.target.encode(target) for _, target in pairs]

        def run(batch: list[int]) -> list[Candidate]:
            results = self._workers.score_batch(
                [sources[index] for index in batch], [targets[index] for index in batch], max_input_length=MAX_PIECES
            )
            scores = (result.log_probs[len(self._start) :] for result in results)
            return [Candidate(pairs[index][1], sum(s), len(s)) for index, s in zip(batch, scores, strict=True)]

        return self._in_batches([len(s) + 2 * len(t) for s, t in zip(sources, targets, strict=True)], run)

    def size(self, sentence: str) -> int:
        return len(self._encode(sentence))

    def _encode(self, sentence: str) -> list[str]:
        tag = [self.direction.source_tag] if self.direction.source_tag else []
        return tag + self.source.encode(self.direction.prompt + sentence) + self._source_end

    def _search(self, translator: Any, sources: list[list[str]], forced: list[str], beam: int, **options: Any) -> Any:
        return translator.translate_batch(
            sources,
            [forced] * len(sources) if forced else None,
            beam_size=beam,
            num_hypotheses=beam,
            max_input_length=0,
            max_decoding_length=min(MAX_PIECES, len(forced) + 3 * max(map(len, sources)) + 8),
            return_scores=True,
            return_end_token=True,
            **options,
        )

    def _candidates(self, result: Any, skipped: int) -> list[Candidate]:
        candidates = []
        for pieces, mean in zip(result.hypotheses, result.scores, strict=True):
            finished = pieces[-1:] == [self._end]
            text = self.target.decode(pieces[skipped : len(pieces) - finished])
            candidates.append(Candidate(text, mean * len(pieces), len(pieces) - skipped, finished))
        return candidates

    def _in_batches(self, sizes: list[int], run: Callable[[list[int]], list[Any]]) -> list[Any]:
        if not sizes:
            return []
        _ = self._workers  # loaded here, and not by each thread
        while True:
            limit = min(self._batch, max(sum(sizes) // self.context.threads, 256))
            # The longest go first, so that no core is left with a slow batch at the end.
            batches = batch_by_size(range(len(sizes)), sizes.__getitem__, limit)[::-1]
            try:
                done = self.context.map(run, batches)
                break
            except RuntimeError as error:
                if "out of memory" not in str(error) or len(batches) == len(sizes):
                    raise
                self._batch = limit // 2
        results = {i: r for batch, each in zip(batches, done, strict=True) for i, r in zip(batch, each, strict=True)}
        return [results[index] for index in range(len(sizes))]

    @cached_property
    def _workers(self) -> Any:
        """For throughput: a batch on each core."""
        return self._load(self.context.threads if self.device == "cpu" else 1, 1)

    @cached_property
    def _team(self) -> Any:
        """For latency: every core on one sentence."""
        return self._load(1, self.context.threads)

    def _load(self, workers: int, threads: int) -> Any:
        import ctranslate2

        try:
            return ctranslate2.Translator(
                str(self.folder),
                self.device,
                compute_type=compute_type(self.device),
                inter_threads=workers,
                intra_threads=threads,
            )
        except (RuntimeError, ValueError) as error:
            raise CascadeError(f"cannot load model '{self.direction.model}': {error}") from error
