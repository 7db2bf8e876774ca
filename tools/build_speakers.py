"""Rebuild asrhmm/models/speakers.

    pip install --no-deps --target WEIGHTS resemblyzer==0.1.4 silero-vad==6.3
    git clone https://github.com/jimbozhang/speechocean762 WEIGHTS/speechocean762
    python tools/build_speakers.py DATA WEIGHTS

The two networks are their makers', converted. PLDA is estimated on DATA's training speakers and
speechocean762's, who add many high voices.
"""

import argparse
import shutil
from dataclasses import asdict
from pathlib import Path

import torch
from safetensors.numpy import load_file

from asrhmm import storage
from asrhmm.speakers.diarizer import KIND
from asrhmm.speakers.networks import SpeechDetector, VoiceEncoder
from asrhmm.speakers.windows import WindowStream
from asrhmm.training.corpora import read_corpus
from asrhmm.training.head.augment import Augmenter
from asrhmm.training.speakers.graphs import detector_graph, encoder_graph
from asrhmm.training.speakers.plda import augmented_voices, fit_plda


def build_speakers(data: Path, weights: Path) -> None:
    detector = detector_graph(load_file(weights / "silero_vad/data/silero_vad_16k.safetensors"))
    checkpoint = torch.load(weights / "resemblyzer/pretrained.pt", "cpu", weights_only=True)
    encoder = encoder_graph({name: x.numpy() for name, x in checkpoint["model_state"].items()})
    networks = SpeechDetector(detector), VoiceEncoder(encoder)
    corpora = data / "speech/train.tsv", weights / "speechocean762/train"
    voices = augmented_voices(
        [utterance for corpus in corpora for utterance in read_corpus(corpus).utterances],
        Augmenter(data / "noise/train", data / "rooms"),
    )
    plda = fit_plda(WindowStream(*networks).whole(voice).embeddings for voice in voices)
    arrays = {"detector": detector, "encoder": encoder, **asdict(plda)}
    storage.save(storage.BUNDLED / KIND, KIND, arrays)
    (licence,) = weights.glob("silero_vad-*/licenses/LICENSE")
    shutil.copy(licence, storage.BUNDLED / KIND / "LICENSE.silero-vad")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("weights", type=Path)
    build_speakers(**vars(parser.parse_args()))
