"""Whisper as two int8 ONNX graphs, built from its weights: the encoder, and one step of the decoder.

The encoder takes any subset of the 1,500 frames, and gives the keys and values that the decoder's layers attend to.
Both graphs add `bias` to each frame's attention score, so that one frame can stand for several like it.
"""

from pathlib import Path

import numpy as np

from ...runtime.graph import Array, Graph, quantize
from .checkpoint import Checkpoint, Weights

_FLOAT = 1  # ONNX's code for the type
_GELU_LOWEST = -0.17
_TIME_TOKENS = 1501  # the end of the vocabulary, never asked for: times come from attention
_LEVELS = 63  # for the audio's keys and values: with 127, sums overflow on x86 without VNNI


def write_graphs(checkpoint: Checkpoint, folder: Path) -> None:
    weights = checkpoint.weights()
    _Encoder(checkpoint, weights).write(folder / "encoder.onnx")
    _Decoder(checkpoint, weights).write(folder / "decoder.onnx")


class _Part(Graph):
    def __init__(self, checkpoint: Checkpoint, weights: Weights) -> None:
        super().__init__()
        self.checkpoint, self.matrix, self.layer = checkpoint, weights.matrix, weights.layer
        self.heads, self.head_width = checkpoint.heads, checkpoint.width // checkpoint.heads
        self.bias = self.input("bias")

    def norm(self, x: str, name: str) -> str:
        return self.op("LayerNormalization", x, *self.layer(name))

    def add(self, first: str, second: str | Array) -> str:
        return self.op("Add", first, second)


class _Encoder(_Part):
    def write(self, path: Path) -> None:
        x = self.input("mel")
        for name, stride in (("encoder.conv1", 1), ("encoder.conv2", 2)):
            x = self.op("com.microsoft.Gelu", self.op("Conv", x, *self.layer(name), pads=[1, 1], strides=[stride]))
        x = self.op("Gather", self.op("Transpose", x, perm=[0, 2, 1]), self.input("columns", np.int64), axis=1)
        x = self.add(x, self.op("Gather", self.matrix("encoder.embed_positions"), self.input("frames", np.int64)))
        last_columns = self.widened(np.zeros(self.checkpoint.width), 1)
        key_bias = self.op("Mul", self.op("Unsqueeze", self.bias, [1]), last_columns)
        for n in range(self.checkpoint.encoder_layers):
            layer = f"encoder.layers.{n}"
            x = self.add(x, self.attend(self.norm(x, f"{layer}.self_attn_layer_norm"), f"{layer}.self_attn", key_bias))
            x = self.add(x, self.feed_forward(self.norm(x, f"{layer}.final_layer_norm"), layer))
        names = [(part, n) for n in range(self.checkpoint.decoder_layers) for part in "kv"]
        matrices = (self.matrix(f"decoder.layers.{n}.encoder_attn.{part}_proj") for part, n in names)
        outputs: dict[str, str] = {}
        for (part, n), projected in zip(
            names, self.products(self.norm(x, "encoder.layer_norm"), *matrices), strict=True
        ):
            outputs |= {f"{name}{n}": value for name, value in self.packed(projected, part).items()}
        self.save(path, outputs)

    def attend(self, x: str, name: str, key_bias: str) -> str:
        """The fused operator is slow with a bias on its scores, so the bias rides in one more column of each head."""
        (queries, query_bias), (keys, _), (values, value_bias) = (self.layer(f"{name}.{part}_proj") for part in "qkv")
        query, key, value = self.products(x, self.widened(queries), self.widened(keys), values)
        query, key = self.add(query, self.widened(query_bias, self.head_width**0.5)), self.add(key, key_bias)
        options = {"num_heads": self.heads, "scale": self.head_width**-0.5}
        mixed = self.add(self.op("com.microsoft.MultiHeadAttention", query, key, value, **options), value_bias)
        output, bias = self.layer(f"{name}.out_proj")
        return self.add(self.linear(mixed, output), bias)

    def widened(self, rows: Array, fill: float = 0.0) -> Array:
        """With one more row after each head's."""
        return np.insert(rows, np.arange(1, self.heads + 1) * self.head_width, fill, axis=0)

    def feed_forward(self, x: str, layer: str) -> str:
        (up, inner_bias), (down, bias) = self.layer(f"{layer}.fc1"), self.layer(f"{layer}.fc2")
        inner = self.op("com.microsoft.BiasGelu", self.linear(x, up), inner_bias)
        return self.add(self.linear(inner, down, _GELU_LOWEST), bias)

    def packed(self, x: str, part: str) -> dict[str, str]:
        """Keys or values as integers about each feature's mean. Every step reads them all, so size is speed."""
        x = self.op("Reshape", x, [-1, self.heads, 1, self.head_width])
        mean = self.op("ReduceMean", x, [0])
        x = self.op("Sub", x, mean)
        scale = self.op("Div", self.op("Max", self.op("ReduceMax", self.op("Abs", x), [0]), 1e-12), float(_LEVELS))
        integers = self.op("QuantizeLinear", self.op("Div", x, scale), 1.0, np.int8(0))
        by_head = [self.heads, 1, 1, self.head_width]
        outputs = {f"{part}_scale": self.op("Reshape", scale, by_head)}
        if part == "v":
            values = self.op("Transpose", integers, perm=[1, 2, 0, 3])
            return outputs | {"v": values, "v_mean": self.op("Reshape", mean, by_head)}
        keys = self.op("Transpose", integers, perm=[1, 2, 3, 0])
        # Queries are unsigned, with 128 for zero; this is what that adds to each score.
        return outputs | {"k": keys, "k_zero": self.op("MatMulInteger", np.full(by_head, 128, np.uint8), keys)}


