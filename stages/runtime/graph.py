"""Builds ONNX graphs from NumPy weights, and opens them on the CPU."""

import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cascade.files import atomic, models_folder

Array = NDArray[Any]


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

    def narrow_linear(self, x: str, weight: Array, bias: Array | None = None) -> str:
        """`x @ weight.T + bias` in int8 as one node, which is quicker for the few rows of a decoding step."""
        outputs, inputs = weight.shape
        block = math.gcd(inputs, 128)
        integers, scale = quantize(weight.reshape(-1, block))
        unsigned = (integers.view(np.uint8) ^ 0x80).reshape(outputs, -1, block)
        operands = [x, unsigned, scale.reshape(outputs, -1), *([] if bias is None else ["", "", bias])]
        return self.op(
            "com.microsoft.MatMulNBits", *operands, K=inputs, N=outputs, bits=8, block_size=block, accuracy_level=4
        )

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


def open_session(path: Path, threads: int = 1) -> Any:
    """A session that any number of threads may run at once."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    options.log_severity_level = 3
    options.enable_mem_pattern = False  # it would keep a plan for every length of input
    if _int8_overflows():
        options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


@cache
def _int8_overflows() -> bool:
    """Whether int8 products saturate, as on x86 without VNNI. The remedy is slow even where it is needless."""
    import onnxruntime

    probe = models_folder() / "int8-probe.onnx"  # kept, since importing onnx takes a while
    if not probe.exists():
        graph = Graph()
        sums = graph.op("MatMulInteger", graph.input("a", np.uint8), graph.input("b", np.int8))
        with atomic(probe) as partial:
            graph.save(partial, {"sums": sums})
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(probe, options, providers=["CPUExecutionProvider"])
    (found,) = session.run(None, {"a": np.full((4, 64), 255, np.uint8), "b": np.full((64, 16), 127, np.int8)})
    return bool(found[0, 0] != 64 * 255 * 127)


def quantize(weight: Array) -> tuple[Array, Array]:
    """A matrix as int8, with a scale for each row."""
    weight = weight.astype(np.float32)
    scale = np.maximum(np.abs(weight).max(axis=1), 1e-12) / 127
    return np.rint(weight / scale[:, None]).astype(np.int8), scale
