"""A Parakeet TDT checkpoint as ONNX graphs: a FastConformer encoder, a prediction network and a joint network.

FastConformer: Rekesh et al. 2023. The token-and-duration transducer: Xu et al. 2023.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

from cascade import CascadeError, models

from ...runtime.graph import Array, Graph

MAX_FRAMES = 512  # relative positions are projected once, for this many: 41 seconds
_SILU_LOWEST = -0.28
_END = 1 << 62  # of a slice


def write_graphs(name: str, folder: Path, int8: bool) -> None:
    """CUDA has no kernel for these int8 products, so a GPU's encoder is in float32. The decoder is always in int8."""
    config, weights = models.settings(name, "config.json"), _Tensors(name)
    shape = config["encoder_config"]
    _Encoder(weights, int8, shape).write_subsampling(folder / "subsampling.onnx")
    _Encoder(weights, int8, shape).write_layers(folder / "encoder.onnx")
    _Encoder(weights, int8, shape).write_projection(folder / "projection.onnx")
    _Decoder(weights).write_predictor(folder / "predictor.onnx", config["num_decoder_layers"])
    _Decoder(weights).write_joint(folder / "joint.onnx", config["vocab_size"])


def _open(path: Path) -> Any:
    import ml_dtypes  # noqa: F401 (teaches NumPy bfloat16)

    try:
        return safe_open(path, "numpy")
    except SafetensorError as error:
        raise CascadeError(f"is not a whole safetensors file; delete it and fetch it again: {error}", path) from error


class _Tensors(Mapping[str, Array]):
    """A checkpoint's tensors. Each is read when it is asked for, so that they are never in memory together."""

    def __init__(self, name: str) -> None:
        if not (paths := models.weight_files(name)):
            raise CascadeError(f"model '{name}' has no model.safetensors")
        self._files = {key: path for path in paths for key in _open(path).offset_keys()}

    def __getitem__(self, key: str) -> Array:
        with _open(self._files[key]) as file:
            return np.asarray(file.get_tensor(key))

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)


class _Builder(Graph):
    def __init__(self, weights: Mapping[str, Array], int8: bool = True) -> None:
        super().__init__()
        self.weights, self.int8 = weights, int8

    def tensor(self, name: str) -> Array:
        return self.weights[name].astype(np.float32, copy=False)

    def layer(self, name: str) -> tuple[Array, Array]:
        """A weight and its bias, which is zero where the model has none."""
        weight = self.tensor(f"{name}.weight")
        has_bias = f"{name}.bias" in self.weights
        return weight, self.tensor(f"{name}.bias") if has_bias else np.zeros(len(weight), np.float32)

    def dense(self, x: str, weight: Array, bias: Array, lowest: float | None = None) -> str:
        return self.denses(x, (weight, bias), lowest=lowest)[0]

    def denses(self, x: str, *layers: tuple[Array, Array], lowest: float | None = None) -> list[str]:
        """Several linear layers, or convolutions of width 1, over the same input."""
        matrices = [weight.reshape(len(weight), -1) for weight, _ in layers]
        if self.int8:
            products = self.products(x, *matrices, lowest=lowest)
        else:
            products = [self.op("MatMul", x, matrix.T) for matrix in matrices]
        return [self.op("Add", y, bias) if bias.any() else y for y, (_, bias) in zip(products, layers, strict=True)]


