"""Rebuild the bundled punctuation model from a data folder. It needs the `train` extra.

    python tools/build_punctuation.py DATA [--output asrhmm/models/punctuation]

It reads the files under text/raw and the transcripts in speech/train.tsv, as build_text.py does.
"""

import argparse
import logging
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from build_text import TALKS, TRANSCRIPTS, held_out_stretches, lines_of, stretches

from asrhmm.text.normalize.punctuation import FOLDER
from asrhmm.training.text.punctuation import Punctuated, train_punctuation

EXAMPLES = 1_000_000
LINES = 100_000  # of each file
# Files by the start of their name, and each group's share of the examples.
SHARES = {
    ("wikipedia", TRANSCRIPTS): 0.17,
    ("c3", "meetings"): 0.11,
    ("tatoeba", "dialogues", "subtitles"): 0.04,
    (TALKS,): 0.08,
    ("questions", "technical"): 0.03,
    ("news",): 0.57,
}


def texts(data: Path) -> Iterator[tuple[Punctuated, float]]:
    held_out = held_out_stretches(data)
    paths = [*data.glob(f"speech/{TRANSCRIPTS}.tsv"), *sorted(data.glob("text/raw/**/*.*"))]
    for names, share in SHARES.items():
        lines = [
            line
            for path in paths
            if path.name.startswith(names)
            for line in islice(lines_of(path), LINES)
            # Headlines and most subtitles are not punctuated.
            if line.endswith(tuple("。？！?!”")) and held_out.isdisjoint(stretches(line))
        ]
        if lines:
            yield Punctuated.of(lines), share


def build_punctuation(data: Path, output: Path = FOLDER) -> None:
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    train_punctuation(texts(data), EXAMPLES).save(output)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--output", type=Path, default=FOLDER)
    build_punctuation(**vars(parser.parse_args()))
