"""The character HMM's lattice of words, for the spans that it could cut in more than one way."""

import numpy as np

from asrhmm.compiled import Index, compiled, routine
from asrhmm.hmm.lattice import Lattice
from asrhmm.text.lexicon import FIRST_LIST, SHARE_BANDS, USE, USED_AS_WORD
from asrhmm.text.tag.attributes import TRAITS

_BEAM = 4.0  # nats behind the best segmentation; rivals further back hardly ever win on their tags
_CONTEXT = 2  # words kept on each side of a doubtful span, which is as far as trigrams see
_LONGEST_RIVAL = 16  # characters; without a limit a repeated character would take quadratic time
_TIE = 1e-3
_SHARE_COSTS = -np.log(np.add(SHARE_BANDS[:-1], SHARE_BANDS[1:]) / 2)
_LENGTH_COST = 1.5  # nats a character; the level of tags spells only a long word's two ends


@compiled
def candidate_words(margins: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The starts, stops and costs of the words within _BEAM of the best, in the order of starts.

    `margins` is (characters, BMES tags): how much more than the best path the best one costs that
    gives the character that tag. A word's cost is its margin over the best word that starts there.
    """
    count, tags = margins.shape
    middle, end, single = tags - 3, tags - 2, tags - 1
    capacity = 2 * count
    while True:
        spans, costs, size = np.empty((2, capacity), np.int64), np.empty(capacity, np.float32), 0
        for start in range(count):
            if size + _LONGEST_RIVAL + 2 > capacity:
                size = -1
                break
            inside, last = margins[start, 0], start + 1
            base = min(inside, margins[start, single])
            if margins[start, single] <= _BEAM:
                spans[0, size], spans[1, size] = start, start + 1
                costs[size], size = margins[start, single] - base, size + 1
            while inside <= _BEAM and last < count:
                margin, is_long = max(inside, margins[last, end]), last - start >= _LONGEST_RIVAL
                if margin <= (_TIE if is_long else _BEAM):
                    spans[0, size], spans[1, size], costs[size] = start, last + 1, margin - base
                    size += 1
                if is_long and (margin <= _TIE or inside > _TIE):
                    break
                inside, last = max(inside, margins[last, min(last - start, middle)]), last + 1
        if size >= 0:
            return spans[0, :size], spans[1, :size], costs[:size]
        capacity = 2 * capacity + 2 * _LONGEST_RIVAL


@compiled
def doubtful_lattice(
    starts: np.ndarray, stops: np.ndarray, costs: np.ndarray
) -> tuple[np.ndarray, Lattice]:
    """The numbers of the candidate words that overlap another or are near one, and their lattice.

    The settled words between them are left out. The choices count the words that were kept, and
    one more arc closes the text.
    """
    count, reach = len(starts), 0
    is_kept = np.zeros(count, np.bool_)
    word: Index
    for word in range(count):
        if starts[word] < reach:
            for near in range(max(word - 1 - _CONTEXT, 0), min(word + 1 + _CONTEXT, count)):
                is_kept[near] = True
        reach = max(reach, stops[word])
    kept = np.flatnonzero(is_kept)
    arcs, own = np.empty((3, len(kept) + 1), np.int32), np.zeros(len(kept) + 1, np.float32)
    skipped = reach = 0  # characters
    for arc, word in enumerate(kept):
        skipped += max(starts[word] - reach, 0)
        arcs[0, arc], arcs[1, arc] = starts[word] - skipped, stops[word] - skipped
        arcs[2, arc], own[arc], reach = arc, costs[word], max(reach, stops[word])
    arcs[0, -1], arcs[1, -1], arcs[2, -1] = reach - skipped, reach - skipped + 1, len(kept)
    return kept, Lattice(arcs[0], arcs[1], arcs[2], own)


@routine
def lexicon_cost(attributes: np.ndarray, word: int, length: int, is_name: bool) -> float:
    """What the lexicon holds against a candidate word of `length` characters.

    A corpus word pays if its characters are often cut otherwise there. One that no source has pays
    for each character after its second, unless it `is_name` by its spelling.
    """
    use = attributes[word, TRAITS + USE]
    if use >= USED_AS_WORD:
        return _SHARE_COSTS[(use - USED_AS_WORD) % len(_SHARE_COSTS)] if length > 1 else 0.0
    for column in range(TRAITS + FIRST_LIST, attributes.shape[1]):
        if attributes[word, column]:
            return 0.0
    return 0.0 if is_name else _LENGTH_COST * max(length - 2, 0)
