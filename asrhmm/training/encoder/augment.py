"""Random speeds, rooms, noises and channels, applied to a batch on the training device.

All randomness comes from PyTorch's generator, so seeding it repeats a run.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

import librosa
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from asrhmm.acoustic.transforms.causal import BANDS
from asrhmm.audio.features import FRAME_LENGTH, FRAME_SHIFT
from asrhmm.audio.samples import SAMPLE_RATE
from asrhmm.training.sounds import LONGEST_ECHO, read_noise, read_rooms

T = TypeVar("T")

SPEEDS = (0.85, 0.92, 1, 1, 1.08, 1.16, 1.25, 1.33)  # skewed up, as most corpora's voices are low
_LENGTH_STEP = 16 * FRAME_SHIFT  # whole output frames, in multiples that vector units like
_BINS = FRAME_LENGTH // 2 + 1


def choose(options: Sequence[T]) -> T:
    return options[int(torch.randint(len(options), ()))]


class EncoderAugmenter:
    def __init__(self, device: torch.device, noise: Path | None, rooms: Path | None) -> None:
        self.device = device
        bank = librosa.filters.mel(sr=SAMPLE_RATE, n_fft=FRAME_LENGTH, n_mels=BANDS)
        self._mel_bank = torch.from_numpy(bank).T.to(device)
        noises = torch.from_numpy(read_noise(noise)) if noise else torch.randn(SAMPLE_RATE * 30)
        self._noise = noises.to(device)
        echoes = list(map(torch.from_numpy, read_rooms(rooms))) if rooms else [torch.ones(1)]
        self._rooms = F.normalize(pad_sequence(echoes, batch_first=True)).to(device)

    def stack(self, clips: Sequence[Tensor]) -> Tensor:
        """Clips as one (batch, samples) tensor at a random speed, with silence around them."""
        x = pad_sequence(list(clips), batch_first=True).to(self.device)
        x = F.interpolate(x[:, None], scale_factor=1 / choose(SPEEDS), mode="linear")[:, 0]
        x = F.pad(x, (choose([0, choose(range(SAMPLE_RATE // 2))]), FRAME_LENGTH))
        return F.pad(x, (0, -x.shape[1] % _LENGTH_STEP))

    def log_mel(self, x: Tensor, response: Tensor | float = 1.0) -> Tensor:
        """The network's input for (batch, samples), through a power `response` of _BINS."""
        window = torch.hann_window(FRAME_LENGTH, device=self.device)
        frames = F.pad(x, (0, FRAME_LENGTH - FRAME_SHIFT)).unfold(1, FRAME_LENGTH, FRAME_SHIFT)
        spectrum = torch.fft.rfft(frames * window)
        power = (spectrum.real.square() + spectrum.imag.square()) * response
        return (power @ self._mel_bank).clamp(min=1e-9).log10() / 4 + 1

    def corrupt(self, x: Tensor, has_speech: Tensor) -> Tensor:
        """The network's input for one random view of x. Rows without `has_speech` are noise."""

        def rand(*shape: int) -> Tensor:
            return torch.rand(len(x), *(shape or (1,)), device=self.device)

        def masks(size: int, count: int, width: int) -> Tensor:
            i, start = torch.arange(size, device=self.device), rand(count, 1) * size
            return ((i >= start) & (i < start + rand(count, 1) * width)).any(1)

        x = torch.where(rand() < 0.35, self._reverberate(x), x)
        x = x / x.std(1, keepdim=True).clamp(min=1e-9)
        babble = x.roll(1, 0).flip(1) * 10 ** -(0.7 + rand()) * (rand() < 0.15)  # 14 to 34 dB down
        noise = self._noise_like(x) * 10 ** -(0.2 + 1.5 * rand()) * (rand() < 0.5)  # 4 to 34
        x = (x + babble) * has_speech[:, None] + noise

        peak = 10 ** (0.1 - 2.9 * rand() ** 2)  # from clipping down to -56 dB
        x = (x * peak / x.abs().amax(1, True).clamp(min=1e-6)).clamp(-1, 1)
        x = x + torch.randn_like(x) * (10 ** -(3.7 + 2 * rand())).minimum(peak / 200)

        equaliser = 10 ** F.interpolate((rand(1, 7) - 0.5) * 1.6, _BINS, mode="linear")
        hertz = torch.linspace(0, SAMPLE_RATE / 2, _BINS, device=self.device)
        outside = (hertz > 3400 + 4000 * rand() ** 3) | (hertz < 600 * rand() - 300)
        channel = torch.where(outside & (rand() < 0.2), 1e-7, 1.0)[:, None]
        mel = self.log_mel(x, equaliser * channel)

        frames = mel.shape[1]
        hidden = masks(BANDS, 2, 12)[:, None] | masks(frames, max(1, frames // 150), 16)[:, :, None]
        return torch.where(hidden, mel.mean((1, 2), True), mel)

    def _reverberate(self, x: Tensor) -> Tensor:
        size = 1 << (x.shape[1] + LONGEST_ECHO).bit_length()
        rooms = self._rooms[torch.randint(len(self._rooms), (len(x),))]
        wet = torch.fft.irfft(torch.fft.rfft(x, size) * torch.fft.rfft(rooms, size), size)
        return wet[:, : x.shape[1]]

    def _noise_like(self, x: Tensor) -> Tensor:
        starts = torch.randint(len(self._noise), (len(x), 1), device=self.device)
        noise = self._noise.take((starts + torch.arange(x.shape[1]).to(starts)) % len(self._noise))
        return noise / noise.std(1, keepdim=True).clamp(min=1e-3)
