"""Converts a translation checkpoint for CTranslate2 or ONNX Runtime. That needs no PyTorch."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from cascade.errors import CascadeError
from cascade.models import converted, fetch, has_file, model_file, settings
from cascade.models.hub import lacks
from cascade.models.routes import T5

from ..directions import CARD, UnfitModelError, card
from .adapters import base_of, has_weights, weights
from .pieces import TOKENIZERS, vocabulary

GRAPHS = "t5-onnx-5"  # a trained folder whose graphs are of another version runs on its CTranslate2 model
_NATIVE_FILES = (
    "config.json vmap.txt shared_vocabulary.json source_vocabulary.json target_vocabulary.json "
    "shared_vocabulary.txt source_vocabulary.txt target_vocabulary.txt"
)


def prepare(name: str, device: str) -> Path:
    """A folder with the model in the form that runs best on this device, and its tokenizer."""
    if name != T5 and _family(name) is None:
        return fetch(name, ["model.bin"], [*_NATIVE_FILES.split(), *TOKENIZERS])
    if device == "cpu" and (name == T5 or has_graphs(name)):
        return converted(name, "t5-onnx", partial(convert_to_onnx, name))
    return converted(name, "translator", partial(convert, name))


def check_convertible(name: str) -> None:
    """Refuse early a checkpoint of another family, or one with no weights."""
    _family(name)
    if not (has_weights(name) or has_file(name, "model.bin")):
        raise lacks(name, "model.safetensors, pytorch_model.bin or CTranslate2's model.bin")


def convert(name: str, folder: Path) -> None:
    """Fill a folder with the int8 model, its tokenizer and what is known of its languages."""
    from ...runtime.ct2 import save_int8
    from . import layouts

    layout = {"marian": layouts.marian, "m2m_100": layouts.m2m_100}.get(_family(name) or "", layouts.t5)
    with _faults_of(name):
        pieces = vocabulary(base_of(name))  # before the weights, which need not be downloaded if it is wrong
        save_int8(layout(settings(name, "config.json"), weights(name), pieces), folder)
    _add_tokenizer(name, folder)
    (folder / CARD).write_text(json.dumps(card(name)), encoding="utf-8")


def has_graphs(name: str) -> bool:
    """Whether `convert_to_onnx` can take this checkpoint."""
    kind = settings(name, "config.json").get("feed_forward_proj", "relu")
    return _family(name) == "t5" and has_weights(name) and kind in ("relu", "gated-gelu")


def convert_to_onnx(name: str, folder: Path) -> None:
    from .t5_graphs import write_graphs

    with _faults_of(name):
        pieces = vocabulary(base_of(name))
        write_graphs(settings(name, "config.json"), weights(name), pieces, folder / GRAPHS)
    _add_tokenizer(name, folder)


@contextmanager
def _faults_of(name: str) -> Iterator[None]:
    try:
        yield
    except (KeyError, ValueError) as error:
        raise UnfitModelError(f"cannot convert '{name}': its files lack or contradict {error}") from error


def _add_tokenizer(name: str, folder: Path) -> None:
    base = base_of(name)
    for filename in TOKENIZERS:
        if path := model_file(base, filename):
            shutil.copyfile(path, folder / filename)


def _family(name: str) -> str | None:
    """A checkpoint's architecture; None for a folder that is in CTranslate2's format already."""
    config = settings(name, "config.json")
    family = config.get("model_type")
    if family is None or has_file(name, "model.bin"):
        return None
    if family not in ("t5", "mt5", "marian", "m2m_100"):
        raise CascadeError(f"model '{name}' is of type {family}; translation takes T5, Marian, M2M-100 or NLLB")
    return str(family)
