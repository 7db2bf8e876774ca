"""Train the causal encoder on phones by the full-sum (CTC) criterion, and export it.

Each pool of audio is seeded by its number and ends in a checkpoint, so a run that is killed and
started again ends with the same weights.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.utils.data import DataLoader

from asrhmm.acoustic.whisper.inputs import POSITIONS, STRIDE, TAIL
from asrhmm.audio.features import FRAME_SHIFT
from asrhmm.drafts import revising
from asrhmm.errors import InputError
from asrhmm.training.assemble import assemble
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
from asrhmm.training.encoder.augment import EncoderAugmenter, choose
from asrhmm.training.encoder.batches import Clip, Pools, read_clips
from asrhmm.training.encoder.export import export
from asrhmm.training.encoder.network import Network
from asrhmm.training.encoder.weights import load_start

CHUNKS = (16, 32, 64, 0, 0)  # one network serves partial and final results; 0 is a whole clip
NOISE_ONLY = 0.015  # of the clips, so that noise learns to be blank
HEAD_RATE = 13  # times the body's learning rate


@dataclass(frozen=True)
class EncoderRecipe:
    start: str = "hybrid"  # see weights.load_start
    epochs: float = 2.0
    learning_rate: float | None = None  # at its peak; by default 4e-5, or 1.5e-4 from Whisper
    batch_seconds: float = 80.0
    frozen_layers: int = 0  # the lowest ones: faster, and forgets less
    consistency: float = 0.0  # pulls two views of a clip together: better, at twice the time
    keep: float = 0.0  # the start's share in the exported weights
    noise: Path | None = None
    rooms: Path | None = None


def train(
    utterances: Sequence[Utterance],
    output: Path,
    recipe: EncoderRecipe,
    *,
    dev: Sequence[Utterance] = (),
    jobs: int = 1,
    complete: Callable[[Path], object] = assemble,
) -> Iterator[Progress]:
    """Yield at the start and after each pool, and at the end export and `complete` the model."""
    checkpoint = output / "checkpoint"
    check_output(output, checkpoint.name)
    trainer = EncoderTrainer(recipe, jobs)
    pools = Pools(utterances, recipe.epochs, recipe.batch_seconds)
    run = identify(utterances, replace(recipe, keep=0.0))
    done = resume(checkpoint, run, trainer.network, trainer.optimizer)
    dev_clips, problems = read_clips(dev_sample(dev))
    yield Progress(done, len(pools), None, trainer.phone_error(dev_clips), problems)

    readers = jobs - 1 if trainer.device.type == "cuda" else 0  # a CPU has no time to spare
    remaining = range(done, len(pools))
    loader: DataLoader = DataLoader(pools, None, sampler=remaining, num_workers=readers)  # type: ignore[arg-type, unused-ignore]
    for index, pool in enumerate(loader, done):
        if index == 0 and not pool.batches:
            raise InputError(f"no usable clip among {len(pool.problems)}; {pool.problems[0]}")
        torch.manual_seed(index)
        losses = [
            trainer.step(batch, (index + (step + 0.5) / len(pool.batches)) / len(pools))
            for step, batch in enumerate(pool.batches)
        ]
        if index + 1 == len(pools):
            trainer.optimizer.state.clear()  # two thirds of a checkpoint, and of no more use
        save_checkpoint(checkpoint, run, index + 1, trainer.network, trainer.optimizer)
        tenth_ended = 10 * (index + 1) // len(pools) > 10 * index // len(pools)
        error = trainer.phone_error(dev_clips) if tenth_ended else None
        loss = sum(losses) / len(losses) if losses else None
        yield Progress(index + 1, len(pools), loss, error, pool.problems)
    with revising(output) as draft:
        export(trainer.blended(), draft / "transform")
        complete(draft)


class EncoderTrainer:
    def __init__(self, recipe: EncoderRecipe, jobs: int) -> None:
        torch.manual_seed(0)
        self.recipe, self.device = recipe, training_device(jobs)
        network, trained = load_start(recipe.start)
        if recipe.keep and not trained:
            raise InputError(f"{recipe.start} knows no phones, so no share of it can be kept")
        self.network = network.to(self.device)
        self.augmenter = EncoderAugmenter(self.device, recipe.noise, recipe.rooms)
        if recipe.frozen_layers:
            for module in (network.conv1, network.conv2, network.layers[: recipe.frozen_layers]):
                module.requires_grad_(False)
        rate = recipe.learning_rate or (4e-5 if trained else 1.5e-4)
        learning = [(n, p) for n, p in network.named_parameters() if p.requires_grad]
        groups = [
            {"params": [p for n, p in learning if not n.startswith("head")], "peak": rate},
            {
                "params": [p for n, p in learning if n.startswith("head")],
                "peak": rate * HEAD_RATE,
            },
        ]
        self.optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.02, fused=True)

    def step(self, batch: list[Clip], progress: float) -> float:
        """Learn from one batch, `progress` (0 to 1) of the way through the run."""
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak"] * rate_share(progress)
        self.network.train()
        loss = self._loss(batch)
        self.optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1, error_if_nonfinite=True)
        self.optimizer.step()
        return loss.item()

    @torch.no_grad()
    def phone_error(self, clips: list[Clip]) -> float | None:
        self.network.eval()
        return phone_error((self._posteriors(clip), clip.phones) for clip in clips)

    def _posteriors(self, clip: Clip) -> Tensor:
        x = torch.from_numpy(clip.samples).to(self.device)
        x = F.pad(x, (0, TAIL * STRIDE * FRAME_SHIFT))
        with autocast(self.device):
            encoded = self.network.encode(self.augmenter.log_mel(x[None]), 0)
            return self.network.posteriors(encoded)[0]

    @torch.no_grad()
    def blended(self) -> Network:
        """The trained network, moved `keep` of the way back to the start."""
        network = self.network.cpu().eval()
        if self.recipe.keep:
            start = load_start(self.recipe.start)[0].state_dict()
            for name, weight in network.named_parameters():
                weight.lerp_(start[name], self.recipe.keep)
        return network

    def _loss(self, batch: list[Clip]) -> Tensor:
        x = self.augmenter.stack([torch.from_numpy(clip.samples) for clip in batch])
        has_speech = torch.rand(len(batch)) > NOISE_ONLY
        labels = [clip.phones if has else [] for clip, has in zip(batch, has_speech, strict=True)]
        targets = torch.tensor([p for phones in labels for p in phones], dtype=torch.long)
        targets = targets.to(self.device)
        self.network.phone_counts += targets.bincount(minlength=len(self.network.phone_counts))
        frames = x.shape[1] // (STRIDE * FRAME_SHIFT)
        lengths = torch.full([len(batch)], frames), torch.tensor([len(p) for p in labels])
        chunk, offset = choose(CHUNKS), choose([0, choose(range(POSITIONS - frames))])

        phones = sum(len(clip.phones) for clip in batch)
        views, total = [], torch.zeros((), device=self.device)
        for _ in range(2 if self.recipe.consistency else 1):
            mel = self.augmenter.corrupt(x, has_speech.to(self.device))
            with autocast(self.device):
                views.append(self.network.posteriors(self.network.encode(mel, chunk, offset)))
        for own, other in zip(views, reversed(views), strict=True):
            total += F.ctc_loss(own.transpose(0, 1), targets, *lengths, 0, "sum", True)
            if self.recipe.consistency:
                divergence = F.kl_div(own, other.detach(), reduction="sum", log_target=True)
                total += self.recipe.consistency * divergence
        return total / len(views) / phones
