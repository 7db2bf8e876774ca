"""Writing ONNX graphs for `networks.open_session`, a node at a time.

Graphs are built from onnxruntime's fused operators rather than traced, so a session has nothing to
optimise when it starts. Weights are int8 with a scale for each output, and activations are
quantised as they arrive.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from asrhmm.acoustic.networks import WEIGHT_LIMIT, WEIGHTS

END = np.iinfo(np.int64).max
_FUSED = {"DynamicQuantizeLSTM", "DynamicQuantizeMatMul", "MultiHeadAttention"}
_NPY_HEADER = 128  # bytes before the data of a one-dimensional .npy file
_GELU_FLOOR = np.float32(0.17)  # its most negative output, in size
_ALIGNMENT = 64
_SMALLEST_EXTERNAL = 1 << 14  # bytes

Shapes = Mapping[str, Sequence[int | None]]


class Builder:
    """Methods add nodes and return the name of their result.

    With `external`, large constants go to one array beside the graph, whose own limit is 2 GB.
    `limit` is the largest int8 weight.
    """

    def __init__(
        self, *, quantise: bool = True, external: bool = False, limit: int = WEIGHT_LIMIT
    ) -> None:
        self.quantise, self._is_external, self._limit = quantise, external, limit
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._weights = bytearray()

    def arrays(self, inputs: Shapes, outputs: Shapes, integers: Sequence[str] = ()) -> dict:
        """The finished graph, as the arrays of a part. Values are float32, but for `integers`."""

        def described(shapes: Shapes) -> list[onnx.ValueInfoProto]:
            return [
                helper.make_tensor_value_info(
                    name, TensorProto.INT64 if name in integers else TensorProto.FLOAT, shape
                )
                for name, shape in shapes.items()
            ]

        graph = helper.make_graph(
            self._nodes, "asrhmm", described(inputs), described(outputs), self._constants
        )
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=9)
        arrays = {"onnx": np.frombuffer(model.SerializeToString(), np.uint8)}
        return arrays | ({WEIGHTS: np.frombuffer(self._weights, np.uint8)} if self._weights else {})

    def affine(
        self, x: str, weight: np.ndarray, bias: Any, name: str = "", *, exact: bool = False
    ) -> str:
        """A linear layer of shape (outputs, inputs), or a convolution's over `spliced` frames."""
        matrix = weight.T.reshape(-1, len(weight)).astype(np.float32)
        bias = np.zeros(len(weight), np.float32) if bias is None else bias
        if exact or not self.quantise:
            return self.op("Add", self.op("MatMul", x, self.constant(matrix, name)), bias)
        levels, scales = quantised(matrix, self._limit)
        named = self.constant(levels, name), self.constant(scales, name and f"{name}.scales")
        return self.op("DynamicQuantizeMatMul", x, *named, "", bias)

    def affine_by_rows(self, x: str, weight: np.ndarray, bias: np.ndarray) -> str:
        """As `affine`, with a scale for each row of `x`.

        After a GELU a few frames are far larger than the rest, and one scale would blur the rest.
        """
        if not self.quantise:
            return self.affine(x, weight, bias)
        peaks = self.op("Max", self.op("ReduceMax", x, [-1]), _GELU_FLOOR)
        product = self.affine(self.op("Div", x, peaks), weight, None)
        return self.op("Add", self.op("Mul", product, peaks), bias)

    def spliced(self, x: str, stride: int = 1) -> str:
        """Each three rows side by side: onnxruntime runs a product over these faster than Conv."""
        spans = ([0], [-2]), ([1], [-1]), ([2], [END])
        return self.op(
            "Concat", *(self.op("Slice", x, *span, [0], [stride]) for span in spans), axis=1
        )

    def op(self, kind: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        """Add a node. An input is the name of a result, or else a constant."""
        name = name or f"{kind}_{len(self._nodes)}"
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        domain = "com.microsoft" if kind in _FUSED else ""
        self._nodes.append(helper.make_node(kind, names, [name], name, domain=domain, **attributes))
        return name

    def constant(self, value: Any, name: str = "") -> str:
        """Add an array."""
        name, array = name or f"constant_{len(self._constants)}", np.asarray(value)
        if self._is_external and array.nbytes >= _SMALLEST_EXTERNAL:
            offset = _NPY_HEADER + len(self._weights)
            self._weights += array.tobytes() + bytes(-array.nbytes % _ALIGNMENT)
            kind = helper.np_dtype_to_tensor_dtype(array.dtype)
            tensor = TensorProto(
                name=name, dims=array.shape, data_type=kind, data_location=TensorProto.EXTERNAL
            )
            place = {"location": f"{WEIGHTS}.npy", "offset": offset, "length": array.nbytes}
            for key, text in place.items():
                tensor.external_data.add(key=key, value=str(text))
        else:
            tensor = numpy_helper.from_array(array, name)
        self._constants.append(tensor)
        return name


def quantised(matrix: np.ndarray, limit: int = WEIGHT_LIMIT) -> tuple[np.ndarray, np.ndarray]:
    """An (inputs, outputs) matrix as int8 levels up to `limit`, and a scale for each output."""
    scales = np.maximum(np.abs(matrix).max(0), 1e-12) / limit
    return np.rint(matrix / scales).astype(np.int8), scales


def named_weights(graph: np.ndarray) -> dict[str, np.ndarray]:
    """A self-contained graph's constants by name, with int8 weights as float (outputs, inputs)."""
    constants = onnx.load_from_string(graph.tobytes()).graph.initializer
    arrays = {constant.name: numpy_helper.to_array(constant) for constant in constants}
    return {
        name: (array * arrays.get(f"{name}.scales", np.float32(1))).T
        for name, array in arrays.items()
        if name.endswith((".weight", ".bias"))
    }
