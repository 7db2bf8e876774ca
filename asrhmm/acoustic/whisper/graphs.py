"""Whisper's encoder and decoder as ONNX graphs, each given as the arrays of a stored part."""

import numpy as np
from onnx import TensorProto

from asrhmm.acoustic.whisper.inputs import HEAD_SIZE, HIDDEN
from asrhmm.acoustic.whisper.layers import Layers, Weights
from asrhmm.acoustic.whisper.padding import Padding, Summary

# One layer in so many, from the bottom, stays float32: a deep encoder amplifies their rounding.
_FLOAT_SHARE = 16


def encoder_arrays(
    weights: Weights, padding: Padding, resting: np.ndarray | None, *, limit: int | None
) -> dict[str, np.ndarray]:
    """The encoder on just the frames that hold sound. `resting` is (layers, neurons).

    spectrum (2n, bands), positions (n, width) -> encoded (1, n, width)
    """
    graph = Layers(weights, limit=limit, external=True)
    x, frames = graph.embed(), graph.op("Shape", "positions", end=1)
    for index, summary in enumerate(padding.layers):
        graph.quantise = bool(limit) and index >= weights.layers // _FLOAT_SHARE
        x = _attend_with_padding(graph, x, f"layers.{index}.self_attn", summary, frames)
        x = graph.feed_forward(x, index, None if resting is None else resting[index])
    graph.norm(x, "layer_norm", "encoded")
    bands = weights["conv1.weight"].shape[1]
    inputs = {"spectrum": (None, bands), "positions": (None, weights.width)}
    return graph.arrays(inputs, {"encoded": (1, None, weights.width)})


def _attend_with_padding(graph: Layers, x: str, name: str, summary: Summary, frames: str) -> str:
    """Biases ride in one more dimension of the keys, where every query has a constant.

    Given as a mask they would rule out onnxruntime's fast attention, and take 200 MB.
    """
    heads = graph.weights.heads

    def widened(kind: str, constant: float) -> str:
        weight, bias = graph.weights.linear(f"{name}.{kind}_proj")
        ends = np.arange(1, heads + 1) * HEAD_SIZE
        return graph.affine(y, np.insert(weight, ends, 0, axis=0), np.insert(bias, ends, constant))

    def stored(array: np.ndarray) -> str:
        return graph.op("Cast", array.swapaxes(0, 1).astype(np.float16), to=TensorProto.FLOAT)

    def joined(own: str, padding: str) -> str:
        rows = graph.op("Reshape", padding, [1, summary.keys.shape[1], -1])
        return graph.op("Concat", own, rows, axis=1)

    y = graph.norm(x, f"{name}_layer_norm")
    is_padding = graph.op("Greater", summary.positions.T[..., None].astype(np.int64), frames)
    biases = graph.op("Where", is_padding, summary.biases.T[..., None].astype(np.float32), HIDDEN)
    keys = joined(widened("k", 0), graph.op("Concat", stored(summary.keys), biases, axis=2))
    values = joined(graph.linear(y, f"{name}.v_proj"), stored(summary.values))
    return graph.attend(x, name, widened("q", HEAD_SIZE**0.5), keys, values)


def memory_arrays(
    weights: Weights, padding: Padding, *, limit: int | None
) -> dict[str, np.ndarray]:
    """What the decoder attends to: the keys and values of the sound, then of the padding.

    encoded (1, n, width) -> memory_I (1, heads, POSITIONS, HEAD_SIZE), layer I // 2's keys (I even)
    or values (I odd)
    """
    graph, outputs = Layers(weights, limit=limit, external=True), {}
    frames = graph.op("Shape", "encoded", start=1, end=2)
    for index in range(2 * weights.layers):
        name = f"layers.{index // 2}.encoder_attn.{'kv'[index % 2]}_proj"
        weight, bias = weights.linear(name)
        rest = graph.op("Slice", (padding.output @ weight.T + bias)[None], frames, [1 << 31], [1])
        whole = graph.op("Concat", graph.linear("encoded", name), rest, axis=1)
        whole = graph.op("Reshape", whole, [1, -1, weights.heads, HEAD_SIZE])
        output = graph.op("Transpose", whole, perm=[0, 2, 1, 3], name=f"memory_{index}")
        outputs[output] = (1, weights.heads, None, HEAD_SIZE)
    return graph.arrays({"encoded": (1, None, weights.width)}, outputs)


def decoder_arrays(weights: Weights, *, limit: int | None) -> dict[str, np.ndarray]:
    """The decoder over a tree of tokens, each of which attends to its own ancestors.

    embedded (1, n, width), mask (1, 1, n, past + n), wanted (m,), past_I (1, past, width), memory_I
    -> log_probabilities (1, m, tokens) after the `wanted` tokens, new_I (1, n, width)
    """
    graph, x = Layers(weights, limit=limit, external=True), "embedded"
    rows = 1, None, weights.width
    inputs: dict = {"embedded": rows, "mask": (1, 1, None, None), "wanted": (None,)}
    outputs: dict = {"log_probabilities": (1, None, None)}
    for index in range(weights.layers):
        own, cross = f"layers.{index}.self_attn", f"layers.{index}.encoder_attn"
        y, cached = graph.norm(x, f"{own}_layer_norm"), []
        for number, kind in enumerate("kv", 2 * index):
            new = graph.op("Identity", graph.linear(y, f"{own}.{kind}_proj"), name=f"new_{number}")
            cached.append(graph.op("Concat", f"past_{number}", new, axis=1))
            inputs[f"past_{number}"] = outputs[new] = rows
            inputs[f"memory_{number}"] = 1, weights.heads, None, HEAD_SIZE
        x = graph.attend(x, own, graph.linear(y, f"{own}.q_proj"), *cached, "", "", "mask")
        queries = graph.linear(graph.norm(x, f"{cross}_layer_norm"), f"{cross}.q_proj")
        x = graph.attend(x, cross, queries, f"memory_{2 * index}", f"memory_{2 * index + 1}")
        x = graph.feed_forward(x, index)
    x = graph.norm(graph.op("Gather", x, "wanted", axis=1), "layer_norm")
    tokens = weights["embed_tokens.weight"]
    graph.op("LogSoftmax", graph.affine(x, tokens, None), name="log_probabilities")
    return graph.arrays(inputs, outputs, integers=["wanted"]) | {
        "token_embeddings": tokens.astype(np.float16),
        "position_embeddings": weights["embed_positions.weight"],
    }
