"""Frame-synchronous token passing: the compiled inner loop of the search.

A token is the best path to one graph state with one language-model history. A state's tokens lie
together, because they share their acoustic future: an arc is tested once for all of them, and
since only the language model can reorder them, a narrower beam is enough among them.
Costs are kept relative to the best token, so float32 serves for any length of audio.
"""

import mmap
from typing import Any, NamedTuple

import numpy as np

from asrhmm.compiled import Cost, Index, inlined, kernel, routine
from asrhmm.decoder.rescoring import (
    Rescorer,
    StepCache,
    Trie,
    has_strayed,
    next_history,
    ranked_steps,
)
from asrhmm.decoder.traceback import NONE
from asrhmm.graph.arrays import Graph

TOKEN = np.dtype(
    [
        ("history", "i4"),
        ("cost", "f4"),
        ("link", "i4"),  # its last label, in the traceback
        ("onset", "i4"),  # the frame at which its next label began to sound, or NONE
    ],
    align=True,
)
ACTIVE = np.dtype([("state", "u4"), ("held", "u4"), ("best", "f4"), ("queued", "u4")], align=True)
PROGRESS = np.dtype(
    [
        ("frame", "i8"),
        ("side", "i8"),  # which half of `active` and `tokens` holds the present frame
        ("states", "i8"),  # how many are active
        ("links", "i8"),  # how much of the traceback is used
        ("best_slot", "i8"),
        ("best_token", "i8"),
        ("quota", "i8"),  # of tokens for the next frame
        ("cost", "f8"),  # taken off every token so far
    ],
    align=True,
)
_BINS = 128
# In a pause most tokens are false starts of the next syllable, and far fewer will do.
_SILENT_FRAMES, _SILENT_DIVISOR = 20, 6
_ROUNDING = 0.01  # nats by which determinising may have changed a path's cost
_SLACK = 0.5  # nats added to the last frame's width, so that this frame's histogram prunes


class Pruning(NamedTuple):
    """Wider is slower and makes fewer search errors. Beams are in nats."""

    beam: float
    max_tokens: int
    history_beam: float  # among the tokens of one state
    max_histories: int
    label_margin: float = 0.0  # tokens this near to the beam's edge cross no label arcs

    def with_beam(self, beam: float) -> "Pruning":
        """The other limits in proportion, so that none of them undoes the change."""
        ratio = beam / self.beam
        return self._replace(
            beam=beam,
            max_tokens=round(self.max_tokens * min(ratio**5, 20)) + 20,
            history_beam=self.history_beam * ratio,
            max_histories=round(self.max_histories * min(ratio**2, 4)) + 1,
        )


class Workspace(NamedTuple):
    progress: np.ndarray  # (1,)
    active: np.ndarray  # (2, graph states)
    tokens: np.ndarray  # (2, graph states, max_histories); only the pages in use take memory
    slots: np.ndarray  # each graph state's place in the frame being built, or NONE
    queue: np.ndarray
    histogram: np.ndarray


def workspace(graph: Graph, pruning: Pruning) -> Workspace:
    states = len(graph.final_costs)
    # Few of these pages are ever touched. numpy would ask for huge ones, and so hold them all.
    pages = mmap.mmap(
        -1, 2 * states * pruning.max_histories * TOKEN.itemsize, access=mmap.ACCESS_COPY
    )
    return Workspace(
        np.zeros(1, PROGRESS),
        np.empty((2, states), ACTIVE),
        np.frombuffer(pages, TOKEN).reshape(2, states, -1),
        np.full(states, NONE, np.int32),
        np.empty(states, np.int32),
        np.empty(_BINS, np.int64),
    )


@kernel
def pass_tokens(
    graph: Graph,
    rescorer: Rescorer,
    cache: StepCache,
    work: Workspace,
    links: np.ndarray,
    pruning: Pruning,
    onsets: np.ndarray,
    costs: np.ndarray,
    pause: int,
    is_fresh: bool,
) -> tuple[int, bool]:
    """Consume rows of `costs` (frames, pdfs). Returns how many, and whether a pause stopped it.

    It stops after `pause` frames of silence that follow speech, or when the traceback is half full.
    `onsets` is true for the pdfs of initials.
    """
    progress = work.progress[0]
    for row in range(-1 if is_fresh else 0, len(costs)):
        limit = np.float32(pruning.beam)
        if row >= 0:  # seeds cross label arcs before the first frame
            if 2 * progress.links > len(links):
                return row, False
            limit = _consume_frame(graph, work, pruning, onsets, costs[row])
            if len(rescorer.hotwords.edges):
                _demote_strays(rescorer.hotwords, work, pruning.beam)
        _write_labels(graph, rescorer, cache, work, links, pruning, limit)
        _find_best(work)
        best = work.tokens[progress.side, progress.best_slot, progress.best_token]
        spoken_until = links[best.link].end
        silent = progress.frame - spoken_until if best.onset == NONE else 0
        progress.quota = pruning.max_tokens // (_SILENT_DIVISOR if silent > _SILENT_FRAMES else 1)
        # A syllable whose final is never heard would otherwise hold the utterance open.
        if progress.frame - max(spoken_until, best.onset) >= pause and spoken_until != NONE:
            return row + 1, True
    return len(costs), False