class _Encoder(_Builder):
    def __init__(self, weights: Mapping[str, Array], int8: bool, shape: Mapping[str, Any]) -> None:
        super().__init__(weights, int8)
        self.shape = shape
        self.width: int = shape["hidden_size"]
        self.heads: int = shape["num_attention_heads"]

    def write_subsampling(self, path: Path) -> None:
        """Three convolutions, which each halve time and frequency."""

        def convolve(x: str, n: int, **attributes: Any) -> str:
            return self.op("Conv", x, *self.layer(f"encoder.subsampling.layers.{n}"), **attributes)

        halving = {"strides": [2, 2], "pads": [1, 1, 1, 1]}
        x = self.op("Relu", convolve(self.input("mel"), 0, **halving))
        for n in (2, 5):
            x = convolve(x, n, group=self.shape["subsampling_conv_channels"], **halving)
            x = self.op("Relu", convolve(x, n + 1))
        self.save(path, {"subsampled": self.joined(x)})

    def write_layers(self, path: Path) -> None:
        x = self.input("subsampled")
        frames = self.op("Shape", x, start=1, end=2)
        scale = self.width**0.5 if self.shape["scale_input"] else 1.0
        weight, bias = self.layer("encoder.subsampling.linear")
        x = self.dense(x, scale * weight, scale * bias, lowest=0)
        for n in range(self.shape["num_hidden_layers"]):
            layer = f"encoder.layers.{n}"
            for block, name, norm in (
                (self.feed_forward, "feed_forward1", "norm_feed_forward1"),
                (lambda x, name: self.attention(x, name, frames), "self_attn", "norm_self_att"),
                (self.convolution, "conv", "norm_conv"),
                (self.feed_forward, "feed_forward2", "norm_feed_forward2"),
            ):
                x = self.op("Add", x, block(self.norm(x, f"{layer}.{norm}"), f"{layer}.{name}"))
            x = self.norm(x, f"{layer}.norm_out")
        self.save(path, {"states": x})

    def write_projection(self, path: Path) -> None:
        """Apart from the layers, since the last digits of this product would depend on how their session is opened."""
        weight, bias = self.layer("encoder_projector")
        self.save(path, {"encoded": self.op("Add", self.op("MatMul", self.input("states"), weight.T), bias)})

    def feed_forward(self, x: str, name: str) -> str:
        """A conformer adds half of it."""
        inner = self.silu(self.dense(x, *self.layer(f"{name}.linear1")))
        weight, bias = self.layer(f"{name}.linear2")
        return self.dense(inner, weight / 2, bias / 2, _SILU_LOWEST)

    def attention(self, x: str, name: str, frames: str) -> str:
        """With relative positions, as in Transformer-XL (Dai et al. 2019)."""
        scale = (self.width // self.heads) ** -0.5
        (weight, bias), key, value = (self.layer(f"{name}.{part}_proj") for part in "qkv")
        projected = self.denses(x, (scale * weight, scale * bias), key, value)
        queries, keys, values = (self.by_head(each, self.heads) for each in projected)
        for_content, for_position = (
            self.op("Add", queries, scale * self.tensor(f"{name}.bias_{part}")[:, None]) for part in "uv"
        )
        scores = self.op("Add", self.match(for_content, keys), self.position_scores(for_position, name, frames))
        mixed = self.op("MatMul", self.op("Softmax", scores), values)
        return self.dense(self.joined(mixed), *self.layer(f"{name}.o_proj"))

    def position_scores(self, queries: str, name: str, frames: str) -> str:
        """Each of T queries is scored against the 2T distances from T down, and its row is then shifted into place.

        Read in rows that are one shorter, from the Tth score on, row i starts at distance i, which is to frame 0.
        """
        distances = np.arange(MAX_FRAMES, -MAX_FRAMES, -1, dtype=np.float32)[:, None]
        angles = distances / 10000 ** (np.arange(0, self.width, 2, dtype=np.float32) / self.width)
        sinusoids = np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(len(angles), -1)
        table = sinusoids @ self.tensor(f"{name}.relative_k_proj.weight").T
        table = table.reshape(len(table), self.heads, -1).transpose(1, 0, 2)
        near = self.op("Slice", table, self.op("Sub", [MAX_FRAMES], frames), self.op("Add", [MAX_FRAMES], frames), [1])
        flat = self.op("Slice", self.op("Reshape", self.match(queries, near), [0, 0, -1]), frames, [_END], [2])
        rows = self.op("Reshape", flat, self.op("Concat", [0, 0], frames, [-1], axis=0))
        return self.op("Slice", rows, [0], frames, [3])

    def convolution(self, x: str, name: str) -> str:
        weight, bias = self.layer(f"{name}.pointwise_conv1")
        values, gates = self.denses(x, *zip(np.split(weight, 2), np.split(bias, 2), strict=True))
        x = self.op("Mul", values, self.op("Sigmoid", gates))
        # The batch norm is folded into the depthwise convolution, which is quickest as one over an image.
        (weight, bias), (gain, shift) = self.layer(f"{name}.depthwise_conv"), self.layer(f"{name}.norm")
        gain = gain / np.sqrt(self.tensor(f"{name}.norm.running_var") + 1e-5)
        bias = (bias - self.tensor(f"{name}.norm.running_mean")) * gain + shift
        kernel, reach = (weight * gain[:, None, None])[:, :, None], weight.shape[2] // 2
        image = self.op("Transpose", self.op("Reshape", x, [1, 1, -1, self.width]), perm=[0, 3, 1, 2])
        image = self.op("Conv", image, kernel, bias, pads=[0, reach, 0, reach], group=self.width)
        x = self.op("Reshape", self.op("Transpose", image, perm=[0, 2, 3, 1]), [1, -1, self.width])
        return self.dense(self.silu(x), *self.layer(f"{name}.pointwise_conv2"), _SILU_LOWEST)

    def norm(self, x: str, name: str) -> str:
        return self.op("LayerNormalization", x, *self.layer(name))

    def silu(self, x: str) -> str:
        return self.op("com.microsoft.QuickGelu", x, alpha=1.0)


class _Decoder(_Builder):
    def write_predictor(self, path: Path, layers: int) -> None:
        """One step of the LSTM. A row of `state` is each layer's output and cell in turn."""
        x = self.op("Gather", self.tensor("decoder.embedding.weight"), self.input("tokens", np.int64))
        before = self.ops("Split", 2 * layers, self.input("state"), axis=1, num_outputs=2 * layers)
        after = []
        for n in range(layers):
            hidden, cell = before[2 * n : 2 * n + 2]
            gates = self.op("Add", self.lstm_gates(x, f"ih_l{n}"), self.lstm_gates(hidden, f"hh_l{n}"))
            admit, keep, candidate, show = self.ops("Split", 4, gates, axis=1, num_outputs=4)
            cell = self.op("Add", self.gated(cell, keep), self.gated(self.op("Tanh", candidate), admit))
            x = self.gated(self.op("Tanh", cell), show)
            after += [x, cell]
        predicted = self.dense(x, *self.layer("decoder.decoder_projector"))
        self.save(path, {"predicted": predicted, "next_state": self.op("Concat", *after, axis=1)})

    def write_joint(self, path: Path, tokens: int) -> None:
        """From sums of encoded frames and predictions, the log-probabilities of tokens and of durations."""
        x = self.op("Relu", self.input("sums"))
        weight, bias = self.layer("joint.head")
        logits = self.denses(x, (weight[:tokens], bias[:tokens]), (weight[tokens:], bias[tokens:]), lowest=0)
        self.save(path, {"tokens": self.op("LogSoftmax", logits[0]), "durations": self.op("LogSoftmax", logits[1])})

    def lstm_gates(self, x: str, part: str) -> str:
        return self.dense(x, self.tensor(f"decoder.lstm.weight_{part}"), self.tensor(f"decoder.lstm.bias_{part}"))

    def gated(self, x: str, gate: str) -> str:
        return self.op("Mul", x, self.op("Sigmoid", gate))
