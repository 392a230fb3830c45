"""Fine-tunes a BERT-family encoder to give each word one label from each of several sets (heads)."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import torch
import transformers
from safetensors.torch import save_file

from cascade.models import fetch

from . import pretrained
from .budget import Budget
from .encoder_export import ENCODERS, encoder_layers, export_encoder
from .loop import Task, fit, seed_torch
from .pretrained import IGNORE
from .tagger import Regime
from .windows import MARGIN, WIDTH, Window, Windows


class Tagged(NamedTuple):
    """A text of any length, with a row of labels for each head: one a word, or IGNORE."""

    words: Sequence[str]
    labels: Sequence[Sequence[int]]


_Example = tuple[Window, Tagged]


def train_tagger(
    encoder: str,
    sizes: Sequence[int],
    training: Sequence[Tagged],
    development: Sequence[Tagged],
    folder: Path,
    budget: Budget,
    regime: Regime,
) -> None:
    """Train heads with `sizes` labels each, and fill `folder` for `Tagger`."""
    seed_torch(budget)
    changes = {"num_hidden_layers": regime.layers} if regime.layers else {}
    body = pretrained.load(transformers.AutoModel, encoder, ENCODERS, **changes)
    # Words that training never sees stay comparable with those it does, and steps are much quicker.
    for part in (body.embeddings, *encoder_layers(body)[: regime.frozen]):
        part.requires_grad_(False)
    # A word is known by its first and last pieces, and by the piece that follows.
    head = torch.nn.Linear(3 * body.config.hidden_size, sum(sizes))
    head.weight.data.mul_(0.1)
    head.bias.data = torch.cat([_log_prior(training, n, size) for n, size in enumerate(sizes)])
    tokenizer = fetch(encoder, ["tokenizer.json"]) / "tokenizer.json"
    windows = Windows(tokenizer)
    pieces = windows.pieces([text.words for text in training])

    def examples(random: Random) -> list[_Example]:
        cuts = (windows.cut(n, text, 0, random.randint(MARGIN, WIDTH)) for n, text in enumerate(pieces))
        return [(windows.mask(window, regime.masked, random), training[window.text]) for cut in cuts for window in cut]

    held = enumerate(windows.pieces([text.words for text in development]))
    task = Task(
        model=torch.nn.ModuleDict({"body": body, "head": head}),
        examples=examples,
        development=[(window, development[n]) for n, text in held for window in windows.cut(n, text)],
        size=lambda example: len(example[0].ids),
        loss=lambda batch: _loss(body, head, sizes, batch),
        batch_size=regime.batch_size,
        rate=regime.rate or 0.08 / body.config.hidden_size,  # narrower encoders bear higher rates
        rates=(("head", 1e-3),),
        epochs=regime.epochs,
    )
    fit(task, budget.part(0.96))
    export_encoder(body, folder)
    shutil.copyfile(tokenizer, folder / "tokenizer.json")
    tensors = {"weight": head.weight.data.half(), "bias": head.bias.data, "sizes": torch.tensor(list(sizes))}
    save_file(tensors, folder / "head.safetensors")


def _log_prior(texts: Sequence[Tagged], head: int, size: int) -> Any:
    labels = torch.tensor([label for text in texts for label in text.labels[head] if label != IGNORE], dtype=torch.long)
    return (labels.bincount(minlength=size) + 1.0).log().log_softmax(0)


def _loss(body: Any, head: Any, sizes: Sequence[int], batch: Sequence[_Example]) -> tuple[Any, int]:
    ids = [window.ids for window, _ in batch]
    padded = pretrained.padded(ids, body.config.pad_token_id, body.device)
    states = body(input_ids=padded, attention_mask=pretrained.attention_mask(ids, body.device)).last_hidden_state
    places, labels = [], []
    for row, (window, text) in enumerate(batch):
        bounds = [row * padded.shape[1] + bound for bound in window.bounds]
        for n in range(len(bounds) - 1):
            places.append((bounds[n], bounds[n + 1] - 1, bounds[n + 1]))
            labels.append([labelling[window.start + n] for labelling in text.labels])
    logits = head(states.flatten(0, 1)[torch.tensor(places, device=body.device)].flatten(1)).float()
    loss = 0.0
    for scores, wanted in zip(logits.split(list(sizes), 1), torch.tensor(labels, device=body.device).T, strict=True):
        entropy = torch.nn.functional.cross_entropy(scores, wanted, ignore_index=IGNORE, reduction="sum")
        # Cross-entropy starts to rise while mistakes are still falling, so development counts mainly those.
        loss += entropy if body.training else ((scores.argmax(1) != wanted) & (wanted != IGNORE)).sum() + entropy / 4
    return loss, len(places)
