"""Viterbi and forward-backward over a first-order chain of N states and T >= 1 steps.

All arguments are natural logs, with -inf for the impossible: `start` (N,), `transitions`
(N, N) from row to column, and `emissions` (T, N). They need not be normalised, so the same code
serves HMMs and conditional random fields.
"""

import numpy as np

from asrhmm.compiled import compiled
from asrhmm.hmm.sparse import SparseHmm, best_path

# Sums are taken on probabilities scaled by their largest. Below this they may have lost terms
# to underflow, and are taken again on logs.
_UNDERFLOW = 1e-150


@compiled
def viterbi(
    start: np.ndarray, transitions: np.ndarray, emissions: np.ndarray
) -> tuple[float, np.ndarray]:
    """The best path's log score and its states, by `sparse.best_path` over every transition."""
    states = np.arange(len(start))
    offsets = np.arange(len(start) + 1) * len(start)
    targets = (np.arange(transitions.size) % len(start)).astype(np.uint32)
    ends, weights = np.zeros(len(start)), transitions.flatten()
    return best_path(SparseHmm(states, start.copy(), ends, offsets, targets, weights), emissions)


def with_end_state(
    start: np.ndarray, transitions: np.ndarray, emissions: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The same chain with one more step, in one more state, as `lattice.from_trellis` needs."""
    start, transitions, emissions = (
        np.pad(scores, (0, 1), constant_values=-np.inf)
        for scores in (start, transitions, emissions)
    )
    transitions[:, -1] = emissions[-1, -1] = 0
    return start, transitions, emissions


@compiled
def forward(
    start: np.ndarray, transitions: np.ndarray, emissions: np.ndarray
) -> tuple[float, np.ndarray]:
    """The log of all paths' summed score, and the (T, N) log scores of arriving in each state.

    A row of arrivals leaves out its own step's emission, and is shifted to stay near zero.
    """
    steps, states = emissions.shape
    weights = np.exp(transitions)
    arrivals, leaving = np.zeros((steps, states)), np.empty(states)
    for state in range(states):
        arrivals[0, state] = start[state]
    total = 0.0
    for step in range(steps):
        peak = -np.inf
        for state in range(states):
            leaving[state] = arrivals[step, state] + emissions[step, state]
            peak = max(peak, leaving[state])
        if peak == -np.inf:
            return peak, arrivals
        total += peak
        if step == steps - 1:
            break
        sums = arrivals[step + 1]
        for previous in range(states):
            mass = np.exp(leaving[previous] - peak)
            for state in range(states):
                sums[state] += mass * weights[previous, state]
        for state in range(states):
            if sums[state] > _UNDERFLOW:
                sums[state] = np.log(sums[state])
                continue
            sums[state] = -np.inf
            for previous in range(states):
                score = leaving[previous] - peak + transitions[previous, state]
                sums[state] = np.logaddexp(sums[state], score)
    return total + np.log(np.exp(leaving - peak).sum()), arrivals


@compiled
def forward_backward(
    start: np.ndarray, transitions: np.ndarray, emissions: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """The log total, each step's state posteriors (T, N) and the expected transitions (N, N).

    If no path is possible the total is -inf and the rest is zero.
    """
    steps, states = emissions.shape
    posteriors, moves = np.zeros((steps, states)), np.zeros((states, states))
    total, arrivals = forward(start, transitions, emissions)
    if total == -np.inf:
        return total, posteriors, moves
    # Given the next state, the present one depends on the past alone, so the posteriors can be
    # handed backwards through the forward pass's scores.
    weights, leaving, ratios = np.exp(transitions), np.empty(states), np.empty(states)
    for step in range(steps - 1, -1, -1):
        peak = -np.inf
        for state in range(states):
            leaving[state] = arrivals[step, state] + emissions[step, state]
            peak = max(peak, leaving[state])
        if step == steps - 1:
            posteriors[step] = np.exp(leaving - peak) / np.exp(leaving - peak).sum()
            continue
        for state in range(states):
            share, arrival = posteriors[step + 1, state], arrivals[step + 1, state]
            ratios[state] = share * np.exp(-arrival) if arrival > np.log(_UNDERFLOW) else 0.0
            if share > 0 and arrival <= np.log(_UNDERFLOW):
                for previous in range(states):
                    score = leaving[previous] - peak + transitions[previous, state]
                    moves[previous, state] += share * np.exp(score - arrival)
                    posteriors[step, previous] += share * np.exp(score - arrival)
        for previous in range(states):
            mass, handed = np.exp(leaving[previous] - peak), 0.0
            for state in range(states):
                move = mass * weights[previous, state] * ratios[state]
                moves[previous, state] += move
                handed += move
            posteriors[step, previous] += handed
    return total, posteriors, moves
