"""AISHELL-1 (OpenSLR 33).

data_aishell/transcript/aishell_transcript_v0.8.txt    BAC009S0002W0122 而 对 楼市 ...
data_aishell/wav/SPLIT/S0002/BAC009S0002W0122.wav      from the archives wav/S0002.tar.gz
resource_aishell/speaker.info                          0002 M (a separate download)
"""

from collections.abc import Iterator
from pathlib import Path

from asrhmm.errors import InputError
from asrhmm.training.corpora.corpus import Entry, Skipped, Utterance, voice_of
from asrhmm.training.corpora.keyed import read_keyed

_TRANSCRIPT = "transcript/aishell_transcript_v0.8.txt"


def matches(root: Path) -> bool:
    return (root / _TRANSCRIPT).is_file()


def read(root: Path, split: str) -> Iterator[Entry]:
    # Desktop tools unpack each archive into a folder of its own, and macOS leaves ._*.wav files.
    places = (f"wav/{nested}{split}/*/[!.]*.wav" for nested in ("", "*/"))
    clips = sorted({c.name: c for place in places for c in root.glob(place)}.values())
    if not clips and any(root.glob("wav/*.tar.gz")):
        raise InputError(f"{root / 'wav'}: no {split} clips; unpack each speaker's .tar.gz there")
    texts = read_keyed(root / _TRANSCRIPT)
    sexes = read_keyed(root.parent / "resource_aishell/speaker.info", optional=True)
    for clip in clips:
        speaker = clip.parent.name
        if clip.stem in texts:
            voice = voice_of(sexes.get(speaker.removeprefix("S"), ""))
            yield Utterance(clip, texts[clip.stem], speaker, voice)
        else:
            yield Skipped(str(clip), "no transcript")
