"""Streaming pitch: normalised cross-correlation, smoothed by Viterbi with a short fixed lag.

There is no voiced/unvoiced decision. As in Ghahremani and others (2014), the track runs on through
unvoiced frames and the correlation says how far to trust it.
"""

import numpy as np

from asrhmm.compiled import Cost, vectorised

DECISION_LAG = 6  # frames seen after a frame before its pitch is decided
HISTORY = 288  # samples needed before each frame: the longest period, and the filter

_RATE = 8000  # periods are measured at half the sample rate
_PERIODS = np.arange(_RATE // 450, _RATE // 62)
_OCTAVES = np.log2(_PERIODS)
_JUMP_COSTS = np.minimum(6 * (_OCTAVES[:, None] - _OCTAVES) ** 2, 2.5).astype(np.float32)
# A signal also repeats at twice its period, so longer periods must correlate better to win.
_PERIOD_WEIGHTS = (1 - 0.05 * (_OCTAVES - _OCTAVES[0])).astype(np.float32)
_LOW_PASS = (np.sinc(np.arange(-12, 13) / 8) * np.hanning(27)[1:-1] / 8).astype(np.float32)  # 1 kHz


class PitchTracker:
    def __init__(self) -> None:
        self._costs = np.zeros(len(_PERIODS), np.float32)
        self._peak_energy = np.full(1, 1e-12, np.float32)
        self._recent = np.zeros((DECISION_LAG + 1, 2, len(_PERIODS)), np.float32)
        self._frames = 0

    def accept(self, windows: np.ndarray) -> np.ndarray:
        """Map windows (n, HISTORY + frame length) to (n, 2): correlation and ln(pitch in Hz).

        Each row describes the frame DECISION_LAG before the window that gave it.
        """
        track = _track(windows, self._costs, self._peak_energy, self._recent, self._frames)
        self._frames += len(windows)
        return track


@vectorised
def _track(
    windows: np.ndarray, costs: np.ndarray, peak_energy: np.ndarray, recent: np.ndarray, first: int
) -> np.ndarray:
    """`recent` is a ring of the last frames' correlations and path costs."""
    track = np.empty((len(windows), 2), np.float32)
    signal = np.empty((windows.shape[1] - len(_LOW_PASS)) // 2, np.float32)
    for row in range(len(windows)):
        now = first + row
        correlations, path_costs = recent[now % len(recent), 0], recent[now % len(recent), 1]
        _decimate(windows[row], signal)
        trust = _correlate(signal, peak_energy, correlations)
        floor = costs.min()
        for period in range(len(costs)):
            path_costs[period] = np.inf
        for source in range(len(costs)):
            cost = costs[source] - floor
            for period in range(len(costs)):
                candidate = cost + _JUMP_COSTS[source, period]
                path_costs[period] = (
                    candidate if candidate < path_costs[period] else path_costs[period]
                )
        for period in range(len(costs)):
            path_costs[period] -= trust * correlations[period] * _PERIOD_WEIGHTS[period]
            costs[period] = path_costs[period]

        best = _cheapest(costs, _JUMP_COSTS[0], np.float32(0))
        for back in range(1, DECISION_LAG + 1):
            best = _cheapest(
                recent[(now - back) % len(recent), 1], _JUMP_COSTS[best], np.float32(1)
            )
        decided = recent[(now - DECISION_LAG) % len(recent), 0]
        track[row, 0] = decided[best]
        track[row, 1] = np.log(_RATE / (_PERIODS[best] + _peak_offset(decided, best)))
    return track


@vectorised
def _decimate(window: np.ndarray, signal: np.ndarray) -> None:
    samples = window.copy()  # contiguous, so that the filter vectorises
    total = np.float32(0)
    for i in range(len(signal)):
        taps = samples[2 * i :]
        value = np.float32(0)
        for tap in range(len(_LOW_PASS)):
            value += _LOW_PASS[tap] * taps[tap]
        signal[i] = value
        total += value
    for i in range(len(signal)):
        signal[i] -= total / len(signal)


@vectorised
def _correlate(signal: np.ndarray, peak_energy: np.ndarray, correlations: np.ndarray) -> float:
    """Fill in each period's correlation, and return the frame's weight, given its energy."""
    start = _PERIODS[-1]
    frame = signal[start:]
    energy = np.float32(1e-12)
    for i in range(len(frame)):
        energy += frame[i] * frame[i]
    trough = 1.0
    for lag in range(_PERIODS[0] // 3, _PERIODS[-1] + 1):
        earlier = signal[start - lag :]
        product, earlier_energy = np.float32(0), np.float32(1e-12)
        for i in range(len(frame)):
            product += frame[i] * earlier[i]
            earlier_energy += earlier[i] * earlier[i]
        correlation = product / (np.sqrt(energy) * np.sqrt(earlier_energy))
        # Rumble correlates at every short lag; a period shows as a peak after a trough.
        trough = max(min(trough, correlation), 0.0)
        if lag >= _PERIODS[0]:
            correlations[lag - _PERIODS[0]] = correlation - trough
    peak_energy[0] = max(energy, peak_energy[0] * 0.995)
    return energy / (energy + 0.003 * peak_energy[0])


@vectorised
def _cheapest(costs: np.ndarray, extra: np.ndarray, extra_weight: Cost) -> int:
    best, best_cost = 0, np.inf
    for index in range(len(costs)):
        cost = costs[index] + extra_weight * extra[index]
        if cost < best_cost:
            best, best_cost = index, cost
    return best


@vectorised
def _peak_offset(values: np.ndarray, index: int) -> float:
    """Where the parabola through three neighbours peaks, relative to the middle one."""
    if index == 0 or index == len(values) - 1:
        return 0.0
    curvature = 2 * values[index] - values[index - 1] - values[index + 1]
    offset = 0.5 * (values[index + 1] - values[index - 1]) / max(curvature, 1e-6)
    return min(max(offset, -0.5), 0.5)
