"""Prepare text for the character HMM: as speech, as words, as symbols and as n-grams."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from asrhmm.lm import backoff, smoothing
from asrhmm.lm.methods import Smoothing
from asrhmm.text.alphabet import BOUNDARY, Alphabet
from asrhmm.text.bmes import BmesTags
from asrhmm.text.model import to_symbols
from asrhmm.text.normalize.spoken import CLOSERS, FINAL_MARKS, spoken_sentences
from asrhmm.text.segment.constraints import JOIN
from asrhmm.text.segment.tokenizer import Tokenizer
from asrhmm.training.text.lexicon_features import Segmented

_DIGIT_STRING = re.compile("[零一幺二三四五六七八九]{3,}")


def as_speech(lines: Iterable[str]) -> list[str]:
    """The distinct sentences of `lines`, as they are said."""
    sentences = (sentence for line in dict.fromkeys(lines) for sentence in spoken_sentences(line))
    return list(dict.fromkeys(sentences))


def self_tag(sentences: Sequence[str], tokenizer: Tokenizer, alphabet: Alphabet) -> Segmented:
    """Spoken sentences as `tokenizer` cuts them, but with each string of digits kept whole.

    `alphabet` numbers the result, and may have English words that the tokenizer's lacks.
    """
    parts = []
    for piece in tokenizer.pieces("".join(sentence + "\n" for sentence in sentences)):
        characters, constraints = tokenizer.read(piece)
        for digits in _DIGIT_STRING.finditer(piece):
            constraints[digits.start() : digits.end() - 1] = JOIN
        ends = tokenizer.segmenter.best_ends(characters, constraints)
        parts.append(Segmented(alphabet.encode(piece), ends))
    return Segmented.join(parts)


def written_symbols(gold: Segmented, alphabet: Alphabet, bmes_tags: BmesTags) -> np.ndarray:
    """A corpus's symbols, with a boundary after each sentence inside a paragraph."""
    is_final = np.isin(gold.characters, alphabet.encode(FINAL_MARKS)) & gold.ends
    closes = np.isin(gold.characters, alphabet.encode(FINAL_MARKS + CLOSERS + "\n"))
    inner = np.flatnonzero(is_final[:-1] & ~closes[1:]) + 1
    return to_symbols(
        np.insert(gold.characters, inner, BOUNDARY), np.insert(gold.ends, inner, True), bmes_tags
    )


def fragment_symbols(words: Segmented, bmes_tags: BmesTags) -> np.ndarray:
    """The symbols of a word list, whose entries neither start nor end sentences."""
    symbols = to_symbols(*words, bmes_tags)
    symbols[words.characters == BOUNDARY] = smoothing.GAP
    return symbols


def estimate_ngrams(
    alphabet: Alphabet,
    bmes_tags: BmesTags,
    order: int,
    method: Smoothing,
    symbols: Sequence[np.ndarray],
) -> list[backoff.Table]:
    """Smoothed n-grams of up to `order`, counted over all the arrays in `symbols` together."""
    return smoothing.estimate(
        np.concatenate(symbols),
        symbol_count=len(alphabet) * len(bmes_tags),
        boundary=BOUNDARY * len(bmes_tags) + bmes_tags.single,
        order=order,
        smoothing=method,
    )


def pruned(tables: list[backoff.Table], size: int | None) -> list[backoff.Table]:
    """`tables` with about `size` n-grams; None keeps them all."""
    return tables if size is None else backoff.prune(tables, size)
