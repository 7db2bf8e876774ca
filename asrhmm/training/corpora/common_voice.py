"""Common Voice, one language's folder.

SPLIT.tsv    client_id, path, sentence, ..., gender, ...; never quoted
clips/       the files that `path` names; the first releases left out their ".mp3"
"""

from collections.abc import Iterator
from pathlib import Path

from asrhmm.training.corpora import table
from asrhmm.training.corpora.corpus import Entry


def matches(root: Path) -> bool:
    return (root / "clips").is_dir() and any(root.glob("*.tsv"))


def read(root: Path, split: str) -> Iterator[Entry]:
    return table.read(root / f"{split}.tsv")
