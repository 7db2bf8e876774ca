"""Write a Network as the ONNX graph that acoustic/transforms/causal.py runs, one window of frames a call.

    mfcc        (2n + 1, BANDS), and two frames more in front unless `position` is 0
    position    (1,) the position of the window's first frame
    past_I      (1, cached frames, width): layer I // 2's keys (I even) or values (I odd)
 -> encoded     (n, width)
    present_I   (1, cached frames + n, width)

n and `position` are even. A paired layer has one key for two frames, and its caches give each frame
half of it, so they are half as wide and as long as the others.

The graph is built from onnxruntime's fused operators rather than traced, so a session has nothing
to optimise when it starts. Weights are int8 with a scale for each output, and activations are
quantised as they arrive.
"""

from pathlib import Path
from typing import Any, cast

import numpy as np
import onnx
import scipy.fft
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from asrhmm import storage
from asrhmm.acoustic.transforms.causal import BANDS
from asrhmm.training.encoder.network import HEAD_SIZE, UNPAIRED_LAYERS, Layer, Network

# Without VNNI, x86 adds two products of an activation (up to 255) and a weight in 16 bits, which
# saturate. With weights no larger than this they cannot.
WEIGHT_LIMIT = 64
_FUSED = {"DynamicQuantizeMatMul", "MultiHeadAttention"}
_END = np.iinfo(np.int64).max


def export(network: Network, folder: Path, *, quantise: bool = True) -> None:
    """Store the encoder, and beside it the head that becomes the model's Gaussians."""
    with torch.no_grad():
        graph = _Builder(network, quantise).build().SerializeToString()
    arrays = {
        "onnx": np.frombuffer(graph, np.uint8),
        "head_weight": _array(network.head.weight),
        "head_bias": _array(network.head.bias),
        "phone_counts": network.phone_counts.cpu().numpy(),
    }
    storage.save(folder, "encoder", arrays)


def recover_weights(folder: Path) -> dict[str, Tensor]:
    """An export's weights, as rounded, so that any model can be trained further."""
    part = storage.load(folder, "encoder")
    graph = onnx.load_from_string(part.arrays["onnx"].tobytes()).graph
    arrays = {constant.name: numpy_helper.to_array(constant) for constant in graph.initializer}
    weights = {f"head.{n}": torch.tensor(part.arrays[f"head_{n}"]) for n in ("weight", "bias")}
    weights["phone_counts"] = torch.tensor(part.arrays["phone_counts"])
    for name in (name for name in arrays if name.endswith((".weight", ".bias"))):
        weight = (arrays[name] * arrays.get(f"{name}.scales", np.float32(1))).T
        if name.startswith("conv") and weight.ndim == 2:
            weight = weight.reshape(len(weight), 3, -1).transpose(0, 2, 1)
        weights[name] = torch.tensor(weight)
    return weights


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().float().cpu().numpy()


