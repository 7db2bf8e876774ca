"""Downloading a Whisper and converting it, once however many processes ask."""

import hashlib
import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from filelock import FileLock
from joblib import cpu_count
from rich.console import Console
from rich.progress import Progress

from asrhmm import storage
from asrhmm.acoustic.networks import WEIGHT_LIMIT
from asrhmm.acoustic.whisper.source import Source
from asrhmm.drafts import drafting
from asrhmm.errors import ModelError, SetupError, missing_extra

LOCAL_FOLDER = "ASRHMM_WHISPER"  # an environment variable
WEIGHTS_FILE, TOKENIZER_FILE = "model.safetensors", "tokenizer.json"
_EXTRA = ("huggingface_hub", "onnx", "safetensors")


def convert_once(source: Source, target: Path, *, limit: int | None) -> None:
    """Make the folder `target`, whole or not at all, unless another process does so first."""
    if not all(map(find_spec, _EXTRA)):
        raise missing_extra("large", f"a model that uses {source.name}")
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_suffix(".lock")):
        if target.is_dir():
            return
        needed = source.size * (0.7 if limit else 2.2)  # the checkpoint is float16
        _check_space(target.parent, needed, "XDG_CACHE_HOME")
        checkpoint = fetch(source)
        _say(f"converting {source.name} into {target.parent}, on first use only")
        with drafting(target) as draft:
            convert(source, checkpoint, draft, limit=limit)


def fetch(source: Source) -> Path:
    """A folder with the checkpoint's weights and tokenizer."""
    folder = Path(os.environ.get(LOCAL_FOLDER) or _download(source))
    for name in (WEIGHTS_FILE, TOKENIZER_FILE):
        if not (folder / name).is_file():
            raise SetupError(f"{folder}: {LOCAL_FOLDER} needs {source.name}'s {name} there")
    with (folder / WEIGHTS_FILE).open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != source.sha256:
            raise ModelError(
                f"{file.name}: damaged, or not {source.name} at revision {source.revision[:7]};"
                " delete it and fetch it again"
            )
    return folder


def convert(
    source: Source,
    checkpoint: Path,
    target: Path,
    *,
    limit: int | None = WEIGHT_LIMIT,
    decoder: bool = True,
) -> None:
    """Write the parts `encoder`, and `memory` and `decoder` if asked, into `target`.

    Weights are int8 up to `limit`, or with None float32.
    """
    from asrhmm.acoustic.whisper import graphs
    from asrhmm.acoustic.whisper.layers import Weights
    from asrhmm.acoustic.whisper.padding import summarise

    def save(name: str, arrays: dict[str, np.ndarray]) -> None:
        storage.save(target / name, f"whisper {name}", arrays, is_quantised=bool(limit))
        bar.advance(task)

    weights = Weights(checkpoint / WEIGHTS_FILE, "encoder")
    with Progress(
        console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    ) as bar:
        task = bar.add_task("Converting", total=weights.layers + 1 + 2 * decoder)
        padding = summarise(weights, source.clips, cpu_count(), lambda: bar.advance(task))
        save("encoder", graphs.encoder_arrays(weights, padding, source.resting, limit=limit))
        if decoder:
            weights = Weights(checkpoint / WEIGHTS_FILE, "decoder")
            save("memory", graphs.memory_arrays(weights, padding, limit=limit))
            save("decoder", graphs.decoder_arrays(weights, limit=limit))
            shutil.copyfile(checkpoint / TOKENIZER_FILE, target / TOKENIZER_FILE)


def _download(source: Source) -> Path:
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

    if not try_to_load_from_cache(source.name, WEIGHTS_FILE, revision=source.revision):
        _check_space(Path(constants.HF_HUB_CACHE), source.size, "HF_HOME")
        _say(f"downloading {source.name} ({_gigabytes(source.size)}), on first use only")
    try:
        for name in (TOKENIZER_FILE, WEIGHTS_FILE):
            path = hf_hub_download(source.name, name, revision=source.revision)
    except Exception as error:  # its HTTP client, and so its errors, differ between versions
        raise SetupError(
            f"{source.name} cannot be downloaded from {constants.ENDPOINT}"
            f" ({getattr(error, 'strerror', None) or type(error).__name__}): set HF_ENDPOINT to a"
            f" mirror, or {LOCAL_FOLDER} to a folder with its {WEIGHTS_FILE} and {TOKENIZER_FILE}"
        ) from None
    return Path(path).parent


def _check_space(folder: Path, needed: float, variable: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if (free := shutil.disk_usage(folder).free) < needed:
        raise SetupError(
            f"{folder}: needs {_gigabytes(needed)} and has {_gigabytes(free)} free;"
            f" make room, or set {variable} to a folder on another disk"
        )


def _gigabytes(size: float) -> str:
    return f"{size / 1e9:.1f} GB"


def _say(message: str) -> None:
    print("asrhmm:", message, file=sys.stderr)
