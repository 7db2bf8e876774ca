"""The likeliest segmentations of a text of any length.

A long text's pieces are independent, so its n best are combinations of their n best. Each is held
as the few boundaries in which it differs from the best, and its words are made as they are read.
"""

import heapq
import math
from collections.abc import Iterator
from itertools import islice, pairwise
from operator import itemgetter

import numpy as np

from asrhmm.hmm import lattice
from asrhmm.text.segment.segmenters import allowed_tags
from asrhmm.text.segment.tokenizer import Tokenizer, split_at


def ranked_segmentations(
    tokenizer: Tokenizer, text: str, count: int
) -> list[tuple[Iterator[str], float]]:
    """The words and the probability of the `count` likeliest ways to cut `text`, best first."""
    if count < 1:
        return []
    best, offsets = np.empty(len(text), bool), [0]
    ranked: list[tuple[float, list[int]]] = [(0.0, [])]  # a cost, and where it differs from best
    for piece in tokenizer.pieces(text):
        start = offsets[-1]
        offsets.append(start + len(piece))
        choices: list[tuple[float, list[int]]] = []
        for cost, ends in islice(_ranked_ends(tokenizer, piece), count):
            if not choices:
                best[start : offsets[-1]] = ends
            differences = start + np.flatnonzero(ends != best[start : offsets[-1]])
            choices.append((cost, differences.tolist()))
        # The ith of one list with the jth of the other is no better than i * j combinations.
        combined = (
            (so_far + cost, earlier + later)
            for rank, (so_far, earlier) in enumerate(ranked, 1)
            for cost, later in choices[: count // rank]
        )
        ranked = heapq.nsmallest(count, combined, key=itemgetter(0))

    def words(differences: list[int]) -> Iterator[str]:
        ends = best.copy()
        ends[differences] ^= True
        for start, stop in pairwise(offsets):
            yield from split_at(text[start:stop], ends[start:stop])

    return [(words(differences), min(math.exp(-cost), 1.0)) for cost, differences in ranked]


def _ranked_ends(tokenizer: Tokenizer, piece: str) -> Iterator[tuple[float, np.ndarray]]:
    """Each segmentation's -ln probability, and whether each character ends a word in it."""
    characters, constraints = tokenizer.read(piece)
    segmenter = tokenizer.segmenter
    allowed = allowed_tags(constraints, segmenter.bmes_tags)
    paths = segmenter.lattice(characters, allowed)
    ends, total = segmenter.bmes_tags.ends_word[np.nonzero(allowed)[1]], lattice.total_cost(paths)
    for cost, path in lattice.ranked_paths(paths):
        yield cost - total, ends[path[:-1]]
