"""Estimate a generative level of tags or entities by counting. `text.tag.level` has the model."""

import numpy as np

from asrhmm.compiled import compiled
from asrhmm.text import hashing
from asrhmm.text.tag.attributes import TAG
from asrhmm.text.tag.level import (
    CHARACTER_SLOTS,
    UNIT,
    UNLIKELY,
    Level,
    key_count,
    spelling_keys,
    word_key,
)

_RARE = 10  # words seen this often or less stand in for unknown ones
_LEAST_CONTEXT = 5  # uses of a word with a label that earn it costs for its neighbours
# The factors of an emission overlap in what they know, so each is taken to a power below one.
_CHARACTER_POWER, _CONTEXT_POWER = 0.7, 0.8
# Witten-Bell smoothing: the counts that the back-off gets for each outcome that was seen.
_WORD_PRIOR, _SPELLING_PRIOR, _CONTEXT_PRIOR, _TRIGRAM_PRIOR = 0.3, 2.0, 4.0, 8.0
_CONFUSION_SHARE = 0.8  # of a word's back-off; the rest comes from its spelling


def train_level(
    attributes: np.ndarray,
    labels: np.ndarray,
    follows: np.ndarray,
    *,
    tag_count: int = 1,
    least_count: int = 1,
    least_share: float = 0.0,
) -> Level:
    """The level that gives the words with these `attributes` their `labels` (0 for white space).

    follows[a, b] says whether label b may come after a. The TAG column has values below
    `tag_count`. Words and spellings that are seen less than `least_count` times are not stored.
    A known word's labels below `least_share` are stored as UNLIKELY, which speeds up the search.
    """
    size, tags = len(follows), attributes[:, TAG]
    previous, following = np.roll(labels, 1), np.roll(labels, -1)
    prior = _shares(np.bincount(labels, minlength=size) + 0.01)
    trigrams = _count((np.roll(previous, 1) * (previous > 0), previous, labels), (size,) * 3)
    forward = _smoothed(trigrams.sum(axis=0), prior, 1)
    backward = _smoothed(trigrams.sum(axis=0).T, prior, 1)
    transitions = np.where(follows, -np.log(_smoothed(trigrams, forward, _TRIGRAM_PRIOR)), np.inf)

    keys, examples, words, totals = _ranked(_word_keys(attributes))
    counts, word_tags = _count((words, labels), (len(keys), size)), tags[examples]
    is_rare = (totals <= _RARE)[words]
    by_tag = _smoothed(_count((tags, labels), (tag_count, size)), prior, 0.1)
    single = (totals <= least_count)[words]
    unknown = _smoothed(_count((tags[single], labels[single]), (tag_count, size)), by_tag, 0.1)
    spellings = _spelling_keys(attributes[examples])
    parts, part_costs, spelled = _spell(spellings, word_tags, counts, unknown, least_count)

    confused = _shares(counts) @ _confusions(counts)
    backoff = _CONFUSION_SHARE * confused + (1 - _CONFUSION_SHARE) * spelled
    shares = _smoothed(counts, backoff, _WORD_PRIOR)
    known = np.where(shares < least_share, np.inf, -np.log(shares / prior))
    known[:, 0] = -np.log((totals - 0.7) / len(labels))
    unknown = -np.log(unknown / prior)
    unknown[:, 0] = -np.log((single.sum() + 1) / len(labels))
    kept = int((totals >= least_count).sum())
    emissions = np.vstack([unknown, known[:kept], part_costs])
    emissions[:, 0] -= UNLIKELY * UNIT
    emissions[:, 1:] = emissions[:, 1:].clip(max=UNLIKELY * UNIT)

    # Each tag and label has the contexts of its rare words; common words have their own.
    is_own = (counts >= _LEAST_CONTEXT) & (np.arange(size) > 0)
    is_own &= np.cumsum(is_own).reshape(is_own.shape) < (1 << 16) - tag_count * size
    numbers = np.arange(tag_count * size).reshape(tag_count, size)
    own = np.where(
        is_own, numbers.size + np.cumsum(is_own).reshape(is_own.shape) - 1, numbers[word_tags]
    )
    own_words, own_labels = np.nonzero(is_own)
    sides = []
    for beside, usual in (previous, backward), (following, forward):
        shape = tag_count, size, size
        tagged = _smoothed(_count((tags, labels, beside), shape), usual, _CONTEXT_PRIOR)
        rare = _count((tags[is_rare], labels[is_rare], beside[is_rare]), shape)
        seen = _count((own[words, labels], beside), (numbers.size + len(own_words), size))
        common = _smoothed(
            seen[numbers.size :], tagged[word_tags[own_words], own_labels], _CONTEXT_PRIOR
        )
        ratios = (
            (_smoothed(rare, tagged, _CONTEXT_PRIOR) / usual).reshape(-1, size),
            common / usual[own_labels],
        )
        sides.append(_quantised(-_CONTEXT_POWER * np.log(np.vstack(ratios))))
    contexts = np.vstack([numbers, own[: own_words.max(initial=-1) + 1]]).astype(np.uint16)

    table, slots = hashing.build(np.append(keys[:kept], parts))
    rows = hashing.spread(table, slots, np.arange(tag_count, len(emissions), dtype=np.uint32))
    transitions = np.rint(transitions / UNIT) * UNIT  # round values compress better
    return Level(
        transitions.astype(np.float32), table, rows, _quantised(emissions), contexts, *sides
    )


