"""Speech corpora, as their makers publish them, read into one list of utterances.

Reading checks all that it can without decoding audio. `Utterance.read` and
`transcripts.syllables` may still raise an InputError, for the trainer to list and skip.
"""

import math
import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from asrhmm.errors import InputError
from asrhmm.training.corpora import aishell1, aishell3, common_voice, kaldi, table, thchs30
from asrhmm.training.corpora.corpus import Corpus, Entry, Skipped, Utterance

__all__ = ["Corpus", "Skipped", "Utterance", "read_corpus"]

_READERS = {
    "AISHELL-1": aishell1,
    "AISHELL-3": aishell3,
    "THCHS-30": thchs30,
    "Common Voice": common_voice,
    "Kaldi": kaldi,
}
_WORD_SPACES = re.compile(r"(?<![ -~])\s+|\s+(?![ -~])")


def read_corpus(path: str | os.PathLike[str], split: str = "train") -> Corpus:
    """List a speech corpus's utterances. It raises InputError if none is usable.

    Args:
        path: A TSV or CSV table, a corpus's folder, or a folder up to two levels above that.
        split: Which part, of a corpus that comes divided.

    >>> from asrhmm.training.corpora import read_corpus
    >>> corpus = read_corpus("audio_samples/transcripts.tsv")
    >>> corpus.layout, corpus.skipped
    ('table', [])
    """
    path = Path(path).absolute()
    layout, entries = _open(path, split) if path.is_dir() else ("table", table.read(path))
    corpus = Corpus(layout, [], [])
    for entry in map(_check, entries):
        if isinstance(entry, Utterance):
            corpus.utterances.append(entry)
        else:
            corpus.skipped.append(entry)
    if corpus.skipped and not corpus.utterances:
        raise InputError(f"{path}: no usable utterance; the first: {corpus.skipped[0]}")
    if not corpus.utterances:
        missing = "rows" if layout == "table" else f"{split} utterances in this {layout} corpus"
        raise InputError(f"{path}: no {missing}")
    return corpus


def _open(folder: Path, split: str) -> tuple[str, Iterable[Entry]]:
    for roots in ([folder], folder.glob("*/"), folder.glob("*/*/")):
        found = [(r, name) for r in sorted(roots) for name in _READERS if _READERS[name].matches(r)]
        found = [(root, name) for root, name in found if root.name == split] or found
        if len(found) > 1:
            names = ", ".join(str(root.relative_to(folder)) for root, _ in found[:4])
            raise InputError(f"{folder}: holds several corpora ({names}); name one of them")
        for root, name in found:
            return name, _READERS[name].read(root, split)
    raise InputError(f"{folder}: not a corpus ({', '.join(_READERS)}), nor a TSV or CSV file")


def _check(entry: Entry) -> Entry:
    if isinstance(entry, Skipped):
        return entry
    if not any(map(str.isalnum, entry.text)):
        return Skipped(str(entry.path), "no transcript")
    if not entry.path.is_file():
        return Skipped(str(entry.path), "no such file")
    end = entry.start + 1 if entry.end is None else entry.end
    if not 0 <= entry.start < end < math.inf:
        return Skipped(str(entry.path), f"no time between {entry.start} and {entry.end} s")
    return replace(entry, text=_WORD_SPACES.sub("", entry.text.strip()))
