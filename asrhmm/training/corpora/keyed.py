"""Files whose lines hold a key, white space and a value, as Kaldi and AISHELL write them."""

from pathlib import Path

from asrhmm.textfiles import read_lines


def read_keyed(path: Path, *, optional: bool = False) -> dict[str, str]:
    if optional and not path.exists():
        return {}
    rows = (line.split(maxsplit=1) for line in read_lines(path))
    return {row[0]: "".join(row[1:]).strip() for row in rows if row}
