"""The probability of each punctuation mark in each gap of a text, from both sides of the gap.

One LSTM reads the characters forwards and another backwards. The model is small enough for numpy,
has its own character list, and so serves every text model.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from asrhmm import storage
from asrhmm.text.alphabet import code_points

FOLDER = storage.BUNDLED / "punctuation"
_KIND = "punctuation network"
UNKNOWN = 0  # the number of a character that is not listed, and of what lies beyond the text


@dataclass(frozen=True)
class PunctuationModel:
    """Scores for the choices ("", "，", "。", "？", "、") after each character.

    >>> scores = load_punctuation().log_probabilities("如果明天下雨我们就不去了")
    >>> int(scores[:-1, 1].argmax())  # the likeliest place for a comma is after 雨
    5
    """

    characters: np.ndarray  # uint32 code points, ascending; character i has the number i + 1
    bigrams: np.ndarray  # uint32 `bigram_keys`, ascending, numbered likewise
    weights: dict[str, np.ndarray]  # float32, named as in training's `GapNetwork`

    def log_probabilities(self, text: str) -> np.ndarray:
        """(len(text), 5) for `text` in spoken form, without marks and not empty.

        The last row sees only what comes before it, since the text may yet go on.
        """
        characters = look_up(self.characters, code_points(text.upper()))
        own = self.weights["characters.weight"][characters]
        pairs = self.weights["bigrams.weight"][look_up(self.bigrams, bigram_keys(characters))]
        left = self._lstm("left", np.hstack([own, pairs[:-1]]))
        right = self._lstm("right", np.hstack([own, pairs[1:]])[::-1])[::-1]
        inner = np.maximum(self._linear("gap", np.hstack([left[:-1], right[1:], pairs[1:-1]])), 0)
        scores = np.vstack([self._linear("marks", inner), self._linear("last_mark", left[-1])])
        return scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)

    def _linear(self, name: str, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self.weights[f"{name}.weight"].T + self.weights[f"{name}.bias"]

    def _lstm(self, name: str, inputs: np.ndarray) -> np.ndarray:
        weight, recurrent, *biases = (
            self.weights[f"{name}.{part}_l0"]
            for part in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        outputs = np.zeros((len(inputs) + 1, recurrent.shape[1]), np.float32)
        cell = outputs[0].copy()
        for step, driven in enumerate(inputs @ weight.T + sum(biases)):
            gates = (driven + recurrent @ outputs[step]).reshape(4, -1)
            admit, keep, _, emit = 0.5 + 0.5 * np.tanh(0.5 * gates)  # the logistic function
            cell = keep * cell + admit * np.tanh(gates[2])
            outputs[step + 1] = emit * np.tanh(cell)
        return outputs[1:]

    def save(self, folder: Path) -> None:
        """Store the weights as bytes, with one scale for each array."""
        scales = {name: float(np.abs(w).max()) / 127 for name, w in self.weights.items()}
        arrays = {n: np.rint(w / scales[n]).astype(np.int8) for n, w in self.weights.items()}
        arrays |= {"characters": self.characters, "bigrams": self.bigrams}
        storage.save(folder, _KIND, arrays, scales=scales)


@cache
def load_punctuation(folder: Path = FOLDER) -> PunctuationModel:
    """The model in `folder`; by default the bundled one."""
    part = storage.load(folder, _KIND)
    weights = {n: part.arrays[n] * np.float32(s) for n, s in part.settings["scales"].items()}
    return PunctuationModel(part.arrays["characters"], part.arrays["bigrams"], weights)


def look_up(listed: np.ndarray, values: np.ndarray) -> np.ndarray:
    """One more than each value's index in the ascending array `listed`, or UNKNOWN."""
    at = listed.searchsorted(values).clip(max=len(listed) - 1)
    return np.where(listed[at] == values, at + 1, UNKNOWN)


def bigram_keys(characters: np.ndarray) -> np.ndarray:
    """A key for each pair of neighbours along the last axis, with UNKNOWN beyond both ends."""
    edge = np.full((*characters.shape[:-1], 1), UNKNOWN)
    padded = np.concatenate([edge, characters, edge], axis=-1).astype(np.uint32)
    return padded[..., :-1] << 16 | padded[..., 1:]
