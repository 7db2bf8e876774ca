"""THCHS-30 (OpenSLR 18).

data/A11_0.wav        every clip
data/A11_0.wav.trn    three lines: words, pinyin, phones
SPLIT/A11_0.wav       a link to each of the split's clips, which only Unix unpacks as a link
"""

from collections.abc import Iterator
from pathlib import Path

from asrhmm.errors import InputError
from asrhmm.textfiles import read_text
from asrhmm.training.corpora.corpus import Entry, Skipped, Utterance

_MARK = " l ="  # among the words of some transcripts; it is not spoken


def matches(root: Path) -> bool:
    return any(root.glob("data/*.wav.trn"))


def read(root: Path, split: str) -> Iterator[Entry]:
    links = sorted(root.glob(f"{split}/[!.]*.wav"))
    if not links and (root / split).is_dir():
        raise InputError(f"{root / split}: empty; unpack with a tool that keeps symbolic links")
    for link in links:
        clip = root / "data" / link.name
        try:
            words = read_text(f"{clip}.trn").partition("\n")[0].replace(_MARK, "")
        except InputError:
            yield Skipped(str(clip), "no readable transcript")
        else:
            yield Utterance(clip, words, speaker=link.name.partition("_")[0])
