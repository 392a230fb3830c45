"""Whisper on the CPU, through ONNX Runtime: one clip at a time on each core."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from cascade import models
from cascade.audio import RATE

from ...audio.detector import Span
from ...runtime.beams import Beam, Search
from ...runtime.graph import Array, log_softmax, open_session
from .checkpoint import Checkpoint
from .features import FRAME_RATE, FRAMES, log_mel
from .graphs import write_graphs
from .guards import loop_start
from .network import Clip, Decoding, Request
from .timing import token_frames
from .vocabulary import Vocabulary

_REACH = 0.1  # seconds on each side of speech that count as speech
_PAUSE_STRIDE = 2  # one frame in so many is computed in a pause
_DENSE_PADDING = 30  # frames after the end of the sound that are all computed
_PADDING_STRIDE = 8  # at 16, clips of a second or two were clearly worse
_MARGIN, _PATIENCE = 2.0, 4  # of the search; a wider one is slower and no more accurate


@dataclass(frozen=True)
class _Encoded:
    frames: Array  # which of the 1,500 were computed
    heard: dict[str, Array]  # their keys and values, as the decoder's inputs


class OnnxNetwork:
    def __init__(self, model: str, vocabulary: Vocabulary, beam: int, nbest: int, threads: int = 1) -> None:
        self._checkpoint, self._vocabulary, self._nbest = Checkpoint(model), vocabulary, nbest
        folder = models.converted(model, "whisper-onnx-4", partial(write_graphs, self._checkpoint))
        self._encoder, self._decoder = (
            open_session(folder / f"{part}.onnx", threads) for part in ("encoder", "decoder")
        )
        self._suppressed = np.array([token for token in self._checkpoint.suppressed if token < vocabulary.end], int)
        self._width = max(beam, nbest)

    def encode(self, clips: Sequence[Clip], thorough: bool = False) -> list[_Encoded]:
        names, encoded = [output.name for output in self._encoder.get_outputs()], []
        for clip in clips:
            frames = np.arange(FRAMES) if thorough else _needed_frames(clip)
            columns = min(FRAMES, len(clip.samples) * FRAME_RATE // RATE + 7)
            # Well past the end of the sound, all frames look alike before their positions are added.
            silent = np.minimum(frames, columns - 2) if columns < FRAMES else frames
            feed = {"mel": log_mel(clip.samples, self._checkpoint.bands, columns)[None], "columns": silent}
            outputs = self._encoder.run(None, {**feed, "frames": frames[None], "bias": _log_counts(frames)})
            encoded.append(_Encoded(frames, dict(zip(names, outputs, strict=True))))
        return encoded

    def languages(self, encoded: _Encoded, spans: Sequence[Span]) -> Array:
        times, tags = encoded.frames / FRAME_RATE, list(self._vocabulary.languages.values())
        audible = [times >= 0, *((times >= start) & (times <= end) for start, end in spans)]
        logits = [_Steps(self, encoded, mask).run([[self._vocabulary.start]])[0, tags] for mask in audible]
        return np.exp(log_softmax(np.array(logits)))

    def decode(self, requests: Sequence[Request]) -> list[list[Decoding]]:
        return list(map(self._decode, requests))

    def _decode(self, request: Request) -> list[Decoding]:
        vocabulary, steps = self._vocabulary, _Steps(self, request.encoded)
        split = request.opening.index(vocabulary.start) + 1
        no_speech = float(np.exp(log_softmax(steps.run([request.opening[:split]]))[0, vocabulary.no_speech]))
        logits = steps.run([[*request.opening[split:], *request.prefix]])
        if not request.prefix:
            logits[0, [vocabulary.blank, vocabulary.end]] = -np.inf
        beams = self._search(request, steps, logits)
        return [self._timed(request, beam, steps.attention[1:], no_speech) for beam in beams]

    def _search(self, request: Request, steps: "_Steps", logits: Array) -> list[Beam]:
        """The best hypotheses. If the leader loops or grows too long before any has ended, it comes without its end."""
        end, finished = self._vocabulary.end, list[Beam]()
        # The search is not told of the end: one that stops early scores well, and must not push out those that go on.
        search = Search(self._width, -1, self._margin)
        live = search.live
        while True:
            logits[:, self._suppressed] = -np.inf
            for row, log_probabilities in enumerate(log_softmax(logits[:, : end + 1])):
                search.offer(live[row], row, log_probabilities)
            grown = search.advance()
            finished = sorted(finished + [beam for beam in grown if beam.tokens[-1] == end], key=_mean, reverse=True)
            live = [beam for beam in grown if beam.tokens[-1] != end]
            bar = _mean(finished[self._nbest - 1]) if len(finished) >= self._width else -np.inf
            if all(_mean(beam) < bar for beam in live) or _hopeless(live[0].tokens, request.limit):
                return (finished or live)[: self._nbest]
            logits = steps.run([beam.tokens[-1:] for beam in live], [beam.rows[-1] for beam in live])

    def _margin(self, behind: int) -> float:
        if self._nbest > 1:
            return 30.0  # alternatives that are asked for must be kept, however unlikely
        return _MARGIN if behind <= _PATIENCE else -1

    def _timed(self, request: Request, beam: Beam, attention: Sequence[Array], no_speech: float) -> Decoding:
        """`attention` is each step's, as heads, beams, positions and frames; the first step's covers the prefix."""
        frames = request.encoded.frames
        audible = max(1, int(np.searchsorted(frames, request.clip.seconds * FRAME_RATE)))
        text = slice(-len(request.prefix) - 1, None)
        rows = [step[:, row, text, :audible] for step, row in zip(attention, beam.rows, strict=False)]
        times = (frames[token_frames(np.concatenate(rows, axis=1))] / FRAME_RATE).tolist()
        tokens = [*request.prefix, *beam.tokens[:-1]]
        probabilities = [1.0] * len(request.prefix) + np.exp(beam.log_probabilities).tolist()
        return Decoding(tokens, beam.score, beam.tokens[-1] == self._vocabulary.end, no_speech, probabilities, times)


class _Steps:
    """The decoder partway through a text."""

    def __init__(self, network: OnnxNetwork, encoded: _Encoded, audible: Array | None = None) -> None:
        self._session, checkpoint = network._decoder, network._checkpoint
        self._names = [f"past_{part}{n}" for n in range(checkpoint.decoder_layers) for part in "kv"]
        empty = np.zeros((1, checkpoint.heads, 0, checkpoint.width // checkpoint.heads), np.float32)
        self._past = [empty] * len(self._names)
        bias = _log_counts(encoded.frames) + (0 if audible is None else np.where(audible, 0, -1e4))
        self._heard = {**encoded.heard, "bias": bias.astype(np.float32)}
        self.attention: list[Array] = []

    def run(self, tokens: Sequence[Sequence[int]], parents: Sequence[int] = (0,)) -> Array:
        """The logits that follow each beam's new tokens."""
        beams, _, done, _ = self._past[0].shape
        past = self._past if list(parents) == list(range(beams)) else [cache[list(parents)] for cache in self._past]
        positions = np.tile(np.arange(done, done + len(tokens[0])), (len(tokens), 1))
        feed = {"tokens": np.array(tokens), "positions": positions, **dict(zip(self._names, past, strict=True))}
        logits, attention, *self._past = self._session.run(None, feed | self._heard)
        self.attention.append(attention)
        return np.asarray(logits)


