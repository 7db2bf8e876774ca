"""The voice encoder that was not chosen: a head on the lower layers of `hybrid`'s Whisper."""

from collections.abc import Sequence

import numpy as np
import onnx

from asrhmm import storage
from asrhmm.acoustic.networks import open_session
from asrhmm.acoustic.whisper.encoder import Encoder
from asrhmm.acoustic.whisper.inputs import STRIDE, decibels
from asrhmm.audio.features import FrontEnd
from asrhmm.speakers.networks import unit

_LAYERS = 2
_WIDTH, _EPOCHS, _BATCH = 256, 10, 256
_MARGIN, _SCALE = 0.2, 30.0


class LayerStatistics:
    """Stands for a `VoiceEncoder`: each window's mean and deviation after each lower layer."""

    def __init__(self) -> None:
        folder = storage.BUNDLED / "hybrid/whisper"
        self._whisper = Encoder(folder)
        stored = storage.load(folder / "encoder", "whisper encoder").arrays["onnx"]
        model = onnx.load_from_string(stored.tobytes())
        nodes = model.graph.node
        names = [node.name for node in nodes]
        # A layer ends two nodes after its neurons, with a product and a sum.
        ends = [names.index(f"neurons_{layer}") + 2 for layer in range(_LAYERS)]
        del nodes[ends[-1] + 1 :], model.graph.output[:]
        used = {name for node in nodes for name in node.input}
        for constant in [each for each in model.graph.initializer if each.name not in used]:
            model.graph.initializer.remove(constant)
        model.graph.output.extend(onnx.ValueInfoProto(name=names[end]) for end in ends)
        graph = np.frombuffer(model.SerializeToString(), np.uint8)
        self._session = open_session(graph, folder / "encoder")
        self.width = 2 * _LAYERS * self._whisper.width

    def __call__(self, samples: np.ndarray, windows: Sequence[tuple[int, int]]) -> np.ndarray:
        if not windows:
            return np.zeros((0, self.width), np.float32)
        levels = decibels(FrontEnd().accept(samples))
        frames = np.concatenate(self._session.run(None, self._whisper.inputs(levels)), axis=2)[0]
        pieces = (frames[start // STRIDE : end // STRIDE] for start, end in windows)
        return np.array([np.concatenate([x.mean(axis=0), x.std(axis=0)]) for x in pieces])


class VoiceHead:
    """A linear layer over `LayerStatistics`, trained with an additive-margin softmax."""

    width = _WIDTH

    def __init__(self, statistics: LayerStatistics, voices: Sequence[np.ndarray]) -> None:
        import torch
        from torch.nn import functional

        self._statistics, rows = statistics, np.concatenate(voices)
        self._mean, self._deviation = rows.mean(axis=0), rows.std(axis=0)
        inputs = torch.from_numpy((rows - self._mean) / self._deviation)
        speakers = torch.from_numpy(np.repeat(np.arange(len(voices)), list(map(len, voices))))
        torch.manual_seed(0)
        weight = (torch.randn(statistics.width, _WIDTH) * 0.01).requires_grad_()
        centres = (torch.randn(len(voices), _WIDTH) * 0.01).requires_grad_()
        optimiser = torch.optim.Adam([weight, centres], 1e-3)
        for _ in range(_EPOCHS):
            for batch in torch.randperm(len(rows)).split(_BATCH):
                embeddings = functional.normalize(inputs[batch] @ weight)
                cosines = embeddings @ functional.normalize(centres).T
                cosines[torch.arange(len(batch)), speakers[batch]] -= _MARGIN
                optimiser.zero_grad()
                functional.cross_entropy(_SCALE * cosines, speakers[batch]).backward()
                optimiser.step()
            optimiser.param_groups[0]["lr"] *= 0.8
        self.weight = weight.detach().numpy()

    def __call__(self, samples: np.ndarray, windows: Sequence[tuple[int, int]]) -> np.ndarray:
        return self.embed(self._statistics(samples, windows))

    def embed(self, statistics: np.ndarray) -> np.ndarray:
        return unit((statistics - self._mean) / self._deviation @ self.weight)
