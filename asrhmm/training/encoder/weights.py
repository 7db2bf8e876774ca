"""Where training starts from, and the checkpoints that let it resume."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from asrhmm import storage
from asrhmm.acoustic.phones import PHONES
from asrhmm.acoustic.transforms.causal import BANDS
from asrhmm.errors import InputError, ModelError
from asrhmm.training.encoder.export import recover_weights
from asrhmm.training.encoder.network import Network

_KIND = "training checkpoint"
_WHISPER_FILE = "model.safetensors"


def load_start(source: str) -> tuple[Network, bool]:
    """A network, and whether its head is trained.

    `source` is a hybrid model, a safetensors file, or Whisper as a folder or a Hugging Face name.
    """
    path = Path(source)
    try:
        if source.startswith("openai/") and not path.exists():
            from huggingface_hub import hf_hub_download

            weights = load_file(hf_hub_download(source, _WHISPER_FILE))
        elif path.is_file() or (path := path / _WHISPER_FILE).is_file():
            weights = load_file(path)
        else:
            weights = recover_weights(storage.model_folder(source) / "transform")
        weights = {name.rpartition("encoder.")[2]: w for name, w in weights.items()}
        weights = {name: w for name, w in weights.items() if "decoder." not in name}
        return Network.from_weights(weights, len(PHONES)), "head.weight" in weights
    except (SafetensorError, KeyError, RuntimeError):
        raise ModelError(f"{source}: not the weights of a {BANDS}-band Whisper encoder") from None


def save_checkpoint(
    folder: Path, run: str, pools_done: int, network: Network, optimizer: torch.optim.Optimizer
) -> None:
    tensors = dict(network.state_dict())
    for index, state in optimizer.state_dict()["state"].items():
        tensors |= {f"optimizer.{index}.{name}": value for name, value in state.items()}
    arrays = {name: tensor.cpu().numpy() for name, tensor in tensors.items()}
    storage.save(folder, _KIND, arrays, run=run, pools_done=pools_done)


def resume(folder: Path, run: str, network: Network, optimizer: torch.optim.Optimizer) -> int:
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
