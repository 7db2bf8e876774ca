"""Train a linear-chain conditional random field with binary features, by AdaGrad."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from asrhmm.compiled import compiled, vectorised
from asrhmm.hmm.trellis import forward_backward

_NEGLIGIBLE = 1e-4  # a step whose label is this close to certain updates nothing


class Sequences(NamedTuple):
    """Labelled sequences, end to end."""

    bounds: np.ndarray  # int64: sequence s is the steps bounds[s]:bounds[s + 1]
    labels: np.ndarray  # int64 (steps,)
    first: np.ndarray  # int64: step t has features[first[t]:first[t + 1]]
    features: np.ndarray  # int32


@dataclass(frozen=True)
class Schedule:
    epochs: int = 10
    rate: float = 0.3
    dropout: float = 0.2  # of features, so that rarer evidence learns to stand in for commoner
    l1: float = 0.0  # larger gives a smaller model
    l2: float = 0.1


def train_crf(
    examples: Sequences, feature_count: int, follows: np.ndarray, schedule: Schedule
) -> tuple[np.ndarray, np.ndarray]:
    """Weights (features, labels) and transitions, which are -inf where `follows` is false."""
    weights = np.zeros((feature_count, len(follows)), np.float32)
    transitions = np.where(follows, 0.0, -np.inf)
    energies, transition_energies = np.ones(feature_count, np.float32), np.ones(follows.shape)
    random = np.random.default_rng(0)
    for epoch in range(schedule.epochs):
        rate = schedule.rate * min(1, 2 * (1 - epoch / schedule.epochs))
        order = random.permutation(len(examples.bounds) - 1)
        kept = random.random(len(examples.features), np.float32) >= schedule.dropout
        _epoch(examples, order, kept, weights, energies, transitions, transition_energies, rate)
        _regularise(weights, rate / np.sqrt(energies), schedule.l1, schedule.l2)
    weights *= 1 - schedule.dropout
    return weights, transitions


@vectorised
def _epoch(
    examples: Sequences,
    order: np.ndarray,
    kept: np.ndarray,
    weights: np.ndarray,
    energies: np.ndarray,
    transitions: np.ndarray,
    transition_energies: np.ndarray,
    rate: float,
) -> None:
    bounds, labels, first, features = examples
    label_count = len(transitions)
    for sequence in order:
        low, high = bounds[sequence], bounds[sequence + 1]
        emissions = np.zeros((high - low, label_count))
        for step in range(low, high):
            for index in range(first[step], first[step + 1]):
                if kept[index]:
                    for label in range(label_count):
                        emissions[step - low, label] += weights[features[index], label]
        _, excess, moves = forward_backward(np.zeros(label_count), transitions, emissions)
        for step in range(low, high):
            if step > low:
                moves[labels[step - 1], labels[step]] -= 1
            gradient = excess[step - low]
            gradient[labels[step]] -= 1
            if -gradient[labels[step]] < _NEGLIGIBLE:
                continue
            energy = 0.0
            for label in range(label_count):
                energy += gradient[label] ** 2
            for index in range(first[step], first[step + 1]):
                if kept[index]:
                    feature = features[index]
                    energies[feature] += energy
                    size = rate / np.sqrt(energies[feature])
                    for label in range(label_count):
                        weights[feature, label] -= size * gradient[label]
        transition_energies += moves**2
        transitions -= rate * moves / np.sqrt(transition_energies)


@compiled
def _regularise(weights: np.ndarray, sizes: np.ndarray, l1: float, l2: float) -> None:
    for feature, size in enumerate(sizes):
        for label in range(weights.shape[1]):
            weight = weights[feature, label]
            weights[feature, label] = (
                np.sign(weight) * max(abs(weight) - size * l1, 0) / (1 + size * l2)
            )
