"""How far each BMES tag of each character is from the character HMM's best path.

The level of tags chooses among the words that come close. As in `two_pass`, bigrams settle the
clear gaps, so the lattice is built only around the others.
"""

import numpy as np

from asrhmm.compiled import compiled
from asrhmm.hmm.lattice import choice_margins, expand
from asrhmm.lm.ngram import Ngrams
from asrhmm.text.alphabet import BOUNDARY
from asrhmm.text.bmes import BEGIN, BMES_TAGS, END, MIDDLE, SINGLE
from asrhmm.text.segment.constraints import CUT, JOIN, OPEN
from asrhmm.text.segment.two_pass import MARGIN, settle

_FOLLOWS = BMES_TAGS[4].follows
_END_SYMBOL = 4 * BOUNDARY + SINGLE
_CONTEXT = 2  # characters on each side of an open gap, and then on to the end of their word
_BEAM = 5.0  # nats


@compiled
def two_pass_margins(
    ngrams: Ngrams, cache: np.ndarray, characters: np.ndarray, constraints: np.ndarray
) -> np.ndarray:
    """(characters, 4) float32 nats; inf for a tag that is ruled out. Arguments are `settle`'s."""
    settled = settle(ngrams, cache, characters, constraints, MARGIN)
    count = len(settled)
    margins, is_near = np.full(4 * count, np.inf, np.float32), np.zeros(count, np.bool_)
    for gap in range(count):
        if settled[gap] == OPEN:
            is_near[max(gap + 1 - _CONTEXT, 0) : gap + 1 + _CONTEXT] = True
    for gap in range(count - 1):
        is_near[gap + 1] |= is_near[gap] and settled[gap] != CUT
    for gap in range(count - 2, -1, -1):
        is_near[gap] |= is_near[gap + 1] and settled[gap] != CUT

    # The stretches near open gaps are joined end to end, and searched as one text.
    first, cells = np.zeros(count + 2, np.int64), np.empty(4 * count, np.int64)
    symbols, steps, size = np.empty(4 * count + 1, np.uint16), 0, 0
    for at in range(count):
        before, after = settled[at - 1] if at else CUT, settled[at]
        if not is_near[at]:
            margins[4 * at + _tag(before == CUT, after == CUT)] = 0
            continue
        for starts in range(before == CUT, 1 + (before < JOIN)):
            for ends in range(after == CUT, 1 + (after < JOIN)):
                cells[size] = 4 * at + _tag(starts, ends)
                symbols[size] = 4 * characters[at + 1] + _tag(starts, ends)
                size += 1
        steps += 1
        first[steps] = size
    if steps:
        symbols[size], first[steps + 1] = _END_SYMBOL, size + 1
        free = np.zeros(size + 1, np.float32)
        paths = expand(
            ngrams, _END_SYMBOL, first[: steps + 2], symbols[: size + 1], free, _FOLLOWS, _BEAM
        )
        found = choice_margins(paths, size + 1)
        for choice in range(size):
            margins[cells[choice]] = found[choice]
    return margins.reshape(count, 4)


@compiled
def _tag(starts_word: int, ends_word: int) -> int:
    return (SINGLE if starts_word else END) if ends_word else (BEGIN if starts_word else MIDDLE)
