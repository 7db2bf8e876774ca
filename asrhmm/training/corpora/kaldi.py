"""A Kaldi data directory, which is a single split.

text          utterance  words
wav.scp       recording  path
segments      utterance  recording  start  end  [channel]   without it, utterances are recordings
utt2spk       utterance  speaker                            optional
spk2gender    speaker    m or f                             optional
"""

import re
from collections.abc import Iterator
from pathlib import Path

from asrhmm.training.corpora.corpus import Entry, Skipped, Utterance, voice_of
from asrhmm.training.corpora.keyed import read_keyed

_NOT_SPEECH = re.compile(r"<[^<>]*>|\[[^\[\]]*\]|!SIL")


def matches(root: Path) -> bool:
    return (root / "wav.scp").is_file()


def read(root: Path, split: str) -> Iterator[Entry]:
    recordings = read_keyed(root / "wav.scp")
    segments, speakers, sexes = (
        read_keyed(root / name, optional=True) for name in ("segments", "utt2spk", "spk2gender")
    )
    for name, text in read_keyed(root / "text").items():
        where = f"{root}: {name}"
        try:
            recording, *fields = segments[name].split() if segments else (name, "0", "-1")
            start, end = map(float, fields[:2])
            channel = int(fields[2]) if fields[2:] else None
        except (KeyError, ValueError):
            yield Skipped(where, "no recording, start and end in segments")
            continue
        if recording not in recordings:
            yield Skipped(where, "not in wav.scp")
        elif recordings[recording].endswith("|"):
            yield Skipped(where, "commands in wav.scp are never run; give the audio file's path")
        else:
            path, speaker = _locate(recordings[recording], root), speakers.get(name, "")
            text, voice = _NOT_SPEECH.sub("", text), voice_of(sexes.get(speaker, ""))
            yield Utterance(path, text, speaker, voice, start, None if end == -1 else end, channel)


def _locate(name: str, root: Path) -> Path:
    """Relative paths start where the recipe ran, which is usually above the data directory."""
    places = (folder / name for folder in (root, *root.parents, Path.cwd()))
    return next((place for place in places if place.is_file()), root / name)
