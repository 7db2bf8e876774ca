"""Offline, streaming Mandarin speech recognition and Chinese text segmentation.

Names load on first use, so that segmenting text never pays for the audio libraries.
"""

from importlib import import_module
from typing import Any

from asrhmm import runtime

runtime.provide_numba_cache()
runtime.stay_offline()

_HOMES = {
    "AsrhmmError": "asrhmm.errors",
    "Alignment": "asrhmm.alignment.results",
    "Recognizer": "asrhmm.recognize.recognizer",
    "Result": "asrhmm.recognize.results",
    "Spotter": "asrhmm.recognize.spotting",
    "draw_wfst": "asrhmm.recognize.drawing",
    "Transcript": "asrhmm.recognize.results",
    "Word": "asrhmm.recognize.results",
    "adapt": "asrhmm.alignment.speaker",
    "align": "asrhmm.alignment.aligner",
    "Turn": "asrhmm.speakers.turns",
    "diarize": "asrhmm.speakers.diarizer",
    "TextAnalyzer": "asrhmm.text.analyzer",
    "Entity": "asrhmm.text.tag.tagger",
    "Token": "asrhmm.text.segment.tokenizer",
    "segment": "asrhmm.text.default",
    "tokenize": "asrhmm.text.default",
    "segmentations": "asrhmm.text.default",
    "posteriors": "asrhmm.text.default",
    "tag": "asrhmm.text.default",
    "entities": "asrhmm.text.default",
    "pinyin": "asrhmm.text.default",
    "from_pinyin": "asrhmm.text.default",
    "traditional": "asrhmm.text.default",
    "log_likelihood": "asrhmm.text.default",
    "perplexity": "asrhmm.text.default",
    "add_word": "asrhmm.text.default",
    "remove_word": "asrhmm.text.default",
    "load_words": "asrhmm.text.default",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in ("hmm", "jieba"):
        return import_module(f"asrhmm.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'asrhmm' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(_HOMES[name]), name)
    return value
