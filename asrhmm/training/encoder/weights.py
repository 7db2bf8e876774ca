"""Where training starts from."""

from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file

from asrhmm import storage
from asrhmm.acoustic.transforms.causal import BANDS
from asrhmm.errors import ModelError
from asrhmm.phonetics.phones import PHONES
from asrhmm.training.encoder.export import recover_weights
from asrhmm.training.encoder.network import Network

_WHISPER_FILE = "model.safetensors"


def load_start(source: str) -> tuple[Network, bool]:
    """A network, and whether its head is trained.

    `source` is a model, a safetensors file, or Whisper as a folder or a Hugging Face name.
    """
    path = Path(source)
    try:
        if source.startswith("openai/") and not path.exists():
            from huggingface_hub import hf_hub_download

            weights = load_file(hf_hub_download(source, _WHISPER_FILE))
        elif path.is_file() or (path := path / _WHISPER_FILE).is_file():
            weights = load_file(path)
        else:
            model = storage.model_folder(source)
            own = storage.partial_folder(model) if (model / "whisper").is_dir() else model
            weights = recover_weights(own / "transform")
        if "merge.weight" in weights:
            raise ModelError(f"{source}: pairs its frames; it recognises, but cannot be trained")
        weights = {name.rpartition("encoder.")[2]: w for name, w in weights.items()}
        weights = {name: w for name, w in weights.items() if "decoder." not in name}
        return Network.from_weights(weights, len(PHONES)), "head.weight" in weights
    except (SafetensorError, KeyError, RuntimeError):
        raise ModelError(f"{source}: not the weights of a {BANDS}-band Whisper encoder") from None
