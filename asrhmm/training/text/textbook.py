"""Train the textbook segmentation HMM: by counting, by Baum-Welch, or by both."""

from collections.abc import Callable

import numpy as np

from asrhmm.hmm import HMM, Counts
from asrhmm.text.alphabet import BOUNDARY, Alphabet
from asrhmm.text.bmes import BmesTags
from asrhmm.text.segment.constraints import SIGN
from asrhmm.training.text.lexicon_features import Segmented

_PSEUDO_COUNT = 0.05
_SEQUENCE_LENGTH = 2000  # sentences are joined, to spare calls; a boundary restarts the chain


def train_textbook(
    gold: Segmented,
    raw: np.ndarray,
    alphabet: Alphabet,
    bmes_tags: BmesTags,
    iterations: int,
    report: Callable[[str], None],
) -> HMM:
    """`raw` holds alphabet indices, with BOUNDARY after each sentence. Either text may be empty."""
    prior = _count(gold, alphabet, bmes_tags)
    guess = prior
    if not len(gold.characters):  # equal states would stay equal, so start them slightly apart
        frequencies = np.bincount(raw, minlength=len(alphabet)) + 1
        noise = np.random.default_rng(0).uniform(0.9, 1.1, prior.emissions.shape)
        guess = Counts(prior.start, prior.transitions, prior.emissions * frequencies * noise)
    parts = guess.start, guess.transitions, guess.emissions
    model = HMM(*(part / part.sum(axis=-1, keepdims=True) for part in parts))
    if len(raw):
        stops = np.flatnonzero(raw == BOUNDARY) + 1
        cuts = stops[np.diff(stops // _SEQUENCE_LENGTH, prepend=0) > 0]
        sequences = [part for part in np.split(raw, cuts) if len(part)]
        steps = model.baum_welch(sequences, iterations=iterations, prior=prior)
        for iteration, (objective, improved) in enumerate(steps, 1):
            report(f"Baum-Welch iteration {iteration}: objective {objective:.1f}")
            model = improved
    return model


def _count(gold: Segmented, alphabet: Alphabet, bmes_tags: BmesTags) -> Counts:
    """Smoothed counts. A boundary or a punctuation mark is always a word of its own."""
    states = bmes_tags.of_words(gold.ends)
    transitions = bmes_tags.follows * _PSEUDO_COUNT
    np.add.at(transitions, (states[:-1], states[1:]), 1)
    start = bmes_tags.starts_word * _PSEUDO_COUNT
    np.add.at(start, states[np.roll(gold.characters, 1) == BOUNDARY], 1)
    stands_alone = alphabet.kinds[[ord(c) for c in alphabet.characters]] == SIGN
    stands_alone[BOUNDARY] = True
    emissions = np.full((len(bmes_tags), len(alphabet)), _PSEUDO_COUNT)
    emissions[: bmes_tags.single, stands_alone] = _PSEUDO_COUNT**8
    np.add.at(emissions, (states, gold.characters), 1)
    return Counts(start, transitions, emissions)
