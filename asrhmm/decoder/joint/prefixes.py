"""The compiled half of the joint search: scoring the ways in which a text may go on.

A text's `ends` hold, for each frame, the Viterbi cost of having said it by then, so it can neither
skip speech nor invent any. `costs` are (phones and the filler, frames); each frame's best is 0.
"""

from typing import NamedTuple

import numpy as np

from asrhmm.compiled import Cost, Index, kernel, routine
from asrhmm.decoder.joint.lexicon import FILLER, NO_SYMBOL, PhoneTable
from asrhmm.decoder.joint.vocabulary import Choices
from asrhmm.lm.ngram import Ngrams, advance
from asrhmm.phonetics.phones import SILENCE

HISTORIES = 4  # of the character HMM, which differ in their BMES tags and unheard commas
HISTORY = np.dtype([("state", "i8"), ("cost", "f4")], align=True)
PROPOSAL = np.dtype(
    [
        ("choice", "i8"),
        ("guess", "f4"),  # by which it was chosen for scoring
        ("written", "f4"),  # what the decoder and the character HMM charge for it
        ("acoustic", "f4"),  # the least cost at which its last phone ends
        ("ahead", "f4"),  # the least that completing its pending bytes will add
    ],
    align=True,
)
_LOOKAHEAD_BEAM = 30.0
_OTHER_GUESS = 2.0  # for units whose first syllable is not looked ahead to
_UNFINISHED_GUESS = 1.5
_COMMA_BONUS = 1.0


class Language(NamedTuple):
    """The character HMM, as the joint search weighs it."""

    ngrams: Ngrams
    tags: int
    comma: int
    weight: float
    usual_cost: float  # of a character; only what it costs beyond this is charged


class Scratch(NamedTuple):
    """Room for `propose`."""

    rows: np.ndarray  # (2, frames + 1)
    syllables: np.ndarray  # (phones, phones)
    units: np.ndarray
    histories: np.ndarray  # (HISTORIES,)


def scratch(table: PhoneTable, frames: int) -> Scratch:
    """For a window of so many frames."""
    return Scratch(
        np.empty((2, frames + 1), np.float32),
        np.empty((FILLER, FILLER), np.float32),
        np.empty(len(table.symbols), np.float32),
        np.empty(HISTORIES, HISTORY),
    )


@kernel
def add_phone(ends: np.ndarray, costs: np.ndarray, phone: Index) -> Cost:
    """Extend `ends` in place by a phone and an optional blank; return the phone's cheapest end."""
    inside = after = least = np.float32(np.inf)
    before, ends[0] = ends[0], np.inf
    for t in range(costs.shape[1]):
        after = min(inside, after) + costs[SILENCE, t]
        inside = min(before, inside) + costs[phone, t]
        before, ends[t + 1] = ends[t + 1], min(inside, after)
        least = min(least, inside)
    return least


@kernel
def propose(
    table: PhoneTable,
    language: Language,
    choices: Choices,
    costs: np.ndarray,
    token_costs: np.ndarray,
    kind_costs: np.ndarray,
    ends: np.ndarray,
    acoustic: Cost,
    histories: np.ndarray,
    work: Scratch,
    proposals: np.ndarray,
    new_ends: np.ndarray,
    new_histories: np.ndarray,
) -> Index:
    """Score in full the choices that the decoder and their first syllable together like best.

    Fills the last three arrays, and returns how many rows of them.
    """
    _guess_units(table, costs, ends, acoustic, work)
    count = 0
    for choice in range(len(choices.tokens)):
        written = token_costs[choices.tokens[choice]] + kind_costs[choices.kinds[choice]]
        first, end = choices.offsets[choice], choices.offsets[choice + 1]
        ahead = np.float32(0)
        if first == end:
            guess = np.float32(np.inf)
            for unit in range(choices.completions[choice, 0], choices.completions[choice, 1]):
                guess = min(guess, work.units[unit] + np.float32(_UNFINISHED_GUESS))
            ahead = guess - acoustic
        else:
            unit = choices.units[first]
            is_space = (
                table.symbols[unit] == NO_SYMBOL and table.symbols[choices.units[end - 1]] >= 0
            )
            guess = work.units[choices.units[first + is_space]]
            if choices.completions[choice, 1]:
                ahead = np.float32(_UNFINISHED_GUESS)
        guess += written
        if guess < np.inf and (count < len(proposals) or guess < proposals[count - 1].guess):
            count = min(count + 1, len(proposals))
            place = count - 1
            while place and proposals[place - 1].guess > guess:
                proposals[place] = proposals[place - 1]
                place -= 1
            new = proposals[place]
            new.choice, new.guess, new.written, new.ahead = choice, guess, written, ahead

    for place in range(count):
        new, own_ends, own = proposals[place], new_ends[place], new_histories[place]
        _copy(ends, own_ends)
        for index in range(HISTORIES):
            own[index] = histories[index]
        new.acoustic = acoustic
        for index in range(choices.offsets[new.choice], choices.offsets[new.choice + 1]):
            unit = choices.units[index]
            new.acoustic = _add_unit(table, costs, unit, own_ends, new.acoustic, work.rows)
            if table.symbols[unit] != NO_SYMBOL:
                cost = _read(language, own, table.symbols[unit], work.histories)
                new.written += language.weight * (cost - language.usual_cost)
            elif table.starts[table.ways[unit + 1]] > table.starts[table.ways[unit]]:
                for other in own:  # something was said that the character HMM cannot read
                    other.state = 0
    return count