def _spell(
    spellings: np.ndarray, tags: np.ndarray, counts: np.ndarray, unknown: np.ndarray, least: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The character model: its keys, their rows of costs, and each word's P(label | spelling).

    It counts each rare word once for each of its labels.
    """
    size = counts.shape[1]
    words, labels = np.nonzero(counts * (counts.sum(axis=1, keepdims=True) <= _RARE))
    base = _shares(_count((tags[words], labels), unknown.shape) + 0.01)
    uses, slots = np.nonzero(spellings[words])
    keys, examples, numbers, totals = _ranked(spellings[words[uses], slots])
    own_base = base[tags[words[uses[examples]]]]
    shares = _smoothed(
        _count((numbers, labels[uses]), (len(keys), size)), own_base, _SPELLING_PRIOR
    )
    is_character = slots[examples] < CHARACTER_SLOTS
    costs = -np.log(shares / own_base) * np.where(is_character, _CHARACTER_POWER, 1)[:, None]
    keys, costs = keys[totals >= least], costs[totals >= least]

    scores, order = np.log(unknown)[tags], np.argsort(keys)
    for column in spellings.T if len(keys) else ():
        rows = order[keys.searchsorted(column, sorter=order).clip(max=len(keys) - 1)]
        scores -= costs[rows] * (keys[rows] == column)[:, None]
    scores[:, 0] = -np.inf
    outcomes = np.where(is_character, (slots < CHARACTER_SLOTS).sum(), len(words))
    # The word lists' tags follow from the word, so they do not make it any less likely.
    costs[:, 0] = (-np.log(totals / outcomes) * (slots[examples] <= CHARACTER_SLOTS))[: len(keys)]
    return keys, costs, _shares(np.exp(scores - scores.max(axis=1, keepdims=True)))


def _confusions(counts: np.ndarray) -> np.ndarray:
    """(labels, labels): P(a word that has had the row's label next takes the column's).

    It is estimated by leaving out one use of each word.
    """
    totals = counts.sum(axis=1, keepdims=True)
    changes = (counts / np.maximum(totals - 1, 1)).T @ ((counts == 1) & (totals > 1)) + 1e-3
    np.fill_diagonal(changes, 0)
    return _shares(changes + np.diag((counts * ((totals > 1) & (totals < 6))).sum(axis=0) + 1))


def _ranked(values: np.ndarray) -> tuple[np.ndarray, ...]:
    """The distinct values, commonest first; where each first stands; each value's rank; counts."""
    distinct, first, inverse, counts = np.unique(
        values, return_index=True, return_inverse=True, return_counts=True
    )
    order = np.argsort(-counts, kind="stable")
    return distinct[order], first[order], np.argsort(order)[inverse], counts[order]


def _count(indices: tuple[np.ndarray, ...], shape: tuple[int, ...]) -> np.ndarray:
    flat = np.ravel_multi_index(indices, shape)
    return np.bincount(flat, minlength=np.prod(shape)).reshape(shape)


def _shares(counts: np.ndarray) -> np.ndarray:
    return counts / counts.sum(axis=-1, keepdims=True)


def _smoothed(counts: np.ndarray, backoff: np.ndarray, prior: float) -> np.ndarray:
    outcomes = np.maximum(np.count_nonzero(counts, axis=-1, keepdims=True), 1)
    return _shares(counts + prior * outcomes * backoff)


def _quantised(costs: np.ndarray) -> np.ndarray:
    return np.rint(costs / UNIT).clip(-127, 127).astype(np.int8)


@compiled
def _word_keys(attributes: np.ndarray) -> np.ndarray:
    return np.array([word_key(attributes, word) for word in range(len(attributes))], np.uint64)


@compiled
def _spelling_keys(attributes: np.ndarray) -> np.ndarray:
    keys = np.empty((len(attributes), key_count(attributes)), np.uint64)
    for word in range(len(attributes)):
        spelling_keys(attributes, word, keys[word])
    return keys
