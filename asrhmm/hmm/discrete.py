"""The textbook hidden Markov model: N states that emit symbols numbered from 0 to V - 1."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from asrhmm.errors import InputError
from asrhmm.hmm import trellis


@dataclass(frozen=True)
class Counts:
    """Expected uses of each parameter, and the data's log likelihood. Counts of parts add up.

    Args:
        start: (N,) how often each state comes first.
        transitions: (N, N) how often the row's state is followed by the column's.
        emissions: (N, V) how often each state emits each symbol.
        log_likelihood: ln P of the sequences that were counted.

    >>> coin = HMM([1], [[1]], [[0.5, 0.5]])
    >>> (coin.expected_counts([[0, 0]]) + coin.expected_counts([[1]])).emissions.tolist()
    [[2.0, 1.0]]
    """

    start: np.ndarray
    transitions: np.ndarray
    emissions: np.ndarray
    log_likelihood: float = 0.0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*(mine + vars(other)[name] for name, mine in vars(self).items()))


class HMM:
    """A hidden Markov model with N states that emit the symbols 0 to V - 1.

    Args:
        start: (N,) the probability of starting in each state.
        transitions: (N, N) the probability of going from the row's state to the column's.
        emissions: (N, V) each state's probability of emitting each symbol.

    Raises:
        InputError: The shapes disagree, or a row does not sum to one.

    >>> model = HMM([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.5, 0.4, 0.1], [0.1, 0.3, 0.6]])
    >>> model.viterbi([0, 1, 2])[1].tolist(), round(model.log_likelihood([0, 1, 2]), 2)
    ([0, 0, 1], -3.32)
    """

    def __init__(self, start: ArrayLike, transitions: ArrayLike, emissions: ArrayLike) -> None:
        self.start = _distributions("start", start, 1)
        self.transitions = _distributions("transitions", transitions, 2)
        self.emissions = _distributions("emissions", emissions, 2)
        states = len(self.start)
        if self.transitions.shape != (states, states) or len(self.emissions) != states:
            shapes = f"{self.transitions.shape} and emissions {self.emissions.shape}"
            raise InputError(f"{states} states do not fit transitions {shapes}")

    @cached_property
    def _logs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        with np.errstate(divide="ignore"):
            return np.log(self.start), np.log(self.transitions), np.log(self.emissions.T.copy())

    def trellis(self, sequence: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The arguments with which the functions of `asrhmm.hmm.trellis` work on `sequence`."""
        start, transitions, emissions = self._logs
        symbols = np.asarray(sequence)
        if symbols.ndim != 1 or not len(symbols) or symbols.dtype.kind not in "iu":
            raise InputError("a sequence must be one or more integer symbols")
        if symbols.min() < 0 or symbols.max() >= len(emissions):
            span = f"{symbols.min()} to {symbols.max()}"
            raise InputError(f"symbols from {span} do not fit emissions of {len(emissions)}")
        return start, transitions, emissions[symbols]

    def log_likelihood(self, sequence: ArrayLike) -> float:
        """ln P(`sequence`), by the forward algorithm."""
        return trellis.forward(*self.trellis(sequence))[0]

    def posteriors(self, sequence: ArrayLike) -> np.ndarray:
        """(T, N): P(state at each step | `sequence`), by forward-backward."""
        total, posteriors, _ = trellis.forward_backward(*self.trellis(sequence))
        _require_possible(total)
        return posteriors

    def viterbi(self, sequence: ArrayLike) -> tuple[float, np.ndarray]:
        """ln P(`sequence`, path) for the likeliest path, and that path's states."""
        score, path = trellis.viterbi(*self.trellis(sequence))
        _require_possible(score)
        return score, path

    def expected_counts(self, sequences: Iterable[ArrayLike]) -> Counts:
        """Baum-Welch's expectation step: the counts in `sequences`, each a list of symbols."""
        start, moves = np.zeros_like(self.start), np.zeros_like(self.transitions)
        emitted, log_likelihood = np.zeros(self.emissions.shape[::-1]), 0.0
        for sequence in sequences:
            total, posteriors, own_moves = trellis.forward_backward(*self.trellis(sequence))
            _require_possible(total)
            log_likelihood += total
            start += posteriors[0]
            moves += own_moves
            np.add.at(emitted, np.asarray(sequence), posteriors)
        return Counts(start, moves, emitted.T, log_likelihood)

    def maximise(self, counts: Counts) -> "HMM":
        """Baum-Welch's maximisation step. A state that has no `counts` keeps its parameters."""

        def normalise(new: np.ndarray, old: np.ndarray) -> np.ndarray:
            totals = new.sum(axis=-1, keepdims=True)
            return np.divide(new, totals, out=old.copy(), where=totals > 0)

        return HMM(
            normalise(counts.start, self.start),
            normalise(counts.transitions, self.transitions),
            normalise(counts.emissions, self.emissions),
        )

    def baum_welch(
        self, sequences: Iterable[ArrayLike], *, iterations: int, prior: Counts | None = None
    ) -> Iterator[tuple[float, "HMM"]]:
        """Train on `sequences`. Each of `iterations` yields the objective before, and the model.

        `prior` holds counts from labelled data or for smoothing, which join the expected ones. The
        objective is the log likelihood of the sequences and of those counts, and never falls.
        """
        model, sequences = self, list(sequences)
        for _ in range(iterations):
            counts = model.expected_counts(sequences)
            objective = counts.log_likelihood
            if prior is not None:
                counts += prior
                known = prior.start, prior.transitions, prior.emissions.T
                for uses, logs in zip(known, model._logs, strict=True):
                    objective += float(uses[uses > 0] @ logs[uses > 0])
            model = model.maximise(counts)
            yield objective, model


def _distributions(name: str, values: ArrayLike, dimensions: int) -> np.ndarray:
    array = np.array(values, np.float64, order="C")
    if array.ndim != dimensions or (array < 0).any() or not np.allclose(array.sum(axis=-1), 1):
        shape = "a vector" if dimensions == 1 else "a matrix with rows"
        raise InputError(f"{name} must be {shape} of probabilities that sum to one")
    return array


def _require_possible(log_probability: float) -> None:
    if log_probability == -np.inf:
        raise InputError("the model cannot produce this sequence")
