"""Hidden Markov model maths, free of speech and text.

`HMM` is the textbook model. `lattice` has the one lattice type, with best path, n-best and
posteriors, for any model. `trellis` (dense) and `sparse` are for first-order models with the same
transitions at every step, where writing out a lattice's arcs would cost too much: docs/inside.md
says how much.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from asrhmm.hmm.discrete import HMM, Counts

__all__ = ["HMM", "Counts"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("asrhmm.hmm.discrete"), name)