@routine
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for index in range(len(source)):
        target[index] = source[index]


@routine
def _add_unit(
    table: PhoneTable,
    costs: np.ndarray,
    unit: Index,
    ends: np.ndarray,
    least: Cost,
    rows: np.ndarray,
) -> Cost:
    """As `add_phone`, by the unit's best pronunciation at each frame."""
    start, way_ends, best = rows[0], rows[1], np.float32(np.inf)
    for t in range(len(ends)):
        start[t], ends[t] = ends[t], np.inf
    for way in range(table.ways[unit], table.ways[unit + 1]):
        _copy(start, way_ends)
        reached = np.float32(least)
        for index in range(table.starts[way], table.starts[way + 1]):
            reached = add_phone(way_ends, costs, table.phones[index])
        best = min(best, reached + table.costs[way])
        for t in range(len(ends)):
            ends[t] = min(ends[t], way_ends[t] + table.costs[way])
    return best


@routine
def _guess_units(
    table: PhoneTable, costs: np.ndarray, ends: np.ndarray, acoustic: Cost, work: Scratch
) -> None:
    """Each character's acoustic cost, from one table of syllables that all of them share."""
    reached = work.rows[0]
    for initial in range(FILLER):
        work.syllables[initial, SILENCE] = 0  # not yet filled
    for unit in range(len(table.symbols)):
        if table.symbols[unit] == NO_SYMBOL:
            is_silent = table.starts[table.ways[unit] + 1] == table.starts[table.ways[unit]]
            work.units[unit] = acoustic + (0 if is_silent else _OTHER_GUESS)
            continue
        work.units[unit] = np.inf
        for way in range(table.ways[unit], table.ways[unit + 1]):
            row = work.syllables[table.phones[table.starts[way]]]
            if not row[SILENCE]:
                _copy(ends, reached)
                limit = add_phone(reached, costs, table.phones[table.starts[way]]) + _LOOKAHEAD_BEAM
                for final in range(FILLER):
                    row[final] = np.inf
                for t in range(costs.shape[1]):
                    for final in range(1, FILLER if reached[t] < limit else 0):
                        row[final] = min(row[final], reached[t] + costs[final, t])
            cost = row[table.phones[table.starts[way] + 1]] + table.costs[way]
            work.units[unit] = min(work.units[unit], cost)


@routine
def _read(language: Language, histories: np.ndarray, symbol: Index, best: np.ndarray) -> Cost:
    """Move `histories` past a character with any tag, perhaps after a comma; return its cost."""
    for index in range(HISTORIES):
        best[index].state, best[index].cost = 0, np.inf
    for old in histories:
        if old.cost == np.inf:
            break
        pause, paused = advance(language.ngrams, old.state, np.int64(language.comma))
        for variant in range(2 * language.tags):
            is_paused, tag = divmod(variant, language.tags)
            cost, state = advance(language.ngrams, paused if is_paused else old.state, symbol + tag)
            cost += old.cost + (pause - _COMMA_BONUS) * is_paused
            place = HISTORIES - 1
            for index in range(HISTORIES - 1, -1, -1):
                if best[index].state == state:
                    place = index
            if cost < best[place].cost:
                while place and best[place - 1].cost > cost:
                    best[place] = best[place - 1]
                    place -= 1
                best[place].state, best[place].cost = state, cost
    for index in range(HISTORIES):
        histories[index].state = best[index].state
        histories[index].cost = best[index].cost - best[0].cost
    return best[0].cost
