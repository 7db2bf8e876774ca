"""Write a model's `whisper/` folder: which checkpoint it uses, and how that is converted.

    python tools/prepare_whisper.py DATA MODEL openai/whisper-SIZE REVISION [--bundle]

The padding is summarised from the synthesised samples. Neurons are pruned by their statistics on
one lot of augmented training speech. A head is then trained with `asrhmm train encoder`.
"""

import argparse
import hashlib
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download

from asrhmm.acoustic.whisper.conversion import WEIGHTS_FILE, convert
from asrhmm.acoustic.whisper.layers import Weights
from asrhmm.acoustic.whisper.source import Source
from asrhmm.audio.files import read_audio
from asrhmm.training.corpora import read_corpus
from asrhmm.training.head.augment import Augmenter
from asrhmm.training.head.examples import Examples, levels
from asrhmm.training.head.pruning import neuron_statistics, resting_outputs

SAMPLES = Path(__file__).parents[1] / "audio_samples"
CLIPS = {("hello",): 19200, ("date",): 48000, ("movie", "weather"): 80000}


def unpruned_source(name: str, revision: str, weights: Path) -> Source:
    bands = Weights(weights, "encoder")["conv1.weight"].shape[1]
    clips = [
        levels(np.concatenate([read_audio(SAMPLES / f"{n}.wav") for n in names])[:length], bands)
        for names, length in CLIPS.items()
    ]
    with weights.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return Source(name, revision, weights.stat().st_size, digest, clips, None)


def pruned(source: Source, weights: Path, data: Path, loss: float) -> Source:
    manifests = (data / f"speech/{name}.tsv" for name in ("train", "train-words"))
    utterances = [u for manifest in manifests for u in read_corpus(manifest).utterances]
    augmenter = Augmenter(data / "noise/train", data / "rooms")
    lot = Examples(utterances, augmenter, source.clips[0].shape[1]).lot(0)
    with tempfile.TemporaryDirectory() as scratch:
        convert(source, weights.parent, Path(scratch), decoder=False)
        spectra = (example.frames for example in lot)
        statistics = neuron_statistics(Path(scratch), Weights(weights, "encoder"), spectra)
    return replace(source, resting=resting_outputs(*statistics, loss))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("name")
    parser.add_argument("revision")
    parser.add_argument("--loss", type=float, default=0.003, help="of each layer's variance")
    parser.add_argument("--bundle", action="store_true", help="store the converted encoder too")
    arguments = parser.parse_args()
    path = Path(hf_hub_download(arguments.name, WEIGHTS_FILE, revision=arguments.revision))
    whole = unpruned_source(arguments.name, arguments.revision, path)
    folder = arguments.model / "whisper"
    pruned(whole, path, arguments.data, arguments.loss).save(folder)
    if arguments.bundle:
        convert(Source.load(folder), path.parent, folder, decoder=False)
