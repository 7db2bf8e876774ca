"""Train the part-of-speech tagger and the entity finder."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np

from asrhmm.lm import backoff, ngram, smoothing
from asrhmm.text import hashing, lexicon
from asrhmm.text.alphabet import Alphabet, code_points
from asrhmm.text.tag.attributes import (
    FIRST,
    FIRST_TWO,
    LAST,
    LAST_TWO,
    NOTHING,
    SECOND,
    SHAPE,
    TAG,
    TRAITS,
    WORD,
    Vocabulary,
    describe,
)
from asrhmm.text.tag.labeller import UNIT, Labeller, feature_keys
from asrhmm.text.tag.level import Level
from asrhmm.text.tag.tagger import ENTITY_LABELS, Tagger
from asrhmm.training.text.corpus import Sentence
from asrhmm.training.text.crf import Schedule, Sequences, train_crf
from asrhmm.training.text.levels import train_level
from asrhmm.training.text.lexicon_features import LexiconFeatures, Segmented

_TAGGER = Schedule(epochs=5, rate=0.3, dropout=0.1, l1=0.3, l2=0.1)
_ENTITIES = Schedule(epochs=8, rate=0.3, dropout=0.2, l1=0.1, l2=0.1)
_SECOND_ORDER_WEIGHT = 0.3
_LARGE_CORPUS = 50_000  # words
_USUAL_TAG, _SECOND_TAG, _USE = (TRAITS + c for c in (lexicon.TAG, lexicon.SECOND_TAG, lexicon.USE))
Pick = tuple[int, int]  # an offset in words and a column of attributes


def describe_held_out(
    words: Sequence[str], alphabet: Alphabet, lexicon_features: LexiconFeatures
) -> np.ndarray:
    """The attributes of the corpus, then of any further words, by lexicons that never saw them."""
    codes, ends = code_points("".join(words)), Segmented.of(words, alphabet).ends
    lexicons, bounds = (
        [*lexicon_features.held_out, lexicon_features.lexicon],
        [*lexicon_features.fold_bounds, len(ends)],
    )
    vocabularies = (Vocabulary(alphabet.indices, alphabet.kinds, known) for known in lexicons)
    folds = zip(vocabularies, pairwise(bounds), strict=True)
    return np.concatenate([describe(codes[a:b], ends[a:b], own)[:-1] for own, (a, b) in folds])


def train_tag_level(attributes: np.ndarray, tags: np.ndarray, count: int) -> Level:
    """The generative level of `count` tags, of which 0 is that of white space."""
    return train_level(attributes, tags, np.ones((count, count), bool), least_share=4e-3)


def train_tag_crf(attributes: np.ndarray, tags: np.ndarray, labels: Sequence[str]) -> Labeller:
    """A CRF whose transitions gain what an HMM of tag trigrams knows beyond its bigrams."""
    own = (WORD, FIRST, LAST, FIRST_TWO, LAST_TWO, SECOND, SHAPE)
    picks: list[list[Pick]] = [[(0, column)] for column in own]
    picks += [[(offset, WORD)] for offset in (-2, -1, 1, 2)]
    picks += [[(0, WORD), (side, column)] for side in (-1, 1) for column in (WORD, _USUAL_TAG)]
    picks += [[(0, _USUAL_TAG), (0, column)] for column in (_SECOND_TAG, _USE)]
    picks += [[(0, _USUAL_TAG), (side, WORD)] for side in (-1, 1)]
    picks += [[(-1, LAST)], [(1, LAST)], [(0, LAST), (0, SHAPE)], [(0, FIRST), (0, SHAPE)]]
    picks += [[(side, _USUAL_TAG), (2 * side, _USUAL_TAG)] for side in (-1, 1)]
    picks += [[(0, column), (0, column + 1)] for column in _list_columns(attributes)]
    follows = np.ones((len(labels), len(labels)), bool)
    crf = train_labeller(attributes, tags, labels, picks, follows, _TAGGER)
    bigrams, trigrams = (_tag_scores(tags, len(labels), order) for order in (2, 3))
    transitions = crf.transitions + _SECOND_ORDER_WEIGHT * (trigrams - bigrams)
    return replace(crf, transitions=transitions)


def _tag_scores(tags: np.ndarray, count: int, order: int) -> np.ndarray:
    """(count, count, count): ln P(third tag | first, second) in a model of this order."""
    symbols = tags.astype(np.uint16)
    model = backoff.pack(smoothing.estimate(symbols, symbol_count=count, boundary=0, order=order))
    costs = np.empty((count, count, count), np.float32)
    for first, second in np.ndindex(count, count):
        state = ngram.advance(model, ngram.advance(model, 0, first)[1], second)[1]
        ngram.costs(model, state, np.arange(count, dtype=np.uint16), costs[first, second])
    return -costs


def cross_tag(attributes: np.ndarray, tags: np.ndarray, labels: Sequence[str]) -> np.ndarray:
    """Each half's tags from a tagger trained on the other, so with a tagger's usual errors."""
    sentence_ends = np.flatnonzero(tags == 0) + 1
    middle = sentence_ends[(len(sentence_ends) - 1) // 2]
    if middle == len(tags):
        return tags
    halves = slice(0, middle), slice(middle, None)
    return np.concatenate(
        [
            Tagger(train_tag_crf(attributes[other], tags[other], labels)).best_tags(
                attributes[half], {}
            )
            for half, other in zip(halves, halves[::-1], strict=True)
        ]
    )


def entity_labels(sentences: Sequence[Sentence]) -> np.ndarray:
    """One label per word, and 0 after each sentence. Entities must end where words do."""
    labels = []
    for sentence in sentences:
        words = sentence.words or []
        numbers = {offset: n for n, offset in enumerate([0, *accumulate(map(len, words))])}
        names = ["O"] * len(words)
        for start, end, kind in sentence.entities or []:
            first, stop = numbers[start], numbers[end]
            bmes_tags = "S" if stop - first == 1 else "B" + "M" * (stop - first - 2) + "E"
            names[first:stop] = [f"{bmes_tag}-{kind}" for bmes_tag in bmes_tags]
        labels += [*map(ENTITY_LABELS.index, names), 0]
    return np.array(labels, np.int64)


def train_entity_level(attributes: np.ndarray, labels: np.ndarray, tag_count: int) -> Level:
    """The generative level of entities. `attributes` include the tags."""
    least = 4 if len(labels) > _LARGE_CORPUS else 1
    return train_level(
        attributes, labels, _entity_follows(), tag_count=tag_count, least_count=least
    )


def train_entity_crf(attributes: np.ndarray, labels: np.ndarray) -> Labeller:
    """`attributes` include the tags that the tagger would give."""
    own = (FIRST, FIRST_TWO, LAST_TWO, SECOND, SHAPE)
    picks: list[list[Pick]] = [[(0, column)] for column in own]
    picks += [[(offset, column)] for offset in range(-2, 3) for column in (WORD, TAG, LAST)]
    picks += [[(offset, TAG), (offset + 1, TAG)] for offset in range(-2, 2)]
    picks += [[(offset, WORD), (offset + 1, WORD)] for offset in (-1, 0)]
    picks += [[(0, WORD), (offset, TAG)] for offset in (-2, -1, 1)]
    picks += [[(0, TAG), (offset, column)] for offset in (-1, 1, 2, 3) for column in (WORD, LAST)]
    picks += [[(0, TAG), (0, column)] for column in (_USUAL_TAG, _USE, LAST, SHAPE)]
    for column in _list_columns(attributes):
        picks += [[(offset, column + 1), (offset, TAG)] for offset in (-1, 0, 1)]
    return train_labeller(attributes, labels, ENTITY_LABELS, picks, _entity_follows(), _ENTITIES)


def _entity_follows() -> np.ndarray:
    is_open = np.array([label[:1] in ("B", "M") for label in ENTITY_LABELS])
    goes_on = np.array([label[:1] in ("M", "E") for label in ENTITY_LABELS])
    kinds = np.array([label[2:] for label in ENTITY_LABELS])
    return np.outer(~is_open, ~goes_on) | np.outer(is_open, goes_on) & (kinds[:, None] == kinds)


def _list_columns(attributes: np.ndarray) -> range:
    """The column of each word list's frequency; that of its tag is the next."""
    return range(TRAITS + lexicon.FIRST_LIST, attributes.shape[1], 2)


