"""Viterbi and forward-backward for HMMs with thousands of states but few transitions from each."""

from typing import NamedTuple

import numpy as np

from asrhmm.compiled import vectorised


class SparseHmm(NamedTuple):
    """Weights are natural logarithms. Several states may emit by the same column of the scores."""

    columns: np.ndarray  # each state's
    starts: np.ndarray  # the weight of starting in each state
    ends: np.ndarray  # and of ending in it
    offsets: np.ndarray  # state s owns the transitions offsets[s]:offsets[s + 1]
    targets: np.ndarray
    weights: np.ndarray


def sparse_hmm(
    columns: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
) -> SparseHmm:
    """The HMM with a transition for each of `sources`, `targets` and `weights`, in any order."""
    order = np.argsort(sources, kind="stable")
    offsets = np.searchsorted(sources[order], np.arange(len(columns) + 1))
    return SparseHmm(
        columns.astype(np.int64),
        starts.astype(np.float64),
        ends.astype(np.float64),
        offsets,
        targets[order].astype(np.uint32),
        weights[order].astype(np.float64),
    )


@vectorised
def best_path(hmm: SparseHmm, scores: np.ndarray) -> tuple[float, np.ndarray]:
    """The best path's log weight and states, given log scores (steps, columns); -inf if none."""
    steps, states = len(scores), len(hmm.columns)
    came_from = np.zeros((steps, states), np.int32)
    arriving, best = hmm.starts.copy(), np.empty(states)
    for t in range(steps):
        for state in range(states):
            best[state] = arriving[state] + scores[t, hmm.columns[state]]
            arriving[state] = -np.inf
        for state in range(states):
            for arc in range(hmm.offsets[state], hmm.offsets[state + 1]):
                weight, target = best[state] + hmm.weights[arc], hmm.targets[arc]
                if weight > arriving[target]:
                    arriving[target], came_from[t, target] = weight, state
    path = np.empty(steps, np.int64)
    if steps == 0:
        return -np.inf, path
    path[-1] = np.argmax(best + hmm.ends)
    for t in range(steps - 2, -1, -1):
        path[t] = came_from[t, path[t + 1]]
    return best[path[-1]] + hmm.ends[path[-1]], path


def occupancies(
    hmm: SparseHmm, scores: np.ndarray, *, floor: float = 0.0
) -> tuple[float, np.ndarray]:
    """The log likelihood and each column's posterior (steps, columns); -inf and zeros if no path.

    States with less than `floor` of a step's forward probability are pruned.
    """
    peaks = scores.max(axis=1, keepdims=True)
    likelihoods = np.exp(np.maximum(scores - peaks, -80))  # float32 would underflow
    linear = hmm._replace(
        starts=np.exp(hmm.starts), ends=np.exp(hmm.ends), weights=np.exp(hmm.weights)
    )
    log_likelihood, posteriors = _forward_backward(linear, likelihoods, floor)
    return log_likelihood + float(peaks.sum()), posteriors


@vectorised
def _forward_backward(
    hmm: SparseHmm, likelihoods: np.ndarray, floor: float
) -> tuple[float, np.ndarray]:
    steps, states = len(likelihoods), len(hmm.columns)
    posteriors = np.zeros(likelihoods.shape, np.float32)
    forward, totals = np.empty((steps, states)), np.empty(steps)
    arriving = hmm.starts.copy()
    for t in range(steps):
        total = 1e-300
        for state in range(states):
            forward[t, state] = arriving[state] * likelihoods[t, hmm.columns[state]]
            total += forward[t, state]
            arriving[state] = 0
        totals[t] = total
        for state in range(states):
            share = forward[t, state] / total
            forward[t, state] = share if share > floor else 0
            if share > floor:
                for arc in range(hmm.offsets[state], hmm.offsets[state + 1]):
                    arriving[hmm.targets[arc]] += share * hmm.weights[arc]
    ending = (forward[-1] * hmm.ends).sum()
    if ending < 1e-250:
        return -np.inf, posteriors

    onward, later = np.zeros(states), np.zeros(states)
    for t in range(steps - 1, -1, -1):
        for state in range(states):
            onward[state] = 0
            if forward[t, state] > 0:
                backward = hmm.ends[state] / ending if t == steps - 1 else 0.0
                for arc in range(hmm.offsets[state], hmm.offsets[state + 1]):
                    backward += hmm.weights[arc] * later[hmm.targets[arc]]
                posteriors[t, hmm.columns[state]] += forward[t, state] * backward
                onward[state] = backward * likelihoods[t, hmm.columns[state]] / totals[t]
        onward, later = later, onward
    return np.log(totals).sum() + np.log(ending), posteriors
