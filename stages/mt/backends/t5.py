"""Runs T5 on a processor with ONNX Runtime, where a hypothesis costs time only for as long as it is in the running."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from ...runtime.beams import Beam, BeamSearch, run_searches
from ...runtime.graph import Array
from ...runtime.history import MASKED, History, Memory
from ...runtime.session import LargeGraph, open_session
from .search import Request, ScoredPieces

_START, _END, _UNKNOWN = 0, 1, 2


class OnnxT5:
    """Any number of threads may use it at once."""

    def __init__(self, folder: Path, threads: int) -> None:
        self.encoder, self._threads = LargeGraph.open(folder / "encoder.onnx"), threads
        self.decoder = open_session(folder / "decoder.onnx", threads, small_steps=True)
        self.embeddings = np.load(folder / "embeddings.npy", mmap_mode="r")
        self.positions = dict(np.load(folder / "positions.npz"))
        self.pieces: list[str] = json.loads((folder / "pieces.json").read_bytes())
        self.memory = Memory()
        self._ids = {piece: id for id, piece in enumerate(self.pieces)}

    def search(self, sources: Sequence[Sequence[str]], request: Request) -> list[list[ScoredPieces]]:
        forced = self.ids(request.forced)
        banned = [_START, *self.ids(request.banned)] + ([] if request.unknown else [_UNKNOWN])
        batch = _Batch(self, [self.ids(source) for source in sources], request.beam * len(sources))
        first = batch.step(np.array([[_START, *forced]] * len(sources)))[:, -1]
        first[:, banned + self.ids(request.not_first) + ([] if forced else [_END])] = MASKED
        searches = [_TranslationSearch(request.beam, request.prune, request.limit(source)) for source in sources]
        run_searches(searches, first, partial(batch.extend, banned=banned))
        return [
            [ScoredPieces([self.pieces[id] for id in beam.tokens], beam.score) for beam in search.best()]
            for search in searches
        ]

    def score(self, sources: Sequence[Sequence[str]], targets: Sequence[Sequence[str]]) -> list[list[float]]:
        ids = _pad([[_START, *self.ids(target), _END] for target in targets])
        batch = _Batch(self, [self.ids(source) for source in sources], len(sources))
        log_probabilities = batch.step(ids[:, :-1], keep=False)
        chosen = np.take_along_axis(log_probabilities, ids[:, 1:, None], -1)[..., 0]
        return [row[: len(target) + 1].tolist() for row, target in zip(chosen, targets, strict=True)]

    def ids(self, pieces: Sequence[str]) -> list[int]:
        return [self._ids.get(piece, _UNKNOWN) for piece in pieces]

    def encode(self, ids: Array) -> dict[str, Array]:
        """What the decoder is to know of each sentence."""
        positions, real = np.arange(ids.shape[1]), ids != _START
        padding = np.where(real, 0, MASKED)[:, None, None]
        inputs = {
            "embedded": self.embed(ids[real]),
            "bias": self.bias("encoder", positions, positions) + padding,
            "places": real.cumsum().reshape(ids.shape) - 1,
            "real": np.argwhere(real),
        }
        self.encoder.expect(1)
        session = self.encoder.session(self._threads)
        outputs, names = session.run(None, inputs), (output.name for output in session.get_outputs())
        return dict(zip(names, outputs, strict=True)) | {"padding": padding}

    def embed(self, ids: Array) -> Array:
        return np.asarray(self.embeddings[ids] * self.positions["scale"][ids, None])

    def bias(self, side: str, queries: Array, keys: Array) -> Array:
        """Heads by queries by keys, given their positions."""
        table = self.positions[side]
        limit = table.shape[1] // 2
        return np.asarray(table[:, np.clip(keys - queries[:, None], -limit, limit) + limit])


class _Batch:
    """The decoder partway through its translations, with a row for each hypothesis under way."""

    def __init__(self, model: OnnxT5, sources: list[list[int]], rows: int) -> None:
        self.model, self.by_sentence = model, model.encode(_pad(sources))
        _, heads, _, features = self.by_sentence["v0"].shape
        integers = [name for name, array in self.by_sentence.items() if array.dtype == np.int8]
        self.history = History(model.memory, len(integers) // 2, rows, heads, features)
        # The source's keys and values, in one block so that a row of them is copied at once.
        self.source = np.empty((len(integers), rows, self.by_sentence["v0"][0].size), np.int8)
        self.by_row = {}
        for name, layer in zip(integers, self.source, strict=True):
            self.by_row[name] = layer.reshape(rows, *self.by_sentence[name].shape[1:])
            self.by_row[name][: len(sources)] = self.by_sentence.pop(name)
        self.sentences = np.full(rows, -1)  # whose source each row holds
        self.sentences[: len(sources)] = range(len(sources))

    def step(self, ids: Array, keep: bool = True) -> Array:
        """Log-probabilities after each of these further tokens of each row."""
        rows, added = ids.shape
        inputs = self.history.inputs(rows, self.model.bias("decoder", *self.history.positions(added)))
        inputs |= {name: array[:rows] for name, array in self.by_row.items()} | self.by_sentence
        inputs |= {"embedded": self.model.embed(ids), "sentences": self.sentences[:rows]}
        log_probabilities, new = self.model.decoder.run(None, inputs)
        if keep:
            self.history.append(new)
        return np.asarray(log_probabilities)

    def extend(self, beams: Sequence[Beam], banned: list[int]) -> tuple[list[int], Array]:
        """Take each hypothesis' last token. Gives the row of each, and the log-probabilities by row."""
        parents = [beam.rows[-1] for beam in beams]
        rows = self.history.follow(parents)
        for row, parent in zip(rows, parents, strict=True):
            if self.sentences[row] != self.sentences[parent]:
                self.source[:, row], self.sentences[row] = self.source[:, parent], self.sentences[parent]
        tokens = np.empty((len(rows), 1), int)
        tokens[rows, 0] = [beam.tokens[-1] for beam in beams]
        log_probabilities = self.step(tokens)[:, 0]
        log_probabilities[:, banned] = MASKED
        return rows, log_probabilities


class _TranslationSearch(BeamSearch):
    """With `prune` the margin is narrow, and of hypotheses that end in the same two tokens only the best goes on."""

    def __init__(self, width: int, prune: bool, limit: int) -> None:
        super().__init__(width)
        self._prune, self._limit = prune, limit

    def margin(self, behind: int) -> float:
        # On TED dev2010, a wider margin costs a third more hypotheses and gains nothing.
        return 1.2 * 0.65 ** (behind - 1) if self._prune else 20.0

    def advance(self) -> bool:
        live: dict[tuple[int, ...], Beam] = {}
        for beam in self.contenders(rivals=self.finished):
            if len(live) == self.width:
                break
            if beam.tokens[-1] == _END:
                self.finished.append(beam)
            else:
                live.setdefault(beam.tokens[-2:] if self._prune else beam.tokens, beam)
        self.live = list(live.values())
        if not self.live or len(self.live[0].tokens) >= self._limit:
            return False
        # However many poor hypotheses have ended, the search waits for the best.
        return len(self.finished) < self.width or self.live[0].score >= max(self.finished).score


def _pad(rows: list[list[int]]) -> Array:
    """To a multiple of four, the stride of ONNX Runtime's sums, so that a result does not depend on its batch."""
    width = -(-max(map(len, rows)) // 4) * 4
    return np.array([row + [_START] * (width - len(row)) for row in rows])
