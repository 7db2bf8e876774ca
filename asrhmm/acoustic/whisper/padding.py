"""A summary of the padding that Whisper's encoder leans on.

Whisper was trained on 30 s windows: without their padding, a 2 s clip's output is unrecognisable.
Padding frames hardly depend on the speech, so their keys and values are computed once, from three
clips, and offered to every layer's attention. Each head keeps the keys that draw most attention,
and means of the rest.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from asrhmm.acoustic.networks import open_session
from asrhmm.acoustic.whisper.inputs import HEAD_SIZE, POSITIONS, STRIDE, sinusoids, spectrum
from asrhmm.acoustic.whisper.layers import Layers, Weights

_FIRST = 84  # the first position that is summarised
_EXACT, _GROUP = 24, 59  # keys kept as they are; positions to a mean
_CLEARANCE = 25  # frames after a clip's sound that are not yet like any other padding
_SINK_NORM = 3  # times the median


class Summary(NamedTuple):
    """One layer's padding. A key counts only where its position lies past the sound."""

    keys: np.ndarray  # (heads, count, HEAD_SIZE)
    values: np.ndarray
    biases: np.ndarray  # (heads, count), added to the attention's logits
    positions: np.ndarray


class Padding(NamedTuple):
    """Each layer's summary, and the encoder's output on padding, which the decoder needs."""

    layers: list[Summary]
    output: np.ndarray  # (POSITIONS, width)


def summarise(
    weights: Weights,
    clips: Sequence[np.ndarray],
    threads: int = 1,
    on_layer: Callable[[], object] = lambda: None,
) -> Padding:
    """`clips` are any three spectra in decibels, of about 1, 3 and 5 s of speech."""
    lengths = [len(clip) // STRIDE for clip in clips]
    graph = Layers(weights, limit=None)
    shapes = {"spectrum": (None, None), "positions": (None, None)}
    session = open_session(graph.arrays(shapes, {graph.embed(): (1, None, None)})["onnx"])
    positions = sinusoids(weights.width)
    feeds = ({"spectrum": spectrum(clip, POSITIONS), "positions": positions} for clip in clips)
    x = np.concatenate([session.run(None, feed)[0] for feed in feeds])

    summaries = []
    for index in range(weights.layers):
        # A few frames grow huge and draw spare attention. They count whatever the sound's length.
        norms = np.linalg.norm(x, axis=2)
        sinks = norms > _SINK_NORM * np.median(norms, axis=1, keepdims=True)
        shares = _shares(lengths, sinks)
        q, k, v, x, normalised = _run_layer(weights, index, x, threads)
        queries = np.concatenate([clip[:n:3] for clip, n in zip(q, lengths, strict=True)])
        keys, values = ((part * shares).sum(0)[_FIRST:] for part in (k, v))
        summaries.append(_summary(_by_head(queries), _by_head(keys), _by_head(values), sinks[1]))
        on_layer()
    return Padding(summaries, (normalised * shares).sum(0))


def _shares(lengths: list[int], sinks: np.ndarray) -> np.ndarray:
    """Each clip's part in each position's mean, (clips, POSITIONS, 1)."""
    shares = np.array([np.arange(POSITIONS) >= n + _CLEARANCE for n in lengths], np.float32)
    shares[0] += 1e-3
    shares[:, sinks.any(0)] = np.eye(len(lengths))[1][:, None]
    return (shares / shares.sum(0))[..., None]


def _run_layer(weights: Weights, index: int, x: np.ndarray, threads: int) -> list[np.ndarray]:
    """Queries, keys, values, the output, and that output as if this were the last layer."""
    graph, name = Layers(weights, limit=None), f"layers.{index}.self_attn"
    y = graph.norm("x", f"{name}_layer_norm")
    projections = [graph.linear(y, f"{name}.{kind}_proj") for kind in "qkv"]
    output = graph.feed_forward(graph.attend("x", name, *projections), index)
    outputs = [*projections, output, graph.norm(output, "layer_norm")]
    arrays = graph.arrays({"x": x.shape}, dict.fromkeys(outputs, x.shape))
    return open_session(arrays["onnx"], threads=threads).run(None, {"x": x})


def _by_head(x: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(x.reshape(len(x), -1, HEAD_SIZE).swapaxes(0, 1))


def _summary(
    queries: np.ndarray, keys: np.ndarray, values: np.ndarray, sinks: np.ndarray
) -> Summary:
    heads, queries = len(queries), queries * HEAD_SIZE**-0.5
    logits = queries @ keys.swapaxes(1, 2)
    totals = logsumexp(logits, axis=2, keepdims=True)
    attention = np.exp(logits - totals).mean(1) + 1e-12
    top = np.argsort(-attention, axis=1)[:, :_EXACT]
    np.put_along_axis(attention, top, 1e-20, axis=1)
    rest = attention.reshape(heads, -1, _GROUP)
    shares = (rest / rest.sum(2, keepdims=True))[..., None]

    def shortened(x: np.ndarray) -> np.ndarray:
        means = (x.reshape(heads, -1, _GROUP, HEAD_SIZE) * shares).sum(2)
        return np.concatenate([np.take_along_axis(x, top[..., None], axis=1), means], axis=1)

    keys, values = shortened(keys), shortened(values)
    # Each mean gets the bias with which it draws as much attention as its group did.
    drawn = logsumexp(queries @ keys[:, _EXACT:].swapaxes(1, 2) - totals, axis=1)
    biases = np.log(rest.sum(2) * queries.shape[1]) - drawn
    centres = np.tile(np.arange(_FIRST + _GROUP // 2, POSITIONS, _GROUP), (heads, 1))
    places = np.where(sinks[top + _FIRST], POSITIONS + 1, top + _FIRST)
    return Summary(
        keys, values, np.pad(biases, [(0, 0), (_EXACT, 0)]), np.hstack([places, centres])
    )
