"""Finding the feed-forward neurons of Whisper's encoder that speech hardly moves."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx

from asrhmm import storage
from asrhmm.acoustic.networks import open_session
from asrhmm.acoustic.whisper.encoder import Encoder
from asrhmm.acoustic.whisper.layers import Weights


def neuron_statistics(
    converted: Path, weights: Weights, spectra: Iterable[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Each neuron's mean, and the variance that it adds to its layer's output; (layers, neurons).

    `converted` holds an unpruned encoder.
    """
    folder, encoder = converted / "encoder", Encoder(converted)
    model = onnx.load_from_string(storage.load(folder, "whisper encoder").arrays["onnx"].tobytes())
    names = [f"neurons_{index}" for index in range(weights.layers)]
    model.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, names))
    session = open_session(np.frombuffer(model.SerializeToString(), np.uint8), folder)
    frames, moments = 0, np.zeros((2, 1, 1))
    for levels in spectra:
        outputs = np.concatenate(session.run(names, encoder.inputs(levels)))
        frames += outputs.shape[1]
        moments = moments + np.array([outputs.sum(1), np.square(outputs).sum(1)])
    means, squares = moments / frames
    gains = [np.square(weights[f"layers.{i}.fc2.weight"]).sum(0) for i in range(weights.layers)]
    return means, (squares - means**2) * gains


def resting_outputs(means: np.ndarray, variances: np.ndarray, loss: float) -> np.ndarray:
    """The means of the least neurons that hold `loss` of each layer's variance; NaN elsewhere."""
    resting = means.copy()
    for layer, own in zip(resting, variances, strict=True):
        order = np.argsort(own)
        count = np.searchsorted(own[order].cumsum(), loss * own.sum())
        layer[order[count // 16 * 16 :]] = np.nan  # products like whole vectors
    return resting
