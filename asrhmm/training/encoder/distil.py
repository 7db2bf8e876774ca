"""Teaching a paired network to imitate the unpaired one that it was made from.

Transcripts alone would need many more hours: the teacher gives a whole vector for every frame.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from asrhmm.training.encoder.network import UNPAIRED_LAYERS, Network, pair_means

_TEMPERATURE = 2.0  # brings out the runners-up, which the language model may prefer
_STATE_WEIGHT = 20.0  # of a state's squared error, against nats a phone


class Teacher:
    def __init__(self, network: Network) -> None:
        self._network = network.eval()

    def loss(
        self,
        mel: Tensor,
        chunk: int,
        offset: int,
        states: list[Tensor],
        posteriors: Tensor,
        phones: int,
    ) -> Tensor:
        """How far a pupil's `states` and `posteriors` are from ours, summed over `phones`."""
        with torch.no_grad():
            *layers, encoded = self._network.states(mel, chunk, offset)
            wanted = self._network.posteriors(encoded)
        error = F.mse_loss(states[-1].float(), encoded.float()) / encoded.float().var()
        for index in range(UNPAIRED_LAYERS + 1, len(layers), 2):
            error += F.mse_loss(_normalised(states[index]), _normalised(pair_means(layers[index])))
        soft, wanted = ((scores / _TEMPERATURE).log_softmax(-1) for scores in (posteriors, wanted))
        divergence = F.kl_div(soft, wanted, reduction="sum", log_target=True) * _TEMPERATURE**2
        return divergence + _STATE_WEIGHT * phones * error


def _normalised(x: Tensor) -> Tensor:
    return F.layer_norm(x.float(), x.shape[-1:])
