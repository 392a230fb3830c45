"""Runs T5 on a processor with ONNX Runtime, where a hypothesis costs time only for as long as it is in the running."""

import json
import threading
from collections.abc import Sequence
from itertools import count
from pathlib import Path

import numpy as np

from ..runtime.beams import Search
from ..runtime.graph import Array, open_session
from .search import Found, Request

_START, _END, _UNKNOWN = 0, 1, 2
_MASKED = np.float32(-1e9)
_GROWTH = 8  # positions by which the room for earlier keys grows; all of the room is read at each step


class OnnxT5:
    """Any number of threads may use it at once."""

    def __init__(self, folder: Path, threads: int) -> None:
        self.encoder = open_session(folder / "encoder.onnx", threads)
        self.decoder = open_session(folder / "decoder.onnx", threads)
        self.embeddings = np.load(folder / "embeddings.npy", mmap_mode="r")
        self.positions = dict(np.load(folder / "positions.npz"))
        self.pieces: list[str] = json.loads((folder / "pieces.json").read_bytes())
        self.memory = threading.local()
        self._ids = {piece: id for id, piece in enumerate(self.pieces)}

    def search(self, sources: Sequence[Sequence[str]], request: Request) -> list[list[Found]]:
        forced = self.ids(request.forced)
        limit = 1 + len(forced) + max(map(request.limit, sources))
        batch = _Batch(self, [self.ids(source) for source in sources], request.beam * len(sources), limit)
        log_probabilities = batch.step(np.array([[_START, *forced]] * len(sources)))[:, -1]
        log_probabilities[:, self.ids(request.not_first) + ([] if forced else [_END])] = _MASKED
        searches = {_search(request): request.limit(source) for source in sources}
        live = [(search, search.live[0]) for search in searches]
        rows = list(range(len(live)))
        for length in count(1):
            log_probabilities[:, [_START] if request.unknown else [_START, _UNKNOWN]] = _MASKED
            for (search, beam), row in zip(live, rows, strict=True):
                search.offer(beam, row, log_probabilities[row])
            going = dict.fromkeys(search for search, _ in live)
            live = [(search, beam) for search in going for beam in search.advance() if length < searches[search]]
            if not live:
                break
            rows = batch.follow([beam.rows[-1] for _, beam in live])
            tokens = np.empty((len(rows), 1), int)
            tokens[rows, 0] = [beam.tokens[-1] for _, beam in live]
            log_probabilities = batch.step(tokens)[:, 0]
        return [[Found([self.pieces[id] for id in b.tokens], b.score) for b in search.best()] for search in searches]

    def score(self, sources: Sequence[Sequence[str]], targets: Sequence[Sequence[str]]) -> list[list[float]]:
        ids = _pad([[_START, *self.ids(target), _END] for target in targets])
        batch = _Batch(self, [self.ids(source) for source in sources], len(sources), 0)
        log_probabilities = batch.step(ids[:, :-1], keep=False)
        chosen = np.take_along_axis(log_probabilities, ids[:, 1:, None], -1)[..., 0]
        return [row[: len(target) + 1].tolist() for row, target in zip(chosen, targets, strict=True)]

    def ids(self, pieces: Sequence[str]) -> list[int]:
        return [self._ids.get(piece, _UNKNOWN) for piece in pieces]

    def embed(self, ids: Array) -> Array:
        return np.asarray(self.embeddings[ids] * self.positions["scale"][ids, None])

    def bias(self, side: str, queries: Array, keys: Array) -> Array:
        """Heads by queries by keys, given their positions."""
        table = self.positions[side]
        limit = table.shape[1] // 2
        return np.asarray(table[:, np.clip(keys - queries[:, None], -limit, limit) + limit])


class _Batch:
    """The keys and values of the hypotheses under way, one a row. A row is copied only when a hypothesis forks."""

    def __init__(self, model: OnnxT5, sources: list[list[int]], rows: int, limit: int) -> None:
        ids = _pad(sources)
        self.model, self.length = model, 0
        self.padding = np.where(ids == _START, _MASKED, 0)[:, None, None]
        positions = np.arange(ids.shape[1])
        bias = model.bias("encoder", positions, positions) + self.padding
        encoded = model.encoder.run(None, {"embedded": model.embed(ids), "bias": bias})
        _, heads, width, features = encoded[0].shape
        self._shape: tuple[int, ...] = (len(encoded), rows, heads, features)
        self.source = self._view("source", width, width)
        self.target = self._view("target", 1, limit + _GROWTH)
        for n, array in enumerate(encoded):
            self.source[n, : len(ids)] = array
        self.sentences = np.full(rows, -1)  # whose source each row holds
        self.sentences[: len(ids)] = range(len(ids))

    def _view(self, name: str, room: int, most: int = 0) -> Array:
        """An array in the thread's own memory, which it keeps: fresh pages would cost a fifth of the time.

        What is never written takes no memory, and what is left from other batches is masked.
        """
        layers, rows, heads, features = self._shape
        store, position = vars(self.model.memory), rows * heads * features
        if name not in store or store[name].shape[1] < most * position:
            store[name] = np.zeros((layers, most * position * 5 // 4), np.float32)
        return np.asarray(store[name][:, : room * position].reshape(layers, rows, heads, room, features))

    def step(self, ids: Array, keep: bool = True) -> Array:
        """Log-probabilities after each of these further tokens of each row."""
        (rows, added), room = ids.shape, self.target.shape[3]
        new = np.arange(self.length, self.length + added)
        unused = self.length + added  # a position in the future, which the bias masks
        earlier = np.where(np.arange(room) < self.length, np.arange(room), unused)
        inputs = {
            "embedded": self.model.embed(ids),
            "bias": self.model.bias("decoder", new, np.concatenate([earlier, new])),
            "padding": self.padding[self.sentences[:rows]],
            "sizes": np.array([room, added]),
        }
        for name, layers in (("source", self.source), ("target", self.target)):
            inputs |= {f"{name}{n}": layer[:rows] for n, layer in enumerate(layers)}
        log_probabilities, *arrays = self.model.decoder.run(None if keep else ["log_probabilities"], inputs)
        if keep and unused > room:
            narrow, self.target = self.target, self._view("target", unused + _GROWTH)
            for old, wide in zip(narrow, self.target, strict=True):
                wide[:rows, :, :room] = old[:rows]  # NumPy sees that they overlap
        for n, array in enumerate(arrays):
            self.target[n, :rows, :, self.length : unused] = array
        self.length = unused
        return np.asarray(log_probabilities)

    def follow(self, parents: list[int]) -> list[int]:
        """Give a row to each hypothesis, from the rows of their parents, so that those in use come first."""
        staying = {parent for parent in parents if parent < len(parents)}
        free = [row for row in range(len(parents)) if row not in staying]
        rows = []
        for parent in parents:
            rows.append(row := parent if parent in staying else free.pop())
            staying.discard(parent)
            if row != parent:
                self.target[:, row, :, : self.length] = self.target[:, parent, :, : self.length]
                if self.sentences[row] != self.sentences[parent]:
                    self.source[:, row], self.sentences[row] = self.source[:, parent], self.sentences[parent]
        return rows


def _search(request: Request) -> Search:
    if request.prune:  # on TED dev2010, a wider margin costs a third more hypotheses and gains nothing
        return Search(request.beam, _END, lambda behind: 1.2 * 0.65 ** (behind - 1), history=2)
    return Search(request.beam, _END, lambda behind: 20.0)


def _pad(rows: list[list[int]]) -> Array:
    width = max(map(len, rows))
    return np.array([row + [_START] * (width - len(row)) for row in rows])
