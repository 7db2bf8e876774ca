"""The likeliest text under the character HMM, where each position offers several characters."""

import numpy as np

from asrhmm.hmm import lattice
from asrhmm.text.model import TextModel

_BEAM = 9.0


def likeliest_choices(
    model: TextModel, counts: np.ndarray, symbols: np.ndarray, costs: np.ndarray
) -> np.ndarray:
    """An index into `symbols` for each position, which offers the next counts[i] of them."""
    first = np.cumsum([0, *counts.tolist(), 1])
    symbols = np.append(symbols, model.end_symbol).astype(np.uint16)
    costs = np.append(costs, 0).astype(np.float32)
    paths = lattice.expand(
        model.ngrams, model.end_symbol, first, symbols, costs, model.bmes_tags.follows, beam=_BEAM
    )
    paths.costs[paths.choices == len(symbols) - 1] = 0  # the text may stop in mid-sentence
    return lattice.best_path(paths)[:-1]
