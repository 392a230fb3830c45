"""Fills CTranslate2's transformer layers from a checkpoint that names them as Whisper and Marian do."""

from collections.abc import Callable
from typing import Any

import numpy as np

Layers = Callable[[str], tuple[Any, Any]]  # a checkpoint's weight and bias, by the layer's name


def fill(part: Any, layers: Layers, *names: str) -> None:
    """Give a norm or a linear layer these layers of the checkpoint, stacked."""
    weight, bias = (np.concatenate(stack, dtype=np.float32) for stack in zip(*map(layers, names), strict=True))
    if hasattr(part, "gamma"):
        part.gamma, part.beta = weight, bias
    else:
        part.weight, part.bias = weight, bias


def fill_blocks(stack: Any, side: str, layers: Layers) -> None:
    """The attention and feed-forward layers of the "encoder" or the "decoder"."""
    for number, block in enumerate(stack.layer):
        name = f"{side}.layers.{number}"
        attentions = [(block.self_attention, "self_attn", ["q k v", "out"])]
        if side == "decoder":
            attentions.append((block.attention, "encoder_attn", ["q", "k v", "out"]))
        for attention, kind, groups in attentions:
            fill(attention.layer_norm, layers, f"{name}.{kind}_layer_norm")
            for linear, group in zip(attention.linear, groups, strict=True):
                fill(linear, layers, *(f"{name}.{kind}.{part}_proj" for part in group.split()))
        fill(block.ffn.layer_norm, layers, f"{name}.final_layer_norm")
        fill(block.ffn.linear_0, layers, f"{name}.fc1")
        fill(block.ffn.linear_1, layers, f"{name}.fc2")