@routine
def _consume_frame(
    graph: Graph, work: Workspace, pruning: Pruning, onsets: np.ndarray, costs: np.ndarray
) -> Cost:
    """Cross the emitting arcs, and return the cost above which new tokens were pruned."""
    progress = work.progress[0]
    old_active, old_tokens = work.active[progress.side], work.tokens[progress.side]
    active, tokens = work.active[1 - progress.side], work.tokens[1 - progress.side]
    slots, arcs, offsets = work.slots, graph.emitting, graph.emitting_offsets
    history_beam = np.float32(pruning.history_beam)
    floor = old_active[progress.best_slot].best if progress.states else np.float32(0)
    width = _histogram_width(work, pruning.beam, progress.quota, floor)
    beam = np.float32(min(pruning.beam, width + _SLACK))

    # The best token's successors set a tight limit before any other is tried.
    limit = np.float32(np.inf)
    if progress.states:
        state = old_active[progress.best_slot].state
        for index in range(offsets[state], offsets[state + 1]):
            limit = min(limit, arcs[index].cost + costs[arcs[index].pdf] + beam)

    count = np.int64(0)
    for old_slot in range(progress.states):
        source, group = old_active[old_slot], old_tokens[old_slot]
        if source.best > floor + width:
            continue
        worst_kept = min(floor + width, source.best + history_beam)
        for index in range(offsets[source.state], offsets[source.state + 1]):
            arc = arcs[index]
            added = arc.cost + costs[arc.pdf] - floor
            best = source.best + added
            if best >= limit:
                continue
            limit = min(limit, best + beam)
            is_new = slots[arc.target] == NONE
            if is_new:
                count = _activate(active, slots, count, arc.target)
            slot = np.uint32(slots[arc.target])
            target, arrivals = active[slot], tokens[slot]
            if best > target.best + history_beam:
                continue
            target.best = min(target.best, best)
            bound = min(worst_kept, min(limit, target.best + history_beam) - added)
            onset = progress.frame if onsets[arc.pdf] else NONE
            for k in range(source.held):
                old = group[k]
                if old.cost > bound and old.cost != source.best:
                    continue
                cost = old.cost + added
                token = arrivals[_find_token(target, arrivals, old.history, cost, is_new)]
                if cost < token.cost:
                    token.history, token.cost, token.link = old.history, cost, old.link
                    token.onset = onset if old.onset == NONE else old.onset
    progress.side, progress.states = 1 - progress.side, count
    progress.frame += 1
    progress.cost += floor
    return limit


@routine
def _demote_strays(trie: Trie, work: Workspace, beam: Cost) -> None:
    """A cheap start on a hotword would push real words out of the beam, and then fail."""
    progress = work.progress[0]
    for slot in range(progress.states):
        source, group = work.active[progress.side, slot], work.tokens[progress.side, slot]
        source.best = np.inf
        for k in range(source.held):
            if has_strayed(trie, source.state, group[k].history):
                group[k].cost += beam
            source.best = min(source.best, group[k].cost)


