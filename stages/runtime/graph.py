"""Builds ONNX graphs from NumPy weights."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
FLOAT = 1  # ONNX's code for the type
GELU_LOWEST = -0.17


class Graph:
    """A graph under construction. A value is its name; arrays, lists and numbers become constants."""

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: dict[str, Array] = {}
        self._inputs: list[Any] = []

    def input(self, name: str, dtype: type = np.float32) -> str:
        from onnx import helper

        self._inputs.append(helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), None))
        return name

    def constant(self, value: Any) -> str:
        array = np.asarray(value)
        name = f"c{len(self._constants)}"
        self._constants[name] = array.astype(np.float32) if array.dtype.kind in "fV" else array
        return name

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node with one output. ONNX Runtime's own operators are written `com.microsoft.Name`."""
        return self.ops(kind, 1, *inputs, **attributes)[0]

    def ops(self, kind: str, count: int, *inputs: Any, **attributes: Any) -> list[str]:
        from onnx import helper

        domain, _, kind = kind.rpartition(".")
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        outputs = [f"{kind}{len(self._nodes)}.{n}" for n in range(count)]
        self._nodes.append(helper.make_node(kind, names, outputs, domain=domain, **attributes))
        return outputs

    def linear(self, x: str, weight: Array, lowest: float | None = None) -> str:
        return self.products(x, weight, lowest=lowest)[0]

    def products(self, x: str, *weights: Array, lowest: float | None = None) -> list[str]:
        """`x @ weight.T` in int8 for each weight. Give the `lowest` value of an activation's output, to round finer.

        Each row is scaled by its own peak: with one scale for all, a few huge activations flatten the rest.
        """
        zero = 128 if lowest is None else 32 if lowest else 0
        least = -lowest * (255 - zero) / zero if lowest else 1e-12
        peak = self.op("Max", self.op("ReduceMax", self.op("Abs", x) if lowest is None else x, [-1]), least)
        step, offset = 1 / (255 - zero), np.uint8(zero)
        rounded = self.op("QuantizeLinear", self.op("Div", x, peak), step, offset)
        multiply = "com.microsoft.MatMulIntegerToFloat"
        return [
            self.op("Mul", self.op(multiply, rounded, integers.T, step, scale, offset), peak)
            for integers, scale in map(quantize, weights)
        ]

    def by_head(self, x: str, heads: int) -> str:
        """Rows by positions by features, as rows by heads by positions by features."""
        return self.op("Transpose", self.op("Reshape", x, [0, 0, heads, -1]), perm=[0, 2, 1, 3])

    def joined(self, x: str) -> str:
        """The reverse of `by_head`."""
        return self.op("Reshape", self.op("Transpose", x, perm=[0, 2, 1, 3]), [0, 0, -1])

    def match(self, queries: str, keys: str) -> str:
        return self.op("com.microsoft.FusedMatMul", queries, keys, transB=1)

    def save(self, path: Path, outputs: Mapping[str, str]) -> None:
        """Write the graph, with its weights in a file beside it that ONNX Runtime maps into memory."""
        from onnx import helper, numpy_helper, save_model

        nodes = self._nodes + [helper.make_node("Identity", [value], [name]) for name, value in outputs.items()]
        results = [helper.make_empty_tensor_value_info(name) for name in outputs]
        constants = [numpy_helper.from_array(array, name) for name, array in self._constants.items()]
        graph = helper.make_graph(nodes, path.stem, self._inputs, results, constants)
        versions = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=9)
        save_model(model, path, "protobuf", save_as_external_data=True, location=f"{path.stem}.weights")


def log_softmax(logits: Array) -> Array:
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True)))


def quantize(weight: Array) -> tuple[Array, Array]:
    """A matrix as int8, with a scale for each row."""
    weight = weight.astype(np.float32)
    scale = np.maximum(np.abs(weight).max(axis=1), 1e-12) / 127
    return np.rint(weight / scale[:, None]).astype(np.int8), scale
