"""The only part that is trained: from a frozen encoder's vectors to the phones."""

from collections.abc import Iterable, Mapping
from typing import Self

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from asrhmm.acoustic.whisper.inputs import sinusoids
from asrhmm.phonetics.phones import PHONES

KERNEL = 9  # frames
OUTLIER, CLIP = 8.0, 5.0  # limits on an input before and after it is standardised
_INPUT_DROPOUT, _FRAME_DROPOUT, _BLOCK_DROPOUT = 0.2, 0.08, 0.1


def _mask(x: Tensor, share: float, is_training: bool) -> Tensor:
    """Dropout of the same columns in every frame."""
    return F.dropout(torch.ones_like(x[0]), share, is_training)


class Block(nn.Module):
    """A depthwise convolution over time, then a feed-forward layer, added to its input."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mix = nn.Conv1d(width, width, KERNEL, padding="same", groups=width)
        self.norm = nn.LayerNorm(width)
        self.up, self.down = nn.Linear(width, 2 * width), nn.Linear(2 * width, width)

    def forward(self, x: Tensor) -> Tensor:
        # As an image with its channels last, which CPUs convolve several times faster.
        image, kernel = x[None, None].permute(0, 3, 1, 2), self.mix.weight[:, :, None]
        mixed = F.conv2d(image, kernel, self.mix.bias, padding="same", groups=x.shape[1])
        y = self.down(F.gelu(self.up(self.norm(mixed[0, :, 0].T))))
        return x + y * _mask(y, _BLOCK_DROPOUT, self.training)


class Head(nn.Module):
    """Takes (frames, inputs), as `standardised` gives them, to log posteriors of the phones."""

    slope: Tensor  # of each input on Whisper's position embedding
    mean: Tensor
    scale: Tensor
    phone_counts: Tensor

    def __init__(self, inputs: int, width: int = 256, blocks: int = 3) -> None:
        super().__init__()
        for name in ("slope", "mean", "scale"):
            self.register_buffer(name, torch.zeros(inputs))
        self.register_buffer("phone_counts", torch.zeros(len(PHONES), dtype=torch.long))
        self.first = nn.Linear(inputs, width)
        self.blocks = nn.ModuleList(Block(width) for _ in range(blocks))
        self.norm, self.last = nn.LayerNorm(width), nn.Linear(width, len(PHONES))

    @classmethod
    def from_weights(cls, weights: Mapping[str, Tensor]) -> Self:
        """A head of the weights' own shape."""
        width, inputs = weights["first.weight"].shape
        head = cls(inputs, width, sum(name.endswith("mix.bias") for name in weights))
        head.load_state_dict({"phone_counts": head.phone_counts, **weights})
        return head

    def fit_standardisation(self, windows: Iterable[np.ndarray]) -> None:
        """From a sample of the encoder's output, before training from nothing."""
        pairs = [(w.clip(-OUTLIER, OUTLIER), sinusoids(w.shape[1])[: len(w)]) for w in windows]
        x, positions = (
            torch.from_numpy(np.concatenate(part)).float() for part in zip(*pairs, strict=True)
        )
        centred = positions - positions.mean(0)
        self.slope = (x * centred).mean(0) / (centred.var(0) + 0.01)
        spread, self.mean = torch.std_mean(x - self.slope * positions, 0)
        self.scale = 1 / spread.clamp(min=1e-3)

    def standardised(self, encoded: np.ndarray) -> Tensor:
        """One window of the encoder's output, with its positions taken out."""
        x = torch.from_numpy(encoded).to(self.mean).clamp(-OUTLIER, OUTLIER)
        positions = torch.from_numpy(sinusoids(x.shape[1])[: len(x)]).to(x)
        return ((x - self.slope * positions - self.mean) * self.scale).clamp(-CLIP, CLIP)

    def forward(self, x: Tensor) -> Tensor:
        x = self.first(x * _mask(x, _INPUT_DROPOUT, self.training))
        x = F.dropout1d(x, _FRAME_DROPOUT, self.training)
        for block in self.blocks:
            x = block(x)
        return self.last(self.norm(x)).float().log_softmax(-1)
