"""Viterbi and forward-backward over a first-order chain of N states and T >= 1 steps.

All arguments are natural logs, with -inf for the impossible: `start` (N,), `transitions`
(N, N) from row to column, and `emissions` (T, N). They need not be normalised, so the same code
serves HMMs and conditional random fields.
"""

import numpy as np

from asrhmm.compiled import compiled

# Sums are taken on probabilities scaled by their largest. Below this they may have lost terms
# to underflow, and are taken again on logs.
_UNDERFLOW = 1e-150


@compiled
def viterbi(
    start: np.ndarray, transitions: np.ndarray, emissions: np.ndarray
) -> tuple[float, np.ndarray]:
    """The best path's log score and its states."""
    steps, states = emissions.shape
    came_from = np.empty((steps, states), np.int32)
    scores = np.empty((2, states), np.float64)
    for state in range(states):
        scores[0, state] = start[state] + emissions[0, state]
    for step in range(1, steps):
        now = step & 1
        for state in range(states):
            best, origin = -np.inf, 0
            for previous in range(states):
                score = scores[1 - now, previous] + transitions[previous, state]
                if score > best:
                    best, origin = score, previous
            scores[now, state], came_from[step, state] = best + emissions[step, state], origin
    path, best, state = np.empty(steps, np.int32), -np.inf, 0
    for last in range(states):
        if scores[(steps - 1) & 1, last] > best:
            best, state = scores[(steps - 1) & 1, last], last
    for step in range(steps - 1, -1, -1):
        path[step], state = state, came_from[step, state]
    return best, path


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