class _Builder:
    """Methods add nodes and return the name of their result."""

    def __init__(self, network: Network, quantise: bool) -> None:
        self.network, self.quantise = network, quantise
        self.names: dict[Tensor, str] = {value: name for name, value in network.named_parameters()}
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def build(self) -> onnx.ModelProto:
        network = self.network
        x = self.op("Add", self.convolutions(network), self.positions(network))
        x = self.op("Unsqueeze", x, [0])
        width, caches = network.width, []
        for index, layer in enumerate(network.layers):
            if network.is_paired and index == UNPAIRED_LAYERS:
                x, width = self.merge(x), width // 2
            x = self.layer(x, cast(Layer, layer), index, width)
            caches += [width, width]
        x = self.normalise(x, network.layer_norm)
        if network.is_paired:
            x = self.op("Add", self.op("Concat", x, x, axis=2), self.affine(x, network.split))
        self.op("Reshape", x, [-1, network.width], name="encoded")

        def floats(name: str, *shape: int | None) -> onnx.ValueInfoProto:
            return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)

        inputs = [
            floats("mfcc", None, BANDS),
            helper.make_tensor_value_info("position", TensorProto.INT64, [1]),
            *(floats(f"past_{i}", 1, None, width) for i, width in enumerate(caches)),
        ]
        outputs = [floats("encoded", None, network.width)]
        outputs += [floats(f"present_{i}", 1, None, width) for i, width in enumerate(caches)]
        return helper.make_model(
            helper.make_graph(self.nodes, "encoder", inputs, outputs, self.constants),
            opset_imports=[helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)],
            ir_version=9,
        )

    def convolutions(self, network: Network) -> str:
        from_mfcc = scipy.fft.idct(np.eye(BANDS, dtype=np.float32), norm="ortho") / 40
        x = self.op("Gemm", "mfcc", from_mfcc, np.ones(BANDS, np.float32))
        # Eight bits would blur the spectrum, and this layer is a hundredth of the work.
        x = self.convolution(self.op("Pad", x, [1, 0, 0, 0]), network.conv1, quantise=False)
        x = self.convolution(self.op("Pad", x, [1, 0, 0, 0]), network.conv2, quantise=True)
        return self.op("Slice", x, self.op("Min", "position", [1]), [_END], name="convolved")

    def convolution(self, x: str, conv: nn.Conv1d, quantise: bool) -> str:
        """A matrix product over spliced frames, which onnxruntime runs faster than its Conv."""
        spans = ([0], [-2]), ([1], [-1]), ([2], [_END])
        taps = [self.op("Slice", x, start, end, [0], list(conv.stride)) for start, end in spans]
        return self.op("Gelu", self.affine(self.op("Concat", *taps, axis=1), conv, quantise))

    def positions(self, network: Network) -> str:
        end = self.op("Add", "position", self.op("Shape", "convolved", end=1))
        t = self.op("Range", self.op("Squeeze", "position"), self.op("Squeeze", end), 1)
        t = self.op("Unsqueeze", self.op("Cast", t, to=TensorProto.FLOAT), [1])
        angles = self.op("Mul", t, network.position_rates())
        return self.op("Concat", self.op("Sin", angles), self.op("Cos", angles), axis=1)

    def merge(self, x: str) -> str:
        pairs = self.op("Reshape", x, [1, -1, 2 * self.network.width])
        halves = (self.op("Slice", x, [first], [_END], [1], [2]) for first in (0, 1))
        means = self.op("Mul", self.op("Add", *halves), np.float32(0.5))
        return self.op("Add", means, self.affine(pairs, self.network.merge))

    def layer(self, x: str, layer: Layer, index: int, cache_width: int) -> str:
        def with_past(new: str, cache: int) -> str:
            new = self.op("Reshape", new, [1, -1, cache_width])
            whole = self.op("Concat", f"past_{cache}", new, axis=1, name=f"present_{cache}")
            return self.op("Reshape", whole, [1, -1, self.network.width])

        h = self.normalise(x, layer.self_attn_layer_norm)
        q, k, v = (self.affine(h, layer.self_attn[f"{n}_proj"]) for n in "qkv")
        k, v = with_past(k, 2 * index), with_past(v, 2 * index + 1)
        h = self.op("MultiHeadAttention", q, k, v, num_heads=layer.fc1.in_features // HEAD_SIZE)
        x = self.op("Add", x, self.affine(h, layer.self_attn["out_proj"]))
        h = self.op("Gelu", self.affine(self.normalise(x, layer.final_layer_norm), layer.fc1))
        return self.op("Add", x, self.affine(h, layer.fc2))

    def normalise(self, x: str, norm: nn.LayerNorm) -> str:
        return self.op("LayerNormalization", x, norm.weight, norm.bias, epsilon=norm.eps)

    def affine(self, x: str, module: Any, quantise: bool = True) -> str:
        """Apply a Linear, or a Conv1d to spliced frames."""
        name, width = self.names[module.weight], len(module.weight)
        matrix = _array(module.weight).T.reshape(-1, width)
        bias = np.zeros(width, np.float32) if module.bias is None else module.bias
        if not (quantise and self.quantise):
            return self.op("Add", self.op("MatMul", x, self.constant(matrix, name)), bias)
        scales = np.maximum(np.abs(matrix).max(0), 1e-12) / WEIGHT_LIMIT
        levels = self.constant(np.rint(matrix / scales).astype(np.int8), name)
        return self.op(
            "DynamicQuantizeMatMul", x, levels, self.constant(scales, f"{name}.scales"), "", bias
        )

    def op(self, kind: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        """Add a node. An input is the name of a result, or else a constant."""
        name = name or f"{kind}_{len(self.nodes)}"
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        domain = "com.microsoft" if kind in _FUSED else ""
        self.nodes.append(helper.make_node(kind, names, [name], name, domain=domain, **attributes))
        return name

    def constant(self, value: Any, name: str = "") -> str:
        if isinstance(value, Tensor):
            value, name = _array(value), self.names.get(value, "")
        name = name or f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name
