"""The pieces of Whisper's transformer, as ONNX nodes over (1, frames, width) values."""

from pathlib import Path

import numpy as np
from safetensors import safe_open

from asrhmm.acoustic.onnx_builder import Builder
from asrhmm.acoustic.whisper.inputs import HEAD_SIZE


class Weights:
    """The encoder's or the decoder's tensors in a Hugging Face checkpoint, read when asked for."""

    def __init__(self, path: Path, side: str) -> None:
        self._path, self._prefix = path, f"model.{side}."
        with safe_open(path, "np") as file:
            self._names = {name for name in file.keys() if name.startswith(self._prefix)}  # noqa: SIM118
        self.layers = sum(name.endswith("fc1.bias") for name in self._names)
        self.width = len(self["layer_norm.weight"])
        self.heads = self.width // HEAD_SIZE

    def __getitem__(self, name: str) -> np.ndarray:
        # Opened each time, or the mapped pages of the whole file would pile up in memory.
        with safe_open(self._path, "np") as file:
            return file.get_tensor(self._prefix + name).astype(np.float32)

    def linear(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """A layer's weight and bias. Keys have no bias of their own."""
        weight, has_bias = self[f"{name}.weight"], f"{self._prefix}{name}.bias" in self._names
        return weight, self[f"{name}.bias"] if has_bias else np.zeros(len(weight), np.float32)


class Layers(Builder):
    """A builder that takes its weights by name. They are int8 up to `limit`, or else float32."""

    def __init__(self, weights: Weights, *, limit: int | None, external: bool = False) -> None:
        super().__init__(quantise=bool(limit), external=external, limit=limit or 0)
        self.weights = weights

    def linear(self, x: str, name: str) -> str:
        """A linear layer."""
        return self.affine(x, *self.weights.linear(name))

    def norm(self, x: str, name: str, output: str = "") -> str:
        """A layer normalisation."""
        return self.op("LayerNormalization", x, *self.weights.linear(name), name=output)

    def attend(self, x: str, name: str, *inputs: str) -> str:
        """Add to `x` an attention layer's output for MultiHeadAttention's `inputs`."""
        heads, scale = self.weights.heads, HEAD_SIZE**-0.5
        mixed = self.op("MultiHeadAttention", *inputs, num_heads=heads, scale=scale)
        return self.op("Add", x, self.linear(mixed, f"{name}.out_proj"))

    def feed_forward(self, x: str, index: int, resting: np.ndarray | None = None) -> str:
        """A layer's second half. A neuron whose `resting` output is not NaN is fixed at it."""
        layer = f"layers.{index}"
        up, up_bias = self.weights.linear(f"{layer}.fc1")
        down, down_bias = self.weights.linear(f"{layer}.fc2")
        if resting is not None:
            kept = np.isnan(resting)
            down_bias = down_bias + down @ np.nan_to_num(resting).astype(np.float32)
            up, up_bias, down = up[kept], up_bias[kept], down[:, kept]
        y = self.affine(self.norm(x, f"{layer}.final_layer_norm"), up, up_bias)
        y = self.op("Gelu", y, name=f"neurons_{index}")
        return self.op("Add", x, self.affine_by_rows(y, down, down_bias))

    def embed(self) -> str:
        """The encoder's convolutions over the input `spectrum`, plus the input `positions`."""
        x = self.spliced(self.op("Pad", "spectrum", [1, 0, 1, 0]))
        # Eight bits would blur the spectrum, and this layer is a hundredth of the work.
        x = self.op("Gelu", self.affine(x, *self.weights.linear("conv1"), exact=True))
        x = self.spliced(self.op("Pad", x, [1, 0, 0, 0]), stride=2)
        x = self.affine_by_rows(x, *self.weights.linear("conv2"))
        return self.op("Unsqueeze", self.op("Add", self.op("Gelu", x), "positions"), [0])