def _needed_frames(clip: Clip) -> Array:
    """Every frame of speech, and a sample of the rest.

    Whisper needs its 30 seconds: cut short, it loops. But silent frames are so alike that a few can stand for all.
    """
    needed, end = np.zeros(FRAMES, bool), round(clip.seconds * FRAME_RATE)
    needed[::-_PADDING_STRIDE] = needed[:end:_PAUSE_STRIDE] = needed[end : end + _DENSE_PADDING] = True
    needed[: min(end, 2 * FRAME_RATE)] = True  # thinning the opening silence makes Whisper skip the first words
    for first, last in clip.speech or [(0.0, clip.seconds)]:
        needed[max(0, round((first - _REACH) * FRAME_RATE)) : round((last + _REACH) * FRAME_RATE)] = True
    return np.flatnonzero(needed)


def _log_counts(frames: Array) -> Array:
    """For each frame, the logarithm of how many it stands for."""
    borders = np.concatenate([[-0.5], (frames[1:] + frames[:-1]) / 2, [FRAMES - 0.5]])
    return np.asarray(np.log(np.diff(borders)), np.float32)


def _mean(beam: Beam) -> float:
    return beam.score / len(beam.tokens)


def _hopeless(tokens: Sequence[int], limit: int) -> bool:
    return len(tokens) >= limit or (len(tokens) % 8 == 0 and loop_start(tokens) is not None)
