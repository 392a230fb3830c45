"""T5 as two int8 ONNX graphs, built from its weights: the encoder, and a step of the decoder.

Neither keeps any state or looks anything up. `t5.py` gives them embeddings, position biases and earlier keys.
"""

from pathlib import Path
from typing import Any

import numpy as np

from ..runtime.graph import Array, Graph, quantize


def write_graphs(config: dict[str, Any], tensors: dict[str, Array], size: int, folder: Path) -> None:
    """`size` is that of the vocabulary, without the rows that only pad the embeddings."""
    _Encoder(config, tensors).write(folder / "encoder.onnx")
    _Decoder(config, tensors).write(folder / "decoder.onnx", size)
    table, scale = quantize(tensors["shared.weight"][:size])
    np.save(folder / "embeddings.npy", table)
    biases = {
        side: _by_distance(
            tensors[f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"], config, side
        )
        for side in ("encoder", "decoder")
    }
    np.savez(folder / "positions.npz", allow_pickle=False, scale=scale, **biases)


def _by_distance(buckets: Array, config: dict[str, Any], side: str) -> Array:
    """Each head's bias for a key at each distance from the query, from -limit to limit."""
    limit = config.get("relative_attention_max_distance", 128)
    count = len(buckets) // 2 if side == "encoder" else len(buckets)
    offset, exact = np.arange(-limit, limit + 1), count // 2
    ratio = np.maximum(abs(offset), 1).astype(np.float32) / exact
    far = exact + (np.log(ratio) / float(np.log(limit / exact)) * (count - exact)).astype(int)
    bucket = np.where(abs(offset) < exact, abs(offset), np.minimum(far, count - 1))
    if side == "encoder":
        return np.asarray(buckets[bucket + count * (offset > 0)].T, np.float32)
    return np.where(offset > 0, -1e9, buckets[bucket].T.astype(np.float32))


class _Stack(Graph):
    def __init__(self, config: dict[str, Any], tensors: dict[str, Array]) -> None:
        super().__init__()
        self.config, self.tensors = config, tensors
        self.decoder_layers = config.get("num_decoder_layers") or config["num_layers"]

    def weight(self, *names: str) -> Array:
        return np.concatenate([self.tensors[f"{name}.weight"] for name in names], dtype=np.float32)

    def norm(self, x: str, name: str) -> str:
        epsilon = self.config.get("layer_norm_epsilon", 1e-6)
        return self.op("SimplifiedLayerNormalization", x, self.weight(name), epsilon=epsilon, axis=-1)

    def heads(self, x: str, name: str, parts: str) -> list[str]:
        """Queries, keys or values, as rows by heads by positions by features."""
        shape = [0, 0, self.config["num_heads"], -1]
        projected = self.products(x, *(self.weight(f"{name}.{part}") for part in parts))
        return [self.op("Transpose", self.op("Reshape", each, shape), perm=[0, 2, 1, 3]) for each in projected]

    def match(self, queries: str, keys: str) -> str:
        return self.op("com.microsoft.FusedMatMul", queries, keys, transB=1)

    def add_attended(self, x: str, mixed: str, name: str) -> str:
        joined = self.op("Reshape", self.op("Transpose", mixed, perm=[0, 2, 1, 3]), [0, 0, -1])
        return self.op("Add", x, *self.products(joined, self.weight(f"{name}.o")))

    def attend(self, queries: str, keys: str, values: str, bias: str) -> str:
        return self.op("MatMul", self.op("Softmax", self.op("Add", self.match(queries, keys), bias)), values)

    def feed_forward(self, x: str, layer: str) -> str:
        normed, name = self.norm(x, f"{layer}.layer_norm"), f"{layer}.DenseReluDense"
        if f"{name}.wi_0.weight" in self.tensors:
            gate, inner = self.products(normed, self.weight(f"{name}.wi_0"), self.weight(f"{name}.wi_1"))
            inner = self.op("Mul", self.op("com.microsoft.FastGelu", gate), inner)
            return self.op("Add", x, *self.products(inner, self.weight(f"{name}.wo")))
        inner = self.op("Relu", *self.products(normed, self.weight(f"{name}.wi")))
        return self.op("Add", x, *self.products(inner, self.weight(f"{name}.wo"), lowest=0))


class _Encoder(_Stack):
    def write(self, path: Path) -> None:
        """It gives the keys and the values of each of the decoder's layers."""
        x, bias = self.input("embedded"), self.input("bias")
        for n in range(self.config["num_layers"]):
            block = f"encoder.block.{n}.layer"
            name = f"{block}.0.SelfAttention"
            queries, keys, values = self.heads(self.norm(x, f"{block}.0.layer_norm"), name, "qkv")
            x = self.feed_forward(self.add_attended(x, self.attend(queries, keys, values, bias), name), f"{block}.1")
        x = self.norm(x, "encoder.final_layer_norm")
        names = (f"decoder.block.{n}.layer.1.EncDecAttention" for n in range(self.decoder_layers))
        outputs = (output for name in names for output in self.heads(x, name, "kv"))
        self.save(path, {f"source{n}": output for n, output in enumerate(outputs)})


class _Decoder(_Stack):
    def write(self, path: Path, size: int) -> None:
        """The keys and values of new positions are given back, not appended, since that would copy all the others."""
        x, bias, padding = self.input("embedded"), self.input("bias"), self.input("padding")
        sizes = self.input("sizes", np.int64)  # the room for earlier positions, and the number of new ones
        new = []
        for n in range(self.decoder_layers):
            block = f"decoder.block.{n}.layer"
            old_keys, old_values = self.input(f"target{2 * n}"), self.input(f"target{2 * n + 1}")
            name = f"{block}.0.SelfAttention"
            queries, keys, values = self.heads(self.norm(x, f"{block}.0.layer_norm"), name, "qkv")
            scores = self.op("Concat", self.match(queries, old_keys), self.match(queries, keys), axis=-1)
            earlier, now = self.ops("Split", 2, self.op("Softmax", self.op("Add", scores, bias)), sizes, axis=-1)
            mixed = self.op("Add", self.op("MatMul", earlier, old_values), self.op("MatMul", now, values))
            x = self.add_attended(x, mixed, name)
            new += [keys, values]

            name = f"{block}.1.EncDecAttention"
            (queries,) = self.heads(self.norm(x, f"{block}.1.layer_norm"), name, "q")
            mixed = self.attend(queries, self.input(f"source{2 * n}"), self.input(f"source{2 * n + 1}"), padding)
            x = self.feed_forward(self.add_attended(x, mixed, name), f"{block}.2")
        projection = self.weight("lm_head" if "lm_head.weight" in self.tensors else "shared")[:size]
        if self.config.get("scale_decoder_outputs", self.config.get("tie_word_embeddings", True)):
            projection = projection * self.config["d_model"] ** -0.5
        logits = self.products(self.norm(x, "decoder.final_layer_norm"), projection)
        outputs = {"log_probabilities": self.op("LogSoftmax", *logits)}
        self.save(path, outputs | {f"new{n}": value for n, value in enumerate(new)})
