"""Rebuild the bundled models from a data folder, laid out as docs/training.md describes.

    python tools/build_models.py DATA [--parts text scripts punctuation classic numerals] [--jobs 2]
    python tools/build_models.py DATA --parts speakers --speaker-weights WEIGHTS
    python tools/build_models.py --parts graphs

Every run ends with `graphs`, which needs no data: each model's tuning is written from
asrhmm/training/assemble.py, and its decoding graph is compiled. To leave out the text that is for
research use only, remove it from DATA and rebuild `text` and `punctuation`. build_speakers.py
says how to get WEIGHTS, and docs/encoder.md covers the encoders.
"""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

from asrhmm import storage
from asrhmm.training.acoustic.recipe import GmmRecipe
from asrhmm.training.acoustic.run import train_classic
from asrhmm.training.assemble import CLASSIC, HYBRID, LARGE, assemble
from asrhmm.training.corpora import read_corpus

DEFAULT_PARTS = ("text", "scripts", "punctuation", "classic", "numerals", "graphs")
PARTS = (*DEFAULT_PARTS, "speakers")
WORK = Path(__file__).parents[1] / "build" / "classic"
WORD_STRIDE = 4  # the isolated words are one voice, which would otherwise be a fifth of the speech


def build_classic(data: Path, jobs: int) -> None:
    utterances = []
    for manifest in sorted(data.glob("speech/train*.tsv"), key=lambda path: path.stem):
        stride = WORD_STRIDE if manifest.stem.endswith("-words") else 1
        utterances += read_corpus(manifest).utterances[::stride]
    dev = [u for manifest in data.glob("speech/dev.tsv") for u in read_corpus(manifest).utterances]
    train_classic(utterances, WORK, GmmRecipe(), dev=dev, jobs=jobs, say=print)
    for part in ("transform", "phones"):
        shutil.rmtree(storage.BUNDLED / "classic" / part, ignore_errors=True)
        storage.copy_part(WORK / part, storage.BUNDLED / "classic" / part)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=DEFAULT_PARTS)
    parser.add_argument("--speaker-weights", type=Path, metavar="WEIGHTS")
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    if not arguments.data and set(arguments.parts) - {"numerals", "graphs"}:
        parser.error("every part but numerals and graphs needs the data folder")
    if "speakers" in arguments.parts and not arguments.speaker_weights:
        parser.error("speakers needs --speaker-weights")
    if "text" in arguments.parts:
        from build_text import build_text

        build_text(arguments.data)
    if "scripts" in arguments.parts:
        from build_scripts import build_scripts

        build_scripts(arguments.data)
    if "punctuation" in arguments.parts:
        from build_punctuation import build_punctuation

        build_punctuation(arguments.data)
    if "speakers" in arguments.parts:
        from build_speakers import build_speakers

        build_speakers(arguments.data, arguments.speaker_weights)
    if "classic" in arguments.parts:
        build_classic(arguments.data, arguments.jobs)
    if "numerals" in arguments.parts:
        subprocess.run([sys.executable, "-m", "asrhmm.graph.numerals"], check=True)
    for name, tuning in (("hybrid", HYBRID), ("large", LARGE), ("classic", CLASSIC)):
        tuning.save(storage.BUNDLED / name / "tuning")
        assemble(storage.BUNDLED / name)
