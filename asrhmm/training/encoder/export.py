"""Write a Network as the graph that acoustic/transforms/causal.py runs, a window a call.

   mfcc        (2n + 1, BANDS), and two frames more in front unless `position` is 0
   position    (1,) the position of the window's first frame
   past_I      (1, cached frames, width): layer I // 2's keys (I even) or values (I odd)
-> encoded     (n, width)
   present_I   (1, cached frames + n, width)
"""

from pathlib import Path
from typing import Any, cast

import numpy as np
import scipy.fft
import torch
from onnx import TensorProto
from torch import Tensor, nn

from asrhmm import storage
from asrhmm.acoustic.onnx_builder import END, Builder, named_weights
from asrhmm.acoustic.transforms.causal import BANDS
from asrhmm.acoustic.whisper.inputs import HEAD_SIZE
from asrhmm.training.encoder.network import Layer, Network


def export(network: Network, folder: Path, *, quantise: bool = True) -> None:
    """Store the encoder, and beside it the head that becomes the model's Gaussians."""
    with torch.no_grad():
        graph = _Builder(network, quantise).build()
    arrays = graph | {
        "head_weight": _array(network.head.weight),
        "head_bias": _array(network.head.bias),
        "phone_counts": network.phone_counts.cpu().numpy(),
    }
    storage.save(folder, "encoder", arrays)


def recover_weights(folder: Path) -> dict[str, Tensor]:
    """An export's weights, as rounded, so that any model can be trained further."""
    part = storage.load(folder, "encoder")
    weights = {f"head.{n}": torch.tensor(part.arrays[f"head_{n}"]) for n in ("weight", "bias")}
    weights["phone_counts"] = torch.tensor(part.arrays["phone_counts"])
    for name, weight in named_weights(part.arrays["onnx"]).items():
        if name.startswith("conv") and weight.ndim == 2:
            weight = weight.reshape(len(weight), 3, -1).transpose(0, 2, 1)
        weights[name] = torch.tensor(weight)
    return weights


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().float().cpu().numpy()


class _Builder(Builder):
    def __init__(self, network: Network, quantise: bool) -> None:
        super().__init__(quantise=quantise)
        self.network = network
        self.names: dict[Tensor, str] = {value: name for name, value in network.named_parameters()}

    def build(self) -> dict[str, np.ndarray]:
        network, width = self.network, self.network.width
        x = self.op("Add", self.convolutions(network), self.positions(network))
        x = self.op("Unsqueeze", x, [0])
        for index, layer in enumerate(network.layers):
            x = self.layer(x, cast(Layer, layer), index)
        self.op("Reshape", self.normalise(x, network.layer_norm), [-1, width], name="encoded")
        caches = range(2 * len(network.layers))
        past, present = (
            {f"{when}_{i}": (1, None, width) for i in caches} for when in ("past", "present")
        )
        inputs = {"mfcc": (None, BANDS), "position": (1,), **past}
        return self.arrays(inputs, {"encoded": (None, width), **present}, integers=["position"])

    def convolutions(self, network: Network) -> str:
        from_mfcc = scipy.fft.idct(np.eye(BANDS, dtype=np.float32), norm="ortho") / 40
        x = self.op("Gemm", "mfcc", from_mfcc, np.ones(BANDS, np.float32))
        for conv in (network.conv1, network.conv2):
            x = self.spliced(self.op("Pad", x, [1, 0, 0, 0]), conv.stride[0])
            # Eight bits would blur the spectrum, and the first layer is a hundredth of the work.
            x = self.op("Gelu", self.linear(x, conv, exact=conv is network.conv1))
        return self.op("Slice", x, self.op("Min", "position", [1]), [END], name="convolved")

    def positions(self, network: Network) -> str:
        end = self.op("Add", "position", self.op("Shape", "convolved", end=1))
        t = self.op("Range", self.op("Squeeze", "position"), self.op("Squeeze", end), 1)
        t = self.op("Unsqueeze", self.op("Cast", t, to=TensorProto.FLOAT), [1])
        angles = self.op("Mul", t, network.position_rates())
        return self.op("Concat", self.op("Sin", angles), self.op("Cos", angles), axis=1)

    def layer(self, x: str, layer: Layer, index: int) -> str:
        def with_past(new: str, cache: int) -> str:
            return self.op("Concat", f"past_{cache}", new, axis=1, name=f"present_{cache}")

        h = self.normalise(x, layer.self_attn_layer_norm)
        q, k, v = (self.linear(h, layer.self_attn[f"{n}_proj"]) for n in "qkv")
        k, v = with_past(k, 2 * index), with_past(v, 2 * index + 1)
        h = self.op("MultiHeadAttention", q, k, v, num_heads=layer.fc1.in_features // HEAD_SIZE)
        x = self.op("Add", x, self.linear(h, layer.self_attn["out_proj"]))
        h = self.op("Gelu", self.linear(self.normalise(x, layer.final_layer_norm), layer.fc1))
        return self.op("Add", x, self.linear(h, layer.fc2))

    def normalise(self, x: str, norm: nn.LayerNorm) -> str:
        return self.op("LayerNormalization", x, norm.weight, norm.bias, epsilon=norm.eps)

    def linear(self, x: str, module: Any, exact: bool = False) -> str:
        name = self.names[module.weight]
        return self.affine(x, _array(module.weight), module.bias, name, exact=exact)

    def constant(self, value: Any, name: str = "") -> str:
        if isinstance(value, Tensor):
            value, name = _array(value), self.names.get(value, "")
        return super().constant(value, name)