@routine
def _write_labels(
    graph: Graph,
    rescorer: Rescorer,
    cache: StepCache,
    work: Workspace,
    links: np.ndarray,
    pruning: Pruning,
    limit: Cost,
) -> None:
    """Cross the label arcs until no token improves."""
    progress = work.progress[0]
    active, tokens = work.active[progress.side], work.tokens[progress.side]
    slots, queue, offsets = work.slots, work.queue, graph.label_offsets
    history_beam, first_link = np.float32(pruning.history_beam), progress.links
    waiting, hopeful, capped = 0, limit - pruning.label_margin, limit - np.float32(_SLACK)
    least = np.float32(np.inf)
    for slot in range(progress.states):
        state, least = active[slot].state, min(least, active[slot].best)
        if offsets[state] < offsets[state + 1] and active[slot].best < hopeful:
            active[slot].queued, queue[waiting] = True, slot
            waiting += 1

    while waiting:
        waiting -= 1
        source, group = active[queue[waiting]], tokens[queue[waiting]]
        source.queued, backs_off = False, graph.labels[offsets[source.state]] == 0
        for k in range(source.held):
            history, so_far, previous, onset = (
                group[k].history,
                group[k].cost,
                group[k].link,
                group[k].onset,
            )
            if so_far > min(limit if backs_off else hopeful, source.best + history_beam):
                continue
            start, end = ranked_steps(graph, rescorer, cache, source.state, history, history_beam)
            for index in range(start, end):
                step = cache.steps[index]
                cost = so_far + step.cost
                # If the best token could not afford any label, it might outlive all others and
                # wait here for good. So it pays at most `capped`, backing off afterwards included.
                is_best = so_far == least and index == start
                if (is_best or (so_far == capped and not step.label)) and len(rescorer.bonuses):
                    cost = min(cost, max(capped, so_far))
                if cost >= limit or progress.links == len(links):
                    break
                if slots[step.target] == NONE:
                    progress.states = _activate(active, slots, progress.states, step.target)
                slot = slots[step.target]
                target, arrivals = active[slot], tokens[slot]
                if cost > target.best + history_beam:
                    continue
                target.best = min(target.best, cost)
                following = next_history(rescorer, step, history)
                token = arrivals[_find_token(target, arrivals, following, cost, False)]

                wins, new = cost < token.cost, previous
                if step.label:
                    # Paths that meet here in this frame are kept as rivals, which makes a lattice.
                    met = token.cost < np.inf and token.history == following
                    met = met and token.link >= first_link
                    rival = token.link if met and links[token.link].cost == token.cost else NONE
                    # One path may come both by an n-gram of G and by backing off past it.
                    if rival != NONE and _is_twin(links[rival], step.label, previous, onset, cost):
                        continue
                    if wins or previous < rival:
                        new = _add_link(links, progress, step.label, previous, onset, cost, rival)
                if wins:
                    token.history, token.cost, token.link = following, cost, new
                    token.onset = NONE if step.label else onset
                    if not target.queued and offsets[step.target] < offsets[step.target + 1]:
                        target.queued, queue[waiting] = True, slot
                        waiting += 1


@inlined
def _is_twin(link: np.record, label: Index, previous: Index, onset: Index, cost: Cost) -> bool:
    is_same = link.label == label and link.previous == previous and link.start == onset
    return is_same and abs(link.cost - cost) < _ROUNDING


@inlined
def _add_link(
    links: np.ndarray,
    progress: Any,
    label: Index,
    previous: Index,
    onset: Index,
    cost: Cost,
    rival: Index,
) -> Index:
    """The cheaper of the new link and its `rival` leads their chain."""
    new = progress.links
    progress.links += 1
    link = links[new]
    link.label, link.previous, link.cost, link.rival = label, previous, cost, rival
    link.start, link.end = onset, links[previous].end if onset == NONE else progress.frame
    if rival != NONE and links[rival].cost <= cost:
        link.rival, links[rival].rival = links[rival].rival, new
    return new


@inlined
def _activate(active: np.ndarray, slots: np.ndarray, count: Index, state: Index) -> Index:
    slots[state] = count
    fresh = active[count]
    fresh.state, fresh.held, fresh.best, fresh.queued = state, 0, np.inf, False
    return count + 1


@inlined
def _find_token(
    target: np.record, tokens: np.ndarray, history: Index, cost: Cost, is_new: bool
) -> Index:
    """The token that a newcomer must beat: that of its history, a blank one, or else the worst."""
    index: Index = np.int64(target.held)
    if not is_new:
        for k in range(index):
            if tokens[k].history == history:
                return k
    if index < len(tokens):
        target.held += 1
    else:
        index = 0
        for k in range(1, len(tokens)):
            if tokens[k].cost > tokens[index].cost:
                index = k
        if tokens[index].cost <= cost:
            return index
    tokens[index].cost = np.inf
    return index


@inlined
def _histogram_width(work: Workspace, beam: Cost, max_tokens: Index, floor: Cost) -> Cost:
    """The beam, or less where it would hold more than `max_tokens`."""
    progress = work.progress[0]
    active, tokens = work.active[progress.side], work.tokens[progress.side]
    total = 0
    for slot in range(progress.states):
        total += active[slot].held
    if total <= max_tokens:
        return np.float32(beam)
    bins_a_nat = np.float32(_BINS / beam)
    for index in range(_BINS):
        work.histogram[index] = 0
    for slot in range(progress.states):
        for k in range(active[slot].held):
            work.histogram[min(int((tokens[slot, k].cost - floor) * bins_a_nat), _BINS - 1)] += 1
    index = total = 0
    while total < max_tokens:
        total += work.histogram[index]
        index += 1
    return np.float32(index / bins_a_nat)


@inlined
def _find_best(work: Workspace) -> None:
    """Close the frame: free its slots, and record its best token."""
    progress = work.progress[0]
    active = work.active[progress.side]
    best_slot, best = 0, np.inf
    for slot in range(progress.states):
        work.slots[active[slot].state] = NONE
        if active[slot].best < best:
            best_slot, best = slot, active[slot].best
    progress.best_slot, progress.best_token = best_slot, 0
    for k in range(active[best_slot].held if progress.states else 0):
        if work.tokens[progress.side, best_slot, k].cost == best:
            progress.best_token = k
