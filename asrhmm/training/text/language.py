"""Prepare text for the character HMM: as speech, as words, as symbols and as n-grams."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from asrhmm.hmm import backoff, smoothing
from asrhmm.hmm.methods import Smoothing
from asrhmm.text.alphabet import BOUNDARY, OTHER, SPECIALS, Alphabet
from asrhmm.text.gaps import JOIN
from asrhmm.text.model import to_symbols
from asrhmm.text.places import Places
from asrhmm.text.segmenter import Segmenter
from asrhmm.text.spoken import CLOSERS, FINAL_MARKS, spoken_sentences
from asrhmm.training.text.evidence import Segmented

# Short runs of letters are spelled out in speech. Longer ones are foreign words, which would
# only teach the model sequences that nobody says.
_FOREIGN_WORD = re.compile("[A-Za-z]{6,}|(?=[A-Z]*[a-z])[A-Za-z]{4,}")
_DIGIT_STRING = re.compile("[零一幺二三四五六七八九]{3,}")


def as_speech(lines: Iterable[str]) -> list[str]:
    """The distinct sentences of `lines`, as they are said."""
    sentences = (sentence for line in dict.fromkeys(lines) for sentence in spoken_sentences(line))
    return list(dict.fromkeys(_FOREIGN_WORD.sub(SPECIALS[OTHER], s) for s in sentences))


def self_tag(sentences: Sequence[str], segmenter: Segmenter) -> Segmented:
    """Spoken sentences as `segmenter` cuts them, but with each string of digits kept whole."""
    parts = []
    for piece in segmenter.pieces("".join(sentence + "\n" for sentence in sentences)):
        characters, gaps = segmenter.read(piece)
        for digits in _DIGIT_STRING.finditer(piece):
            gaps[digits.start() : digits.end() - 1] = JOIN
        parts.append(Segmented(characters[1:-1], segmenter.placer.best_ends(characters, gaps)))
    return Segmented.join(parts)


def written_symbols(gold: Segmented, alphabet: Alphabet, places: Places) -> np.ndarray:
    """A corpus's symbols, with a boundary after each sentence inside a paragraph."""
    is_final = np.isin(gold.characters, alphabet.encode(FINAL_MARKS)) & gold.ends
    closes = np.isin(gold.characters, alphabet.encode(FINAL_MARKS + CLOSERS + "\n"))
    inner = np.flatnonzero(is_final[:-1] & ~closes[1:]) + 1
    return to_symbols(
        np.insert(gold.characters, inner, BOUNDARY), np.insert(gold.ends, inner, True), places
    )


def fragment_symbols(words: Segmented, places: Places) -> np.ndarray:
    """The symbols of a word list, whose entries neither start nor end sentences."""
    symbols = to_symbols(*words, places)
    symbols[words.characters == BOUNDARY] = smoothing.GAP
    return symbols


def estimate_ngrams(
    alphabet: Alphabet,
    places: Places,
    order: int,
    method: Smoothing,
    symbols: Sequence[np.ndarray],
) -> list[backoff.Table]:
    return smoothing.estimate(
        np.concatenate(symbols),
        symbol_count=len(alphabet) * len(places),
        boundary=BOUNDARY * len(places) + places.single,
        order=order,
        smoothing=method,
    )


def pruned(tables: list[backoff.Table], size: int | None) -> list[backoff.Table]:
    return tables if size is None else backoff.prune(tables, size)
