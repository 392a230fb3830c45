"""wav2vec2 and HuBERT models with a CTC head, as an int8 ONNX graph built from their weights."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from cascade import models
from cascade.audio import RATE, Samples
from cascade.errors import CascadeError, require_extra

from ..runtime.graph import Array, Graph, open_session

_GELU_LOWEST = -0.17
_PARAMETRISED = ("parametrizations.weight.original0", "parametrizations.weight.original1")


class AcousticModel:
    """Gives each frame's probabilities over `letters`. Any number of threads may call it."""

    def __init__(self, name: str) -> None:
        config, vocabulary = models.settings(name, "config.json"), models.settings(name, "vocab.json")
        adapted = config.get("add_adapter") or config.get("adapter_attn_dim") or config.get("conv_pos_batch_norm")
        plain = config.get("model_type") in ("wav2vec2", "hubert") and config.get("hidden_act") == "gelu"
        if not plain or adapted or not vocabulary or not all(isinstance(n, int) for n in vocabulary.values()):
            raise CascadeError(f"model '{name}' is not a wav2vec2 or HuBERT model with a CTC head and no adapters")
        folder = models.converted(name, "ctc-onnx-2", lambda folder: _Builder(config, _weights(name)).write(folder))
        self._session = open_session(folder / "model.onnx")
        self._normalise = models.settings(name, "preprocessor_config.json").get("do_normalize", True)
        self.frame = math.prod(config["conv_stride"]) / RATE
        self.letters = _letters(vocabulary, config, models.settings(name, "tokenizer_config.json"))

    def probabilities(self, samples: Samples) -> Array:
        if len(samples) < 2 * self.frame * RATE:
            return np.empty((0, len(self.letters)), np.float32)
        if self._normalise:
            samples = (samples - samples.mean()) / np.sqrt(samples.var() + 1e-7)
        probabilities: Array = self._session.run(None, {"samples": samples[None, None]})[0][0]
        return probabilities


def _letters(vocabulary: Mapping[str, int], config: Mapping[str, Any], tokenizer: Mapping[str, Any]) -> list[str]:
    """What each output writes: a space between words, and nothing for the blank and other special tokens."""
    delimiter = tokenizer.get("word_delimiter_token") or "|"
    delimiter = delimiter["content"] if isinstance(delimiter, dict) else delimiter
    letters = [""] * config["vocab_size"]
    for token, index in vocabulary.items():
        special = index == config.get("pad_token_id") or (len(token) > 2 and token[0] + token[-1] in ("<>", "[]"))
        if index < len(letters) and not special:
            letters[index] = " " if token == delimiter else token
    return [letter.lower() for letter in letters] if "".join(letters).isupper() else letters


def _weights(name: str) -> dict[str, Array]:
    if models.model_file(name, "model.safetensors") or not (pickled := models.model_file(name, "pytorch_model.bin")):
        weights = models.weights(name)
    else:
        require_extra("train", f"reading '{name}', which has no safetensors file,")
        import torch

        weights = {key: value.float().numpy() for key, value in torch.load(pickled, "cpu", weights_only=True).items()}
    if "lm_head.weight" not in weights:
        raise CascadeError(f"model '{name}' has no CTC head: it has not been fine-tuned for recognition")
    return {key.removeprefix("wav2vec2.").removeprefix("hubert."): value for key, value in weights.items()}


