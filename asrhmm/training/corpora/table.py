"""A TSV or CSV file with a clip a row. Relative paths start at the table's folder.

A header names the columns, and may stand under a title. Without one they are path and text.
"""

import csv
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from asrhmm.audio.files import EXTENSIONS
from asrhmm.errors import InputError
from asrhmm.textfiles import read_lines
from asrhmm.training.corpora.corpus import Entry, Skipped, Utterance, voice_of

_NAMES = {
    "path": "path audio audio_path audio_filepath file file_name filename wav_filename 路径 文件",
    "text": "text sentence transcript transcription 文本 内容",
    "speaker": "speaker speaker_id client_id 说话人",
    "voice": "voice gender sex",
    "start": "start",
    "end": "end",
}
_FIELDS = {name: field for field, names in _NAMES.items() for name in names.split()}
_DELIMITERS = "\t,;|"
_TITLE_LINES = 20


def read(path: Path) -> Iterator[Entry]:
    lines = read_lines(path)
    delimiter, columns, first = _find_columns(path, lines)
    for number, line in enumerate(islice(lines, first, None), first + 1):
        cells = _split(line, delimiter)
        if not any(cells):
            continue
        try:
            if columns[-1] == "text" and any(cells[len(columns) :]) and delimiter != "\t":
                cells[len(columns) - 1 :] = [delimiter.join(cells[len(columns) - 1 :])]
            if any(cells[len(columns) :]):
                raise ValueError(f"{len(cells)} cells under {len(columns)} columns")
            yield _utterance(dict(zip(columns, cells, strict=False)), path.parent)
        except ValueError as error:
            yield Skipped(f"{path}, line {number}", str(error))


def _find_columns(path: Path, lines: list[str]) -> tuple[str, list[str], int]:
    """The delimiter, each column's field, and the index of the first line of data."""
    for index, line in enumerate(lines[:_TITLE_LINES]):
        for delimiter in _DELIMITERS:
            cells = _split(line, delimiter)
            columns = [_FIELDS.get(cell.lower().replace(" ", "_"), "") for cell in cells]
            if "path" in columns and "text" in columns:
                # Where two columns could serve, the first does.
                columns = ["" if c in columns[:i] else c for i, c in enumerate(columns)]
                return delimiter, columns, index + 1
            if len(cells) == 2 and Path(cells[0]).suffix.lower() in EXTENSIONS:
                return delimiter, ["path", "text"], index
    raise InputError(f"{path}: needs a header naming path and text, or just those two columns")


def _split(line: str, delimiter: str) -> list[str]:
    """Line by line, so that a stray quotation mark cannot swallow the rows after it."""
    if delimiter == "\t":  # Common Voice leaves its quotation marks unescaped
        return [cell.strip().strip('"') for cell in line.split("\t")]
    rows = csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True)
    return [cell.strip() for cell in next(rows)]


def _utterance(row: dict[str, str], folder: Path) -> Utterance:
    if not row.get("path"):
        raise ValueError("no path")
    name = row["path"].replace("\\", "/")
    places = folder / name, folder / "clips" / name, folder / "clips" / f"{name}.mp3"
    return Utterance(
        next((place for place in places if place.is_file()), places[0]),
        row.get("text", ""),
        row.get("speaker", ""),
        voice_of(row.get("voice", "")),
        float(row.get("start") or 0),
        float(row["end"]) if row.get("end") else None,
    )
