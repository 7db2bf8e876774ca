"""The labels that are still in question for each word. Most words have only one."""

from typing import NamedTuple

import numpy as np

from asrhmm.compiled import Cost, Index, inlined, spliced


class Shortlists(NamedTuple):
    """Word w may take labels[w, :counts[w]], at costs[w, :counts[w]]."""

    counts: np.ndarray  # uint8 (words,)
    labels: np.ndarray  # uint8 (words, all labels)
    costs: np.ndarray  # float32 (words, all labels)


@spliced
def new_shortlists(words: int, labels: int) -> Shortlists:
    """Room for every label of every word, not yet filled."""
    shape = words, labels
    return Shortlists(
        np.empty(words, np.uint8), np.empty(shape, np.uint8), np.empty(shape, np.float32)
    )


@inlined
def cheapest(lists: Shortlists, word: Index) -> Cost:
    """The cost of the word's best label."""
    least = lists.costs[word, 0]
    for rank in range(1, lists.counts[word]):
        least = min(least, lists.costs[word, rank])
    return least


@inlined
def best_label(lists: Shortlists, word: Index) -> Index:
    """The word's cheapest label."""
    best = 0
    for rank in range(1, lists.counts[word]):
        best = rank if lists.costs[word, rank] < lists.costs[word, best] else best
    return lists.labels[word, best]
