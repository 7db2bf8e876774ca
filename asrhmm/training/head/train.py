"""Train a head on phones by the full-sum (CTC) criterion, and export it.

Encoding is nearly all of the work, so each lot is encoded once and kept in the output's `encoded`
folder. Another run on the same data reuses those lots, whatever its other options. Every epoch ends
in a checkpoint.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F

from asrhmm import storage
from asrhmm.acoustic.transforms.frozen import FrozenEncoder
from asrhmm.audio.samples import SAMPLE_RATE
from asrhmm.drafts import revising
from asrhmm.errors import InputError
from asrhmm.recognize.tuning import Tuning
from asrhmm.training.assemble import assemble, copy_acoustic_model
from asrhmm.training.checkpoints import (
    Progress,
    check_output,
    dev_sample,
    identify,
    phone_error,
    rate_share,
    resume,
    save_checkpoint,
)
from asrhmm.training.corpora import Utterance
from asrhmm.training.device import autocast, training_device
from asrhmm.training.encoder.batches import read_clips
from asrhmm.training.head import cache
from asrhmm.training.head.augment import Augmenter
from asrhmm.training.head.examples import LOT_SECONDS, Example, Examples, levels
from asrhmm.training.head.export import export, recover
from asrhmm.training.head.network import Head

_FRAMES_A_SECOND = 50
_FRAME_STEP = 64
_VIEWS = 2  # of each utterance, where the hours are not given
_WEIGHT_DECAY = 0.08
_STANDARDISING_WINDOWS = 100


@dataclass(frozen=True)
class HeadRecipe:
    """The options of `asrhmm train encoder` for a head."""

    start: str = "hybrid"  # a model with a frozen encoder
    hours: float | None = None
    width: int | None = None  # of a new head; None goes on from the start's
    epochs: float = 4.0
    learning_rate: float | None = None  # at its peak; by default 1e-3, or 3e-3 for a new head
    batch_seconds: float = 30.0
    keep: float = 0.0  # the start's share in the exported weights
    noise: Path | None = None
    rooms: Path | None = None


def train(
    utterances: Sequence[Utterance],
    output: Path,
    recipe: HeadRecipe,
    *,
    dev: Sequence[Utterance] = (),
    jobs: int = 1,
    complete: Callable[[Path], object] = assemble,
) -> Iterator[Progress]:
    """Yield after each lot and each epoch, and at the end export and `complete` the model."""
    check_output(output, "encoded", "labelled")
    if recipe.width and recipe.keep:
        raise InputError("a new head starts from random weights, so no share of them can be kept")
    start = storage.model_folder(recipe.start)
    encoder = FrozenEncoder(start, jobs)
    whisper, source = encoder.whisper, storage.checksum(start / "whisper/source")
    folder = output / "encoded" / identify(utterances, source, recipe.noise, recipe.rooms)[:16]
    examples = Examples(utterances, Augmenter(recipe.noise, recipe.rooms), whisper.bands)
    seconds = recipe.hours * 3600 if recipe.hours else _VIEWS * _seconds(utterances)
    lots = [folder / str(number) for number in range(max(math.ceil(seconds / LOT_SECONDS), 1))]
    for number, lot in enumerate(lots):
        cache.encode(lot, examples.lot(number), whisper)
        yield Progress(number + 1, len(lots), None, None, examples.problems, "lots encoded")
    clips, problems = read_clips(dev_sample(dev))
    held_out = output / "encoded" / identify(dev, source)[:16]
    if clips:
        spectra = (Example(levels(clip.samples, whisper.bands), clip.phones) for clip in clips)
        cache.encode(held_out, spectra, whisper)

    windows = [window for lot in lots for window in cache.read(lot)]
    trainer = Trainer(recover(start / "transform"), windows, recipe, jobs)
    run = identify(utterances, replace(recipe, keep=0.0))
    checkpoint, epochs = output / "checkpoints" / run[:16], math.ceil(recipe.epochs)
    done = resume(checkpoint, run, trainer.head, trainer.optimizer)
    dev_windows = cache.read(held_out) if clips else []
    yield Progress(done, epochs, None, trainer.phone_error(dev_windows), problems, "epochs")
    for epoch in range(done, epochs):
        loss = trainer.run_epoch(epoch)
        save_checkpoint(checkpoint, run, epoch + 1, trainer.head, trainer.optimizer)
        yield Progress(epoch + 1, epochs, loss, trainer.phone_error(dev_windows), [], "epochs")
    head = trainer.blended(recover(start / "transform"))
    with revising(output) as draft:
        copy_acoustic_model(start, draft)
        tuning = Tuning.load(draft / "tuning")
        tuning.changed(causal_grammars=False).save(draft / "tuning")  # the head is what was taught
        export(head, draft / "transform", encoder.window_frames)
        complete(draft)


def _seconds(utterances: Sequence[Utterance]) -> float:
    """Estimated from a sample."""
    sample = dev_sample(utterances)
    samples = sum(len(clip.samples) for clip in read_clips(sample)[0])
    return samples / SAMPLE_RATE * len(utterances) / len(sample)


class Trainer:
    """Each epoch is seeded by its number, so a resumed run ends with the same weights."""

    def __init__(
        self, start: Head, windows: Sequence[Example], recipe: HeadRecipe, jobs: int = 1
    ) -> None:
        torch.manual_seed(0)
        self._windows, self._recipe, self.head = windows, recipe, start
        if recipe.width:
            self.head = Head(len(start.mean), recipe.width)
            self.head.fit_standardisation(w.frames for w in windows[:_STANDARDISING_WINDOWS])
        self._device = training_device(jobs)
        self.head.to(self._device)
        self._peak = recipe.learning_rate or (3e-3 if recipe.width else 1e-3)
        self.optimizer = torch.optim.AdamW(
            self.head.parameters(), betas=(0.9, 0.98), weight_decay=_WEIGHT_DECAY, fused=True
        )

    def run_epoch(self, epoch: int) -> float:
        """Returns the mean loss per phone."""
        torch.manual_seed(epoch)
        self.head.train()
        order = np.random.default_rng(epoch).permutation(len(self._windows))
        ends = np.cumsum([len(self._windows[index].frames) for index in order])
        numbers = ends // (self._recipe.batch_seconds * _FRAMES_A_SECOND)
        batches, losses = np.split(order, np.flatnonzero(np.diff(numbers)) + 1), []
        count = math.ceil(len(batches) * min(self._recipe.epochs - epoch, 1))
        for step, batch in enumerate(batches[:count]):
            progress = min((epoch + (step + 0.5) / len(batches)) / self._recipe.epochs, 1)
            self.optimizer.param_groups[0]["lr"] = self._peak * rate_share(progress)
            loss = self._loss([self._windows[index] for index in batch], is_new=not epoch)
            self.optimizer.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(self.head.parameters(), 1, error_if_nonfinite=True)
            self.optimizer.step()
            losses.append(loss.item())
        return sum(losses) / len(losses)

    @torch.no_grad()
    def phone_error(self, windows: Sequence[Example]) -> float | None:
        """Per cent, with no language model."""
        head = self.head.eval()
        return phone_error((head(head.standardised(frames)), phones) for frames, phones in windows)

    @torch.no_grad()
    def blended(self, start: Head) -> Head:
        """The trained head, moved `keep` of the way back to `start`."""
        head = self.head.cpu().eval()
        if self._recipe.keep:
            for weight, first in zip(head.parameters(), start.parameters(), strict=True):
                weight.lerp_(first, self._recipe.keep)
        return head

    def _loss(self, batch: list[Example], *, is_new: bool) -> torch.Tensor:
        """Windows go through end to end: each closes with silence, so they hardly meet."""
        head, lengths = self.head, [len(window.frames) for window in batch]
        x = torch.cat([head.standardised(window.frames) for window in batch])
        with autocast(self._device):  # padded to few shapes, each of which needs its own kernels
            posteriors = head(F.pad(x, (0, 0, 0, -len(x) % _FRAME_STEP)))[: len(x)]
        total, count = posteriors.new_zeros(()), 0
        for own, window in zip(posteriors.split(lengths), batch, strict=True):
            phones = torch.tensor(window.phones, dtype=torch.long, device=self._device)
            if is_new:
                head.phone_counts += phones.bincount(minlength=len(head.phone_counts))
            sizes = torch.tensor(len(own)), torch.tensor(len(phones))
            total, count = (
                total + F.ctc_loss(own, phones, *sizes, 0, "sum", True),
                count + len(phones),
            )
        return total / max(count, sum(lengths) / 20)
