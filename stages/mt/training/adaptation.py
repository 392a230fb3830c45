"""Trains a translation checkpoint or an adapter for it, and writes a folder that `translate` runs without PyTorch."""

import json
import logging
import shutil
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import torch

from cascade.models import checkpoint

from ...training import pretrained
from ...training.budget import Budget
from ...training.loop import seed_torch
from ...training.seq2seq import Pair, fine_tune, load_seq2seq
from ..backends.adapters import Adapter
from ..backends.conversion import convert, convert_to_onnx, has_graphs
from ..backends.pieces import Pieces, vocabulary
from ..directions import CARD, Direction, card
from . import low_rank

log = logging.getLogger(__name__)

TextPairs = Sequence[tuple[str, str]]

_FREQUENT = 10  # sightings of a letter that earn it a piece
_MAX_PIECES = 256
_EXPORT_SHARE = 0.1  # of the time
_ADAPTER_RATE = 0.008
_ADAPTER_BATCH = 512  # pieces; a step costs an adapter next to nothing, so it takes more of them


@dataclass(frozen=True, kw_only=True)
class Lesson:
    """What a model is to learn."""

    directions: Sequence[Direction]  # of one model; several differ only in their prompts
    examples: Callable[[Random], TextPairs]  # those of one epoch, each source after its prompt
    development: TextPairs
    epochs: int
    formality: bool  # whether sources carry a tag for it


def train_adapter(lesson: Lesson, adapter: Adapter, folder: Path, budget: Budget) -> None:
    """If the direction's model is an adapter itself, training goes on from there."""
    base, start = adapter.checkpoint(), lesson.directions[0].model
    model = load_seq2seq(base)
    seed_torch(budget)
    low_rank.attach(model, adapter.rank)
    if Adapter.read(start):
        low_rank.restore(model, start)
    _train(model, lesson, checkpoint(base), budget, rate=_ADAPTER_RATE, batch_size=_ADAPTER_BATCH)
    low_rank.save(model, adapter, folder)
    _write_card(lesson, folder)


def train_whole_model(lesson: Lesson, texts: Sequence[str], folder: Path, budget: Budget) -> None:
    """`texts` decide which letters the vocabulary needs."""
    name, work = lesson.directions[0].model, budget.context.scratch / "checkpoint"
    model, base, pieces = load_seq2seq(name), checkpoint(name), vocabulary(name)
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)
    extended = work / "spiece.model"
    letters = missing_letters(texts, Pieces.find(base, "target")) if (base / extended.name).exists() else []
    new_ids, tokenizer = range(len(pieces), len(pieces) + len(letters)), b""
    if letters:
        log.info("Adding %s to the vocabulary", " ".join(letters))
        extended.write_bytes(tokenizer := _with_letters(base / extended.name, letters))
        _add_embeddings(model, new_ids, pieces.index("<unk>"))
    _train(model, lesson, work if letters else base, budget.part(1 - _EXPORT_SHARE), new_ids=new_ids)
    pretrained.save(model, name, work)
    if letters:
        extended.write_bytes(tokenizer)
        (work / "tokenizer.json").unlink(missing_ok=True)
    del model
    if has_graphs(str(work)):
        convert_to_onnx(str(work), folder)
    convert(str(work), folder)
    _write_card(lesson, folder)


def _train(model: Any, lesson: Lesson, tokenizer: Path, budget: Budget, **options: Any) -> None:
    """`tokenizer` is the folder that holds it. The `options` are those of `fine_tune`."""
    direction, ids = lesson.directions[0], {piece: id for id, piece in enumerate(vocabulary(str(tokenizer)))}
    source, target = Pieces.find(tokenizer, "source"), Pieces.find(tokenizer, "target")
    tag = [direction.source_tag] if direction.source_tag else []

    def numbered(pieces: list[str]) -> list[int]:
        return [ids.get(piece, ids["<unk>"]) for piece in [*pieces, "</s>"]]

    def encode(pairs: TextPairs) -> list[Pair]:
        cut = ((tag + source.encode(said), target.encode(wanted)) for said, wanted in pairs)
        return [(numbered(said), numbered(wanted)) for said, wanted in cut if max(len(said), len(wanted)) < _MAX_PIECES]

    def epoch(random: Random) -> list[Pair]:
        return encode(lesson.examples(random))

    fine_tune(model, epoch, encode(lesson.development), budget, epochs=lesson.epochs, **options)


def _write_card(lesson: Lesson, folder: Path) -> None:
    # T5 has learnt these pairs, and has been forgetting the others.
    prompts = {f"{way.source}-{way.target}": way.prompt for way in lesson.directions if way.prompt}
    known = ({"prompts": prompts} if prompts else card(lesson.directions[0].model)) | {"formality": lesson.formality}
    (folder / CARD).write_text(json.dumps(known), encoding="utf-8")


def missing_letters(texts: Sequence[str], pieces: Pieces) -> list[str]:
    counts = Counter(character for text in texts for character in text)
    wanted = (c for c, seen in counts.items() if seen >= _FREQUENT and (c.isalpha() or c in "¿¡"))
    return sorted(character for character in wanted if not pieces.knows(character))


def _with_letters(path: Path, letters: list[str]) -> bytes:
    from sentencepiece import sentencepiece_model_pb2

    model = sentencepiece_model_pb2.ModelProto.FromString(path.read_bytes())  # type: ignore[attr-defined]
    score = min(piece.score for piece in model.pieces)
    for letter in letters:
        model.pieces.add(piece=letter, score=score)
    return bytes(model.SerializeToString())


def _add_embeddings(model: Any, ids: range, unknown: int) -> None:
    """The model already writes its unknown token where these letters belong, so they start from that.

    They start a little less likely than it, so that one which training hardly met is left to `letters.repair`.
    """
    if ids.stop > model.config.vocab_size:
        model.resize_token_embeddings(ids.stop, mean_resizing=False)
    with torch.no_grad():
        for weight in {model.get_input_embeddings().weight, model.get_output_embeddings().weight}:
            weight[ids.start : ids.stop] = 0.9 * weight[unknown] + 0.1 * weight[: ids.start].mean(0)
