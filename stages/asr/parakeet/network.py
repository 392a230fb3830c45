"""Runs a Parakeet TDT model."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from cascade import models
from cascade.audio import Samples

from ...runtime.graph import Array
from ...runtime.session import LargeGraph, open_session
from .graphs import write_graphs

COLUMNS = 8  # of the spectrogram in a frame
_PIECE = 32 * COLUMNS  # that are subsampled at once: over 30 seconds, the first layer's output would be 100 MB


class Prediction(NamedTuple):
    """What the prediction network makes of the tokens so far."""

    vector: Array
    state: Array


class Network:
    """Any number of threads may call it."""

    def __init__(self, name: str, device: str = "cpu", blank_penalty: float = 0.0) -> None:
        config = models.settings(name, "config.json")
        self.blank: int = config["blank_token_id"]
        self.durations: list[int] = config["durations"]  # in frames
        self.max_symbols: int = config["max_symbols_per_step"]  # tokens in one frame
        self.bands: int = config["encoder_config"]["num_mel_bins"]
        self._blank_penalty = blank_penalty
        convert = partial(write_graphs, name, int8=device == "cpu")
        folder = models.converted(name, f"parakeet-{device}", convert, keep_weights=False)
        self.encoder = LargeGraph.open(folder / "encoder.onnx", device)
        self._subsampling = open_session(folder / "subsampling.onnx", device=device)
        self._projection = open_session(folder / "projection.onnx")
        self._predictor = open_session(folder / "predictor.onnx", small_steps=True)
        self._joint = open_session(folder / "joint.onnx", small_steps=True)
        at_rest = np.zeros(2 * config["num_decoder_layers"] * config["decoder_hidden_size"], np.float32)
        (self.start,) = self.predict([self.blank], [Prediction(at_rest, at_rest)])

    def encode(self, mel: Samples, threads: int = 1) -> Array:
        """From a spectrogram, frames by features."""
        if not len(mel):
            return np.empty((0, len(self.start.vector)), np.float32)
        pieces = []
        for start in range(0, len(mel), _PIECE):
            lead = min(start, COLUMNS)  # a frame also sees the columns of the one before it
            (piece,) = self._subsampling.run(None, {"mel": mel[None, None, start - lead : start + _PIECE]})
            pieces.append(piece[:, lead // COLUMNS :])
        (states,) = self.encoder.session(threads).run(None, {"subsampled": np.hstack(pieces)})
        encoded: Array = self._projection.run(None, {"states": states})[0][0]
        return encoded

    def predict(self, tokens: Sequence[int], before: Sequence[Prediction]) -> list[Prediction]:
        """Each prediction after one more token."""
        feed = {"tokens": np.array(tokens, np.int64), "state": np.array([each.state for each in before])}
        return list(map(Prediction, *self._predictor.run(None, feed)))

    def join(self, frame: Array, predictions: Sequence[Prediction]) -> tuple[Array, Array]:
        """For each prediction, the log-probabilities of the tokens and of the durations at a frame."""
        tokens, durations = self._joint.run(None, {"sums": frame + np.array([each.vector for each in predictions])})
        tokens[:, self.blank] -= self._blank_penalty
        return tokens, durations
