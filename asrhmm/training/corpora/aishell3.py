"""AISHELL-3 (OpenSLR 93), whose splits are train and test.

spk-info.txt                        SSB0005 <tab> age group <tab> female <tab> accent
SPLIT/content.txt                   SSB00050001.wav <tab> 广 guang3 州 zhou1 ...
SPLIT/wav/SSB0005/SSB00050001.wav

The makers' README spells the first spk_info.txt.
"""

from collections.abc import Iterator
from pathlib import Path

from asrhmm.training.corpora.corpus import Entry, Utterance, voice_of
from asrhmm.training.corpora.keyed import read_keyed

_SPEAKERS = "spk[-_]info.txt"


def matches(root: Path) -> bool:
    return any(root.glob(_SPEAKERS)) and any(root.glob("*/content.txt"))


def read(root: Path, split: str) -> Iterator[Entry]:
    speakers = read_keyed(min(root.glob(_SPEAKERS)))
    for name, content in read_keyed(root / split / "content.txt").items():
        speaker = name[:7]
        voice = voice_of("".join(speakers.get(speaker, "").split()[1:2]))
        text = "".join(content.split()[::2])
        yield Utterance(root / split / "wav" / speaker / name, text, speaker, voice)