class _Builder(Graph):
    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, Array]) -> None:
        super().__init__()
        self.config, self.weights = config, weights
        self.spreads: dict[str, Array] = {}  # the expected size of each channel, for values that come from a norm

    def write(self, folder: Path) -> None:
        x = self.features(self.input("samples"))
        if "feature_projection.layer_norm.weight" in self.weights:
            x = self.norm(x, "feature_projection.layer_norm")
        x = self.dense(x, "feature_projection.projection")
        x = self.op("Add", x, self.positions(x))
        norm_first = self.config.get("do_stable_layer_norm")
        x = x if norm_first else self.norm(x, "encoder.layer_norm")
        for n in range(self.config["num_hidden_layers"]):
            layer = f"encoder.layers.{n}"
            for block, norm in ((self.attention, "layer_norm"), (self.feed_forward, "final_layer_norm")):
                if norm_first:
                    x = self.op("Add", x, block(self.norm(x, f"{layer}.{norm}"), layer))
                else:
                    x = self.norm(self.op("Add", x, block(x, layer)), f"{layer}.{norm}")
        x = self.norm(x, "encoder.layer_norm") if norm_first else x
        weight, bias = self.pair("lm_head")
        logits = self.op("Add", self.op("MatMul", x, weight.T), bias)
        self.save(folder / "model.onnx", {"probabilities": self.op("Softmax", logits)})

    def features(self, x: str) -> str:
        """The convolutions over the waveform. After the first they are matrix products, which run in int8."""
        every_layer = self.config["feat_extract_norm"] == "layer"
        for n, stride in enumerate(self.config["conv_stride"]):
            layer = f"feature_extractor.conv_layers.{n}"
            weight, bias = self.pair(f"{layer}.conv")
            if n == 0:
                x = self.op("Conv", x, weight, bias, strides=[stride])
                x = normed = x if every_layer else self.norm(x, f"{layer}.layer_norm", "InstanceNormalization")
                x = self.op("Transpose", x, perm=[0, 2, 1])
            else:
                lowest = None if x in self.spreads else _GELU_LOWEST
                x, weight = self.balance(x, weight.transpose(0, 2, 1))
                width = weight.shape[1]
                taps = [self.op("Slice", x, [k], [k + 1 - width or 1 << 62], [1], [stride]) for k in range(width)]
                x = normed = self.linear(self.op("Concat", *taps, axis=2), weight.reshape(len(weight), -1), lowest)
                x = self.op("Add", x, bias) if bias.any() else x
            if every_layer:
                x = normed = self.norm(x, f"{layer}.layer_norm")
            x = self.op("com.microsoft.Gelu", x)
            if normed in self.spreads:
                self.spreads[x] = self.spreads[normed]
        return x

    def positions(self, x: str) -> str:
        name = "encoder.pos_conv_embed.conv"
        parts = ("weight_g", "weight_v") if f"{name}.weight_g" in self.weights else _PARAMETRISED
        gain, direction = (self.weights[f"{name}.{part}"].astype(np.float32) for part in parts)
        weight = gain * direction / np.linalg.norm(direction, axis=(0, 1), keepdims=True)
        width, groups = weight.shape[2], self.config["num_conv_pos_embedding_groups"]
        x = self.op("Transpose", x, perm=[0, 2, 1])
        x = self.op("Conv", x, weight, self.weights[f"{name}.bias"], pads=[width // 2, (width - 1) // 2], group=groups)
        return self.op("com.microsoft.Gelu", self.op("Transpose", x, perm=[0, 2, 1]))

    def attention(self, x: str, layer: str) -> str:
        weights, biases = zip(*(self.pair(f"{layer}.attention.{part}_proj") for part in "qkv"), strict=True)
        x, weight = self.balance(x, np.concatenate(weights))
        projected = self.ops("Split", 3, self.linear(x, weight), axis=2, num_outputs=3)
        heads = self.config["num_attention_heads"]
        mixed = self.op("com.microsoft.MultiHeadAttention", *projected, np.concatenate(biases), num_heads=heads)
        return self.dense(mixed, f"{layer}.attention.out_proj")

    def feed_forward(self, x: str, layer: str) -> str:
        weight, bias = self.pair(f"{layer}.feed_forward.intermediate_dense")
        inner = self.op("com.microsoft.BiasGelu", self.linear(*self.balance(x, weight)), bias)
        return self.dense(inner, f"{layer}.feed_forward.output_dense", _GELU_LOWEST)

    def dense(self, x: str, name: str, lowest: float | None = None) -> str:
        weight, bias = self.pair(name)
        return self.op("Add", self.linear(x, weight, lowest), bias)

    def balance(self, x: str, weight: Array) -> tuple[str, Array]:
        """Move some of a norm's gain into the weights after it, as in SmoothQuant (Xiao et al. 2023).

        A few channels are far larger than the rest, and would leave those hardly any of the 256 levels.
        """
        if x not in self.spreads:
            return x, weight
        peaks = np.abs(weight).max(axis=tuple(range(weight.ndim - 1)))
        scale = np.sqrt((self.spreads[x] + 1e-6) / (peaks + 1e-6))
        return self.op("Mul", x, 1 / scale), weight * scale

    def norm(self, x: str, name: str, kind: str = "LayerNormalization") -> str:
        gain, shift = self.pair(name)
        x = self.op(kind, x, gain, shift, epsilon=self.config["layer_norm_eps"])
        self.spreads[x] = 3 * np.abs(gain) + np.abs(shift)
        return x

    def pair(self, name: str) -> tuple[Array, Array]:
        weight = self.weights[f"{name}.weight"].astype(np.float32)
        return weight, self.weights.get(f"{name}.bias", np.zeros(len(weight))).astype(np.float32)
