"""Offline, streaming Mandarin speech recognition and Chinese text segmentation.

Names load on first use, so that segmenting text never pays for the audio libraries.
"""

from importlib import import_module
from typing import Any

from asrhmm import runtime

runtime.provide_numba_cache()

_HOMES = {
    "AsrhmmError": "asrhmm.errors",
    "Recognizer": "asrhmm.decoder.recognizer",
    "Result": "asrhmm.decoder.results",
    "Transcript": "asrhmm.decoder.results",
    "Word": "asrhmm.decoder.results",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'asrhmm' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(_HOMES[name]), name)
    return value
