"""Estimate the punctuation's `GapWeights` on the development sets, and print them.

    python tools/fit_punctuation.py DATA [--model hybrid]

Run it after a change to the punctuation network, or to how a model times its words.
"""

import argparse
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from unittest.mock import patch

import numpy as np
from benchmarks.punctuation import marked_gaps, punctuated_clips
from benchmarks.speech import recognizer, transcribe
from scipy.optimize import minimize
from scipy.special import log_expit

from asrhmm import Word
from asrhmm.recognize.model import Model
from asrhmm.recognize.punctuation import GapWeights, Punctuator

L2 = 0.05
Heard = tuple[str, list[Sequence[Word]]]  # a reference, and the words of each utterance


def hear(data: Path, model: str) -> Iterator[Heard]:
    """The words before they are punctuated."""
    for name in ("dev", "dev-wild"):
        for clip in punctuated_clips(data, name):
            with patch.object(
                Punctuator, "punctuate", autospec=True, side_effect=Punctuator.punctuate
            ) as punctuate:
                transcribe(model, [clip])
            yield clip.text, [call.args[1] for call in punctuate.call_args_list]


def examples(model: Model, heard: Iterable[Heard]) -> tuple[np.ndarray, np.ndarray]:
    """The evidence about each gap inside an utterance, and whether the reference marks it."""
    rows, truths = [], []
    for reference, utterances in heard:
        marked = iter(marked_gaps(reference, [word.text for words in utterances for word in words]))
        for words in utterances:
            rows.append(Punctuator(model).evidence(words).gaps[:-1])
            truths += [next(marked) for _ in words][:-1]
    return np.concatenate(rows), np.array(truths)


def fit(evidence: np.ndarray, truths: np.ndarray) -> GapWeights:
    """Logistic regression."""
    signed = evidence * np.where(truths, 1, -1)[:, None]
    best = minimize(lambda w: L2 * w @ w - log_expit(signed @ w).sum(), np.zeros(signed.shape[1]))
    return GapWeights(*best.x.round(2).tolist())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="hybrid")
    arguments = parser.parse_args()
    heard = list(hear(arguments.data, arguments.model))
    print(fit(*examples(recognizer(arguments.model).model, heard)))
