"""What the neural recipes share: checkpoints that let a run resume, and reports of its progress."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from rapidfuzz.distance import Levenshtein

from asrhmm import storage
from asrhmm.errors import InputError
from asrhmm.training.corpora import Utterance

_KIND = "training checkpoint"
_WARM_UP = 0.06  # of the run
_DEV_SIZE = 200  # utterances


@dataclass(frozen=True)
class Progress:
    """How far a run has come in one of its stages."""

    done: int
    total: int
    loss: float | None  # per phone, since the last report
    dev_error: float | None  # per cent of phones, with no language model
    problems: list[str]
    stage: str = "done"

    def __str__(self) -> str:
        loss = "" if self.loss is None else f", loss {self.loss:.3f}"
        dev = "" if self.dev_error is None else f", dev phone error {self.dev_error:.2f}%"
        return f"{self.done}/{self.total} {self.stage}{loss}{dev}"


def rate_share(progress: float) -> float:
    """The learning rate as a share of its peak, when `progress` (0 to 1) of a run is done."""
    return min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))


def dev_sample(utterances: Sequence[Utterance]) -> Sequence[Utterance]:
    """A subset that is large enough to monitor a run."""
    return utterances[:: max(len(utterances) // _DEV_SIZE, 1)]


def phone_error(heard: Iterable[tuple[torch.Tensor, list[int]]]) -> float | None:
    """Per cent, for pairs of posteriors (frames, phones) and the phones that were said."""
    errors = count = 0
    for posteriors, phones in heard:
        best = [phone for phone in posteriors.argmax(1).unique_consecutive().tolist() if phone]
        errors, count = errors + Levenshtein.distance(best, phones), count + len(phones)
    return 100 * errors / count if count else None


def identify(utterances: Sequence[Utterance], *options: object) -> str:
    """A name that changes with the data and the options."""
    digest = hashlib.sha256(repr(options).encode())
    for utterance in utterances:
        digest.update(repr((utterance.path.name, utterance.text, utterance.start)).encode())
    return digest.hexdigest()


def check_output(output: Path, *signs: str) -> None:
    """Refuse a folder that has files, but none of the `signs` of an earlier run."""
    if any(output.glob("[!.]*")) and not any((output / sign).exists() for sign in signs):
        raise InputError(f"{output}: exists and is not an encoder's training run; choose another")


def save_checkpoint(
    folder: Path,
    run: str,
    pools_done: int,
    network: torch.nn.Module,
    optimizer: torch.optim.Optimizer,
) -> None:
    """Replace the checkpoint, whole or not at all."""
    tensors = dict(network.state_dict())
    for index, state in optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer.{index}.{name}": value for name, value in state.items()}
    arrays = {name: tensor.cpu().numpy() for name, tensor in tensors.items()}
    storage.save(folder, _KIND, arrays, run=run, pools_done=pools_done)


def resume(
    folder: Path, run: str, network: torch.nn.Module, optimizer: torch.optim.Optimizer
) -> int:
    """Restore the checkpoint, if there is one, and return how many pools it had finished."""
    if not folder.exists():
        return 0
    part = storage.load(folder, _KIND)
    if part.settings["run"] != run:
        raise InputError(f"{folder.parent}: was trained with other data or options; choose another")
    tensors = {name: torch.tensor(array) for name, array in part.arrays.items()}
    network.load_state_dict({name: tensors.pop(name) for name in network.state_dict()})
    state: dict[int, dict[str, Any]] = defaultdict(dict)
    for key, tensor in tensors.items():
        _, index, name = key.split(".")
        state[int(index)][name] = tensor.squeeze() if name == "step" else tensor
    optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
    return int(part.settings["pools_done"])
