"""Whisper as two int8 ONNX graphs, built from its weights: the encoder, and one step of the decoder.

The encoder takes any subset of the 1,500 frames, and gives the keys and values that the decoder's layers attend to.
"""

from pathlib import Path

import numpy as np

from ..graph import Array, Graph, quantize
from .checkpoint import Checkpoint, Weights


def write_graphs(checkpoint: Checkpoint, folder: Path) -> None:
    weights = checkpoint.weights()
    _Encoder(checkpoint, weights).write(folder / "encoder.onnx")
    _Decoder(checkpoint, weights).write(folder / "decoder.onnx")


class _Part(Graph):
    def __init__(self, checkpoint: Checkpoint, weights: Weights) -> None:
        super().__init__()
        self.checkpoint, self.weights = checkpoint, weights
        self.width, self.heads = checkpoint.width, checkpoint.heads
        self.head_width = self.width // self.heads

    def add_and_norm(self, x: str, change: str, name: str, bias: Array | str = "") -> tuple[str, str]:
        """The residual stream with a change added, and its layer norm."""
        normed, _, _, x = self.ops(
            "com.microsoft.SkipLayerNormalization", 4, x, change, *self.weights.layer(name), bias, epsilon=1e-5
        )
        return x, normed


class _Encoder(_Part):
    def write(self, path: Path) -> None:
        x, frames = self.input("mel"), self.input("frames", np.int64)
        for name, stride in (("encoder.conv1", 1), ("encoder.conv2", 2)):
            x = self.op(
                "com.microsoft.Gelu", self.op("Conv", x, *self.weights.layer(name), pads=[1, 1], strides=[stride])
            )
        x = self.op("Gather", self.op("Transpose", x, perm=[0, 2, 1]), self.input("columns", np.int64), axis=1)
        change = self.op("Gather", self.weights.matrix("encoder.embed_positions"), frames)
        bias: Array | str = ""
        for n in range(self.checkpoint.encoder_layers):
            layer = f"encoder.layers.{n}"
            x, normed = self.add_and_norm(x, change, f"{layer}.self_attn_layer_norm", bias)
            (output, bias), heard = (
                self.weights.layer(f"{layer}.self_attn.out_proj"),
                self.attend(normed, f"{layer}.self_attn"),
            )
            x, normed = self.add_and_norm(x, self.linear(heard, output), f"{layer}.final_layer_norm", bias)
            (up, inner_bias), (down, bias) = self.weights.layer(f"{layer}.fc1"), self.weights.layer(f"{layer}.fc2")
            change = self.linear(self.op("com.microsoft.BiasGelu", self.linear(normed, up), inner_bias), down)
        _, states = self.add_and_norm(x, change, "encoder.layer_norm", bias)
        outputs = {}
        for n in range(self.checkpoint.decoder_layers):
            for name, order in (("k", [1, 2, 3, 0]), ("v", [1, 2, 0, 3])):
                # The values' bias moves to the decoder: attention weights sum to one.
                projected = self.linear(states, self.weights.matrix(f"decoder.layers.{n}.encoder_attn.{name}_proj"))
                split = self.op("Reshape", projected, [-1, self.heads, 1, self.head_width])
                outputs[f"heard_{name}{n}"] = self.op("Transpose", split, perm=order)
        self.save(path, outputs)

    def attend(self, x: str, name: str) -> str:
        pairs = [self.weights.layer(f"{name}.{part}_proj") for part in "qkv"]
        projected = [self.linear(x, weight) for weight, _ in pairs]
        biases = np.concatenate([bias for _, bias in pairs])
        return self.op("com.microsoft.MultiHeadAttention", *projected, biases, num_heads=self.heads)


class _Decoder(_Part):
    def write(self, path: Path) -> None:
        """Tokens are beams by positions. Outputs are for the last position, but `attention` is for all."""
        table, scale = quantize(self.weights.matrix("decoder.embed_tokens"))
        tokens = self.input("tokens", np.int64)
        self.input("bias")  # added to the scores of the frames
        embedded = self.op("Cast", self.op("Gather", table, tokens), to=1)
        x = self.op("Mul", embedded, self.op("Gather", scale[:, None], tokens))
        change = self.op("Gather", self.weights.matrix("decoder.embed_positions"), self.input("positions", np.int64))
        outputs, alignment = {}, []
        for n in range(self.checkpoint.decoder_layers):
            layer = f"decoder.layers.{n}"
            x, normed = self.add_and_norm(x, change, f"{layer}.self_attn_layer_norm")
            change, outputs[f"next_k{n}"], outputs[f"next_v{n}"] = self.attend_to_text(normed, n)
            x, normed = self.add_and_norm(x, change, f"{layer}.encoder_attn_layer_norm")
            change, attention = self.attend_to_audio(normed, n)
            if heads := [head for at, head in self.checkpoint.alignment_heads if at == n]:
                alignment.append(self.op("Gather", attention, heads))
            x, normed = self.add_and_norm(x, change, f"{layer}.final_layer_norm")
            change = self.dense(self.op("com.microsoft.Gelu", self.dense(normed, f"{layer}.fc1")), f"{layer}.fc2")
        last = self.op("Gather", self.add_and_norm(x, change, "decoder.layer_norm")[1], -1, axis=1)
        projection = self.weights.matrix("proj_out")
        results = {"logits": self.narrow_linear(last, projection), "attention": self.op("Concat", *alignment, axis=0)}
        self.save(path, results | outputs)

    def dense(self, x: str, name: str) -> str:
        return self.narrow_linear(x, *self.weights.layer(name))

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
        query = self.narrow_linear(x, *(part / self.head_width**0.5 for part in self.weights.layer(f"{name}.q_proj")))
        query = self.op("Transpose", self.op("Reshape", query, [0, 0, self.heads, -1]), perm=[2, 0, 1, 3])
        attention = self.op("Softmax", self.op("Add", self.op("MatMul", query, self.input(f"heard_k{n}")), "bias"))
        mixed = self.op("Transpose", self.op("MatMul", attention, self.input(f"heard_v{n}")), perm=[1, 2, 0, 3])
        output, bias = self.weights.layer(f"{name}.out_proj")
        bias = bias + output @ self.weights.layer(f"{name}.v_proj")[1]
        return self.narrow_linear(self.op("Reshape", mixed, [0, 0, -1]), output, bias), attention
