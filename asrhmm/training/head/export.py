"""Write a Head as the part that acoustic/transforms/frozen.py runs, and read it back.

encoded (n, inputs), positions (n, inputs) -> features (n, width)
"""

from pathlib import Path

import numpy as np
import torch

from asrhmm import storage
from asrhmm.acoustic.onnx_builder import Builder, named_weights
from asrhmm.acoustic.transforms.frozen import KIND
from asrhmm.phonetics.phones import SILENCE
from asrhmm.training.head.network import CLIP, KERNEL, OUTLIER, Head

_STANDARDISATION = ("slope", "mean", "scale")
_SILENCE_MARGIN = 25.0  # nats by which the blank leads in frames that are not encoded


def export(head: Head, folder: Path, window_frames: int) -> None:
    """Store the head, and beside it the last layer that becomes the model's Gaussians."""
    weights = {name: tensor.cpu().numpy() for name, tensor in head.state_dict().items()}
    weight, bias = weights["last.weight"], weights["last.bias"]
    logits = _SILENCE_MARGIN * (np.arange(len(bias)) == SILENCE)
    arrays = _graph(weights, len(head.blocks)) | {
        "head_weight": weight,
        "head_bias": bias,
        "phone_counts": weights["phone_counts"],
        "silence": np.linalg.lstsq(weight, logits - bias)[0].astype(np.float32),
    }
    arrays |= {name: weights[name] for name in _STANDARDISATION}
    storage.save(folder, KIND, arrays, window_frames=window_frames)


def recover(folder: Path) -> Head:
    """An export's head, as rounded, so that any model can be trained further."""
    arrays = storage.load(folder, KIND).arrays
    weights = named_weights(arrays["onnx"])
    weights |= {name: w.T for name, w in weights.items() if name.endswith("mix.weight")}
    weights |= {f"last.{name}": arrays[f"head_{name}"] for name in ("weight", "bias")}
    weights |= {name: arrays[name] for name in (*_STANDARDISATION, "phone_counts")}
    return Head.from_weights({name: torch.tensor(array) for name, array in weights.items()})


def _graph(weights: dict[str, np.ndarray], blocks: int) -> dict[str, np.ndarray]:
    graph = Builder()

    def parameters(name: str) -> list[str]:
        return [graph.constant(weights[key], key) for key in (f"{name}.weight", f"{name}.bias")]

    def linear(x: str, name: str) -> str:
        bias = graph.constant(weights[f"{name}.bias"], f"{name}.bias")
        return graph.affine(x, weights[f"{name}.weight"], bias, f"{name}.weight")

    def clipped(x: str, limit: float) -> str:
        return graph.op("Clip", x, np.float32(-limit), np.float32(limit))

    trend = graph.op("Add", graph.op("Mul", "positions", weights["slope"]), weights["mean"])
    x = graph.op("Mul", graph.op("Sub", clipped("encoded", OUTLIER), trend), weights["scale"])
    x, (width, inputs) = linear(clipped(x, CLIP), "first"), weights["first.weight"].shape
    for name in (f"blocks.{index}" for index in range(blocks)):
        y = graph.op("Unsqueeze", graph.op("Transpose", x), [0])
        y = graph.op("Conv", y, *parameters(f"{name}.mix"), group=width, pads=[KERNEL // 2] * 2)
        y = graph.op("Transpose", graph.op("Squeeze", y, [0]))
        y = linear(graph.op("LayerNormalization", y, *parameters(f"{name}.norm")), f"{name}.up")
        x = graph.op("Add", x, linear(graph.op("Gelu", y), f"{name}.down"))
    graph.op("LayerNormalization", x, *parameters("norm"), name="features")
    shapes = dict.fromkeys(("encoded", "positions"), (None, inputs))
    return graph.arrays(shapes, {"features": (None, width)})