def train_labeller(
    attributes: np.ndarray,
    labels: np.ndarray,
    names: Sequence[str],
    picks: list[list[Pick]],
    follows: np.ndarray,
    schedule: Schedule,
) -> Labeller:
    """A CRF with a template for each of `picks`. `labels` are numbers in `names`, 0 for space."""
    templates = np.array([[*pick[0], *[*pick, (0, NOTHING)][1]] for pick in picks], np.int64)
    keys, features, counts = _number_features(
        feature_keys(attributes, np.arange(len(attributes)), templates)
    )
    # A feature seen once in a large corpus says more about that sentence than about the language.
    used = (counts[features] >= (2 if len(labels) > _LARGE_CORPUS else 1)) & (labels != 0)[:, None]
    kept = np.flatnonzero(np.bincount(features[used], minlength=len(keys)))
    numbers = np.zeros(len(keys), np.int32)
    numbers[kept] = np.arange(1, len(kept) + 1)
    # Feature 0 marks the white space that starts each sequence.
    used[labels == 0, 0] = True
    features = numbers[features] * (labels != 0)[:, None]
    examples = Sequences(
        bounds=np.append(0, np.flatnonzero(labels == 0) + 1),
        labels=np.append(0, labels).astype(np.int64),
        first=np.append([0, 1], 1 + np.cumsum(used.sum(axis=1))),
        features=np.append(np.int32(0), features[used]),
    )
    weights, transitions = train_crf(examples, len(kept) + 1, follows, schedule)
    transitions[:, 0] = np.where(follows[:, 0], 0, -np.inf)  # training never takes this step
    rows = np.clip(np.rint(weights[1:] / UNIT), -127, 127).astype(np.int8)
    rows[:, 0] = 0
    useful = np.flatnonzero(rows.any(axis=1))
    useful = useful[np.argsort(-counts[kept[useful]], kind="stable")]
    table, slots = hashing.build(keys[kept[useful]])
    row_numbers = hashing.spread(table, slots, np.arange(len(useful), dtype=np.uint32))
    return Labeller(tuple(names), templates, table, row_numbers, rows[useful], transitions)


def _number_features(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct keys, each key's number among them, and their counts."""
    distinct, counts = [], []
    numbers, total = np.empty(keys.shape, np.int32), 0
    for template, column in enumerate(keys.T):
        own, inverse, own_counts = np.unique(column, return_inverse=True, return_counts=True)
        numbers[:, template], total = inverse + total, total + len(own)
        distinct.append(own)
        counts.append(own_counts)
    return np.concatenate(distinct), numbers, np.concatenate(counts)
