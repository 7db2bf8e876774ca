"""Silero VAD's and Resemblyzer's weights as ONNX graphs for `speakers.networks`."""

from collections.abc import Mapping

import numpy as np
from onnx import TensorProto

from asrhmm.acoustic.onnx_builder import Builder, quantised
from asrhmm.speakers.networks import BANDS, DETECTOR_BINS, DETECTOR_SPECTRA

Tensors = Mapping[str, np.ndarray]


def detector_graph(weights: Tensors) -> np.ndarray:
    """Silero VAD. Its convolutions have outliers that eight bits would lose, so it gets sixteen.

    magnitudes (frames, DETECTOR_BINS, DETECTOR_SPECTRA) -> speech (frames, 1, 1, 1)
    """
    graph, x = Builder(), "magnitudes"
    for layer, stride in enumerate((1, 2, 2, 1), 1):
        kernel, bias = _half(graph, weights[f"conv{layer}.weight"]), weights[f"conv{layer}.bias"]
        x = graph.op("Relu", graph.op("Conv", x, kernel, bias, strides=[stride], pads=[1, 1]))
    inward, recurrent, bias = _lstm(weights, "lstm_cell.{}")
    x = graph.op("Transpose", x, perm=[0, 2, 1])
    matrices = _half(graph, inward[None]), _half(graph, recurrent[None])
    x = graph.op("Relu", graph.op("LSTM", x, *matrices, bias, hidden_size=recurrent.shape[1]))
    x = graph.affine(x, weights["final_conv.weight"], weights["final_conv.bias"], exact=True)
    graph.op("Sigmoid", x, name="speech")
    inputs = {"magnitudes": (None, DETECTOR_BINS, DETECTOR_SPECTRA)}
    return graph.arrays(inputs, {"speech": (None, 1, 1, 1)})["onnx"]


def encoder_graph(weights: Tensors) -> np.ndarray:
    """Resemblyzer's three LSTMs and its linear layer.

    power (frames, windows, BANDS), last (windows, 2): each window's last frame and its number
    -> embeddings (windows, width)
    """
    graph = Builder()
    inward, recurrent, bias = _lstm(weights, "lstm.{}_l0")
    width = recurrent.shape[1]
    # The spectrum is not logarithmic, so the layer that reads it cannot quantise its input.
    levels, scales = quantised(recurrent.T, 127)
    restored = graph.op("DequantizeLinear", levels.T[None], scales, axis=1)
    x = graph.op("LSTM", "power", _half(graph, inward[None]), restored, bias, hidden_size=width)
    for layer in (1, 2):
        *matrices, bias = _lstm(weights, f"lstm.{{}}_l{layer}")
        (inward, inward_scales), (recurrent, scales) = (quantised(each.T) for each in matrices)
        zeros = np.zeros((1, 4 * width), np.int8)
        x = graph.op(
            "DynamicQuantizeLSTM",
            *(graph.op("Squeeze", x, [1]), inward[None], recurrent[None], bias, "", "", "", ""),
            *(inward_scales[None], zeros, scales[None], zeros),
            hidden_size=width,
        )
    x = graph.op("GatherND", graph.op("Squeeze", x, [1]), "last")
    x = graph.affine(x, weights["linear.weight"], weights["linear.bias"])
    graph.op("Relu", x, name="embeddings")
    inputs = {"power": (None, None, BANDS), "last": (None, 2)}
    return graph.arrays(inputs, {"embeddings": (None, width)}, integers=["last"])["onnx"]


def _lstm(weights: Tensors, pattern: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A layer's two matrices and its biases, with the gates in ONNX's order, not PyTorch's."""

    def reordered(name: str) -> np.ndarray:
        input_gate, forget_gate, cell, output_gate = np.split(weights[pattern.format(name)], 4)
        return np.concatenate([input_gate, output_gate, forget_gate, cell])

    biases = np.concatenate([reordered("bias_ih"), reordered("bias_hh")])
    return reordered("weight_ih"), reordered("weight_hh"), biases[None]


def _half(graph: Builder, array: np.ndarray) -> str:
    return graph.op("Cast", array.astype(np.float16), to=TensorProto.FLOAT)
