"""Loads and saves PyTorch checkpoints, and makes tensors for them."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import save_file

from cascade.errors import CascadeError
from cascade.models import checkpoint, settings

IGNORE = -100  # a label that the loss skips

# Dropout inside attention rules out PyTorch's fused kernel on a processor.
_ATTENTION_DROPOUT = ("attention_dropout", "attention_probs_dropout_prob")


def configuration(name: str, families: Sequence[str], **changes: Any) -> Any:
    """A model's settings for training. It must be of one of these `model_type`s."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if (family := model_type(name)) not in families:
        raise CascadeError(f"model '{name}' is of type {family}; this needs one of {', '.join(families)}")
    config = transformers.AutoConfig.from_pretrained(checkpoint(name))
    for key, value in (dict.fromkeys(_ATTENTION_DROPOUT, 0.0) | changes).items():
        if hasattr(config, key):
            setattr(config, key, value)
    return config


def model_type(name: str) -> str:
    return str(settings(name, "config.json").get("model_type"))


def load(architecture: Any, name: str, families: Sequence[str], **changes: Any) -> Any:
    """A model in full precision, through one of transformers' `Auto` classes."""
    config = configuration(name, families, **changes)
    try:
        return architecture.from_pretrained(checkpoint(name), config=config, dtype=torch.float32)
    except (OSError, ValueError) as error:
        raise CascadeError(f"cannot load '{name}': {str(error).splitlines()[0]}") from error


def save(model: Any, base: str, folder: Path) -> None:
    """Write a fine-tuned model in the Hugging Face layout, with the settings and tokenizer of its `base`."""
    folder.mkdir(parents=True, exist_ok=True)
    for file in checkpoint(base).iterdir():
        if file.suffix in (".json", ".txt", ".model", ".spm") and not file.name.endswith(".index.json"):
            shutil.copyfile(file, folder / file.name)
    config = settings(base, "config.json") | {"vocab_size": model.config.vocab_size}
    (folder / "config.json").write_text(json.dumps(config, indent=2), encoding="utf-8")
    untied: dict[int, tuple[str, Any]] = {}
    for key, tensor in model.state_dict().items():
        untied.setdefault(tensor.data_ptr(), (key, tensor.cpu().contiguous()))
    save_file(dict(untied.values()), folder / "model.safetensors", {"format": "pt"})


def padded(rows: Sequence[Sequence[int]], value: int, device: Any) -> Any:
    width = max(map(len, rows))
    return torch.tensor([[*row, *[value] * (width - len(row))] for row in rows], device=device)


def attention_mask(rows: Sequence[Sequence[int]], device: Any) -> Any:
    return padded([[1] * len(row) for row in rows], 0, device)
