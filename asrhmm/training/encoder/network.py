"""Whisper's encoder, made causal by chunk and topped with a phone classifier.

This is the definition that the export is tested against. Parameters keep their names in
Whisper's published weights, so that those load as they are.
"""

from collections.abc import Mapping

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from asrhmm.acoustic.transforms.causal import BANDS, LEFT_CONTEXT
from asrhmm.acoustic.whisper.inputs import HEAD_SIZE, POSITIONS

DROPOUT = 0.05


class Layer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.self_attn = nn.ModuleDict(
            {f"{n}_proj": nn.Linear(width, width, bias=n != "k") for n in ("q", "k", "v", "out")}
        )
        self.self_attn_layer_norm = nn.LayerNorm(width)
        self.final_layer_norm = nn.LayerNorm(width)
        self.fc1 = nn.Linear(width, 4 * width)
        self.fc2 = nn.Linear(4 * width, width)

    def forward(self, x: Tensor, hidden: Tensor | None) -> Tensor:
        h = self.self_attn_layer_norm(x)
        q, k, v = (
            self.self_attn[f"{n}_proj"](h).unflatten(-1, (-1, HEAD_SIZE)).transpose(1, 2)
            for n in "qkv"
        )
        # Written out, this trains twice as fast on a CPU as scaled_dot_product_attention.
        scores = (q * HEAD_SIZE**-0.5) @ k.transpose(2, 3)
        if hidden is not None:
            scores = scores + torch.where(hidden, -torch.inf, 0).to(scores)
        h = (scores.softmax(-1) @ v).transpose(1, 2).flatten(2)
        x = x + F.dropout(self.self_attn["out_proj"](h), DROPOUT, self.training)
        h = self.fc2(F.gelu(self.fc1(self.final_layer_norm(x))))
        return x + F.dropout(h, DROPOUT, self.training)


class Network(nn.Module):
    phone_counts: Tensor  # in all that it has been trained on, for the priors of its outputs

    def __init__(self, width: int, layers: int, phones: int) -> None:
        super().__init__()
        self.width = width
        self.conv1 = nn.Conv1d(BANDS, width, 3, padding=1)
        self.conv2 = nn.Conv1d(width, width, 3, stride=2, padding=1)
        self.layers = nn.ModuleList(Layer(width) for _ in range(layers))
        self.layer_norm = nn.LayerNorm(width)
        self.head = nn.Linear(width, phones)
        self.register_buffer("phone_counts", torch.zeros(phones, dtype=torch.long))

    @classmethod
    def from_weights(cls, weights: Mapping[str, Tensor], phones: int) -> "Network":
        """A network of the weights' own size. Without a head among them, it gets a random one."""
        layers = sum(name.endswith(".fc1.weight") for name in weights)
        network = cls(len(weights["conv1.weight"]), layers, phones)
        fresh = network.head.state_dict(prefix="head.") | {"phone_counts": network.phone_counts}
        network.load_state_dict({n: (fresh | dict(weights))[n] for n in network.state_dict()})
        return network

    def position_rates(self) -> Tensor:
        """Radians per frame of the sines, and again of the cosines, that mark positions."""
        return torch.logspace(0, -4, self.width // 2)

    def encode(self, mel: Tensor, chunk: int, offset: int = 0) -> Tensor:
        """Map (batch, frames, BANDS) of log10(mel) / 4 + 1 to (batch, frames // 4 * 2, width).

        A frame attends to its own chunk and LEFT_CONTEXT frames before it; chunk 0 sees everything.
        """
        x = F.gelu(self.conv2(F.gelu(self.conv1(mel.transpose(1, 2))))).transpose(1, 2)
        x = x[:, : mel.shape[1] // 4 * 2]
        t = torch.arange(x.shape[1], device=x.device)
        if offset + len(t) > POSITIONS:
            raise ValueError(f"{len(t)} frames from {offset} pass position {POSITIONS}")
        angles = (t + offset)[:, None] * self.position_rates().to(x.device)
        x = x + torch.cat([angles.sin(), angles.cos()], 1)
        hidden = None
        if chunk:
            start = (t // chunk * chunk)[:, None]
            hidden = (t >= start + chunk) | (t < start - LEFT_CONTEXT)
        for layer in self.layers:
            x = layer(x, hidden)
        return self.layer_norm(x)

    def posteriors(self, encoded: Tensor) -> Tensor:
        """Of the phones, as logarithms."""
        return self.head(encoded).float().log_softmax(-1)
