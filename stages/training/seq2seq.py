"""Fine-tunes an encoder-decoder on pairs of piece ids."""

from collections.abc import Callable, Sequence
from random import Random
from typing import Any

import torch
import transformers

from . import pretrained
from .budget import Budget
from .checkpoints import State
from .loop import Task, fit
from .pretrained import IGNORE

Pair = tuple[Sequence[int], Sequence[int]]  # source and target, each with its end-of-sentence id


def load_seq2seq(name: str, dropout: float = 0.0) -> Any:
    """T5 or Marian. Dropout slows a processor down markedly, and a short fine-tuning does not need it."""
    families = ("t5", "mt5", "marian")
    return pretrained.load(transformers.AutoModelForSeq2SeqLM, name, families, dropout=dropout, dropout_rate=dropout)


def fine_tune(
    model: Any,
    examples: Callable[[Random], Sequence[Pair]],
    development: Sequence[Pair],
    budget: Budget,
    *,
    epochs: int = 3,
    rate: float | None = None,
    new_ids: Sequence[int] = (),
    batch_size: int = 1024,
) -> State:
    """Train in place. Embeddings stay as they are, but for the rows of `new_ids`."""
    learnt = torch.zeros(model.get_output_embeddings().weight.shape[0], 1)
    learnt[list(new_ids)] = 1
    for weight in {model.get_input_embeddings().weight, model.get_output_embeddings().weight}:
        weight.requires_grad_(bool(new_ids))
        if new_ids:
            weight.register_hook(lambda gradient: gradient * learnt.to(gradient.device))
    t5 = "t5" in model.config.model_type
    task = Task(
        model=model,
        examples=examples,
        development=development,
        size=lambda pair: len(pair[0]) + len(pair[1]),
        shape=lambda pair: len(pair[0]),
        loss=lambda batch: _loss(model, batch),
        batch_size=batch_size,
        least_steps=4,
        rate=rate or (3e-4 if t5 else 3e-5),
        rates=(("shared", 0.1),) if t5 else (),  # T5's embeddings are hundreds of times the size of its other weights
        epochs=epochs,
    )
    return fit(task, budget)


def _loss(model: Any, batch: Sequence[Pair]) -> tuple[Any, int]:
    sources, targets = zip(*batch, strict=True)
    config, device = model.config, model.device
    logits = model(
        input_ids=pretrained.padded(sources, config.pad_token_id, device),
        attention_mask=pretrained.attention_mask(sources, device),
        decoder_input_ids=pretrained.padded(
            [[config.decoder_start_token_id, *target[:-1]] for target in targets], config.pad_token_id, device
        ),
        use_cache=False,
    ).logits
    labels = pretrained.padded(targets, IGNORE, device).flatten()
    loss = torch.nn.functional.cross_entropy(logits.flatten(0, 1), labels, ignore_index=IGNORE, reduction="sum")
    return loss, sum(map(len, targets))