class _Decoder(_Part):
    def write(self, path: Path) -> None:
        """Tokens are beams by positions. The logits follow the last position; `attention` is for every one."""
        table, scale = quantize(self.matrix("decoder.embed_tokens"))
        tokens, positions = self.input("tokens", np.int64), self.input("positions", np.int64)
        x = self.op("Cast", self.op("Gather", table, tokens), to=_FLOAT)
        x = self.op("Mul", x, self.op("Gather", scale[:, None], tokens))
        x = self.add(x, self.op("Gather", self.matrix("decoder.embed_positions"), positions))
        caches, alignment = {}, []
        for n in range(self.checkpoint.decoder_layers):
            layer = f"decoder.layers.{n}"
            normed = self.norm(x, f"{layer}.self_attn_layer_norm")
            change, caches[f"next_k{n}"], caches[f"next_v{n}"] = self.attend_to_text(normed, n)
            x = self.add(x, change)
            change, attention = self.attend_to_audio(self.norm(x, f"{layer}.encoder_attn_layer_norm"), n)
            x = self.add(x, change)
            inner = self.op("com.microsoft.Gelu", self.dense(self.norm(x, f"{layer}.final_layer_norm"), f"{layer}.fc1"))
            x = self.add(x, self.dense(inner, f"{layer}.fc2"))
            if heads := [head for at, head in self.checkpoint.alignment_heads if at == n]:
                alignment.append(self.op("Gather", attention, heads))
        last = self.norm(self.op("Gather", x, -1, axis=1), "decoder.layer_norm")
        logits = self.narrow_linear(last, self.matrix("proj_out")[:-_TIME_TOKENS])
        self.save(path, {"logits": logits, "attention": self.op("Concat", *alignment, axis=0), **caches})

    def dense(self, x: str, name: str) -> str:
        return self.narrow_linear(x, *self.layer(name))

    def attend_to_text(self, x: str, n: int) -> tuple[str, str, str]:
        name = f"decoder.layers.{n}.self_attn"
        projected = [self.dense(x, f"{name}.{part}_proj") for part in "qkv"]
        past = [self.input(f"past_{part}{n}") for part in "kv"]
        mixed, keys, values = self.ops(
            "com.microsoft.MultiHeadAttention", 3, *projected, "", "", "", *past, num_heads=self.heads, unidirectional=1
        )
        return self.dense(mixed, f"{name}.out_proj"), keys, values

    def attend_to_audio(self, x: str, n: int) -> tuple[str, str]:
        """Heads come first, so that every beam reads a head's keys while they are in the processor's cache."""
        name = f"decoder.layers.{n}.encoder_attn"
        query = self.narrow_linear(x, *(part / self.head_width**0.5 for part in self.layer(f"{name}.q_proj")))
        query = self.op("Transpose", self.op("Reshape", query, [0, 0, self.heads, -1]), perm=[2, 0, 1, 3])
        rounded, step = self.rounded(self.op("Mul", query, self.input(f"k_scale{n}")), zero=128)
        scores = self.op("MatMulInteger", rounded, self.input(f"k{n}", np.int8))
        scores = self.op("Cast", self.op("Sub", scores, self.input(f"k_zero{n}", np.int32)), to=_FLOAT)
        attention = self.op("Softmax", self.add(self.op("Mul", scores, step), self.bias))
        rounded, step = self.rounded(attention, zero=0)
        mixed = self.op("Cast", self.op("MatMulInteger", rounded, self.input(f"v{n}", np.int8)), to=_FLOAT)
        mixed = self.op("Mul", self.op("Mul", mixed, step), self.input(f"v_scale{n}"))
        mixed = self.op("Transpose", self.add(mixed, self.input(f"v_mean{n}")), perm=[1, 2, 0, 3])
        mixed = self.add(self.op("Reshape", mixed, [0, 0, -1]), self.layer(f"{name}.v_proj")[1])
        return self.dense(mixed, f"{name}.out_proj"), attention

    def rounded(self, x: str, zero: int) -> tuple[str, str]:
        """Rows as bytes, and what one unit is worth in each."""
        peak = (
            self.op("Max", self.op("ReduceMax", self.op("Abs", x), [-1]), 1e-12)
            if zero
            else self.op("ReduceMax", x, [-1])
        )
        step = self.op("Div", peak, 255.0 - zero)
        return self.op("QuantizeLinear", self.op("Div", x, step), 1.0, np.uint8(zero)), step
