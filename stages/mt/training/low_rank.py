"""Gives a PyTorch model a low-rank adapter to train, and saves it."""

import shutil
from pathlib import Path
from typing import Any

import msgspec
import safetensors.torch
import torch

from cascade.errors import CascadeError
from cascade.models import fetch

from ..backends.adapters import MATRICES, SETTINGS, Adapter, matrices


def attach(model: Any, rank: int) -> None:
    """Freeze the model, and add an adapter that as yet changes nothing to each linear layer but the output's.

    `up` is learnt in units of its layer's spread, since some of T5's layers have weights ten times the size of others'.
    """
    model.requires_grad_(False)
    for layer in model.modules():
        if isinstance(layer, torch.nn.Linear) and layer is not model.get_output_embeddings():
            bound = layer.in_features**-0.5
            layer.down = torch.nn.Parameter(torch.empty(rank, layer.in_features).uniform_(-bound, bound))
            layer.up = torch.nn.Parameter(torch.zeros(layer.out_features, rank))
            layer.register_buffer("spread", layer.weight.std())
            layer.register_forward_hook(_add_adapter)


def _add_adapter(layer: Any, inputs: tuple[Any, ...], output: Any) -> Any:
    return output + (inputs[0] @ layer.down.T * layer.spread) @ layer.up.T


def restore(model: Any, name: str) -> None:
    """Go on from a saved adapter."""
    saved, attached = matrices(name), _trained(model)
    if {key: matrix.shape for key, matrix in saved.items()} != {key: each.shape for key, each in attached.items()}:
        raise CascadeError(f"the matrices of adapter '{name}' do not fit its base model and rank")
    for key, parameter in attached.items():
        parameter.data.copy_(torch.from_numpy(saved[key]) / _unit(model, key))


def save(model: Any, adapter: Adapter, folder: Path) -> None:
    """With the base model's settings, so that only conversion needs that model."""
    folder.mkdir(parents=True, exist_ok=True)
    halved = {key: (matrix.detach() * _unit(model, key)).half() for key, matrix in _trained(model).items()}
    (folder / MATRICES).write_bytes(safetensors.torch.save(halved))
    (folder / SETTINGS).write_bytes(msgspec.json.format(msgspec.json.encode(adapter)))
    shutil.copyfile(fetch(adapter.checkpoint(), ["config.json"]) / "config.json", folder / "config.json")


def _trained(model: Any) -> dict[str, Any]:
    return {key: parameter for key, parameter in model.named_parameters() if parameter.requires_grad}


def _unit(model: Any, key: str) -> float:
    layer, _, matrix = key.rpartition(".")
    return float(model.get_submodule(layer).spread) if matrix == "up" else 1.0
