"""A TSV or CSV file with a clip a row. Relative paths start at the table's folder.

A header names the columns, and may stand under a title. Without one they are path and text.
"""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from asrhmm.audio.files import EXTENSIONS
from asrhmm.errors import InputError
from asrhmm.textfiles import read_lines
from asrhmm.training.corpora.corpus import Entry, Skipped, Utterance, voice_of

_NAMES = {
    "path": "path audio audio_path audio_filepath file file_name filename wav_filename "
    "路径 文件 文件名 音频",
    "text": "text sentence transcript transcription 文本 内容",
    "speaker": "speaker speaker_id client_id 说话人",
    "voice": "voice gender sex 性别",
    "start": "start start_time 开始 开始时间",
    "end": "end end_time 结束 结束时间",
}
_FIELDS = {name: field for field, names in _NAMES.items() for name in names.split()}
_DELIMITERS = "\t,;|"
_TITLE_LINES = 20
_LINES_IN_A_CELL = 20
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


def read(path: Path) -> Iterator[Entry]:
    lines = read_lines(path)
    delimiter, columns, first = _find_columns(path, lines)
    for number, row in _rows(lines, first, delimiter, len(columns)):
        cells = _split(row, delimiter)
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
    first_clips: dict[str, int] = {}  # by delimiter; such a line is never taken for a title
    for index, line in enumerate(lines[:_TITLE_LINES]):
        for delimiter in _DELIMITERS:
            cells = _split(line, delimiter)
            columns = [_FIELDS.get(cell.lower().replace(" ", "_"), "") for cell in cells]
            if "path" in columns and "text" in columns:
                # Where two columns could serve, the first does.
                columns = ["" if c in columns[:i] else c for i, c in enumerate(columns)]
                return delimiter, columns, index + 1
            if len(cells) > 1 and _is_clip(cells[0]):
                first_clips.setdefault(delimiter, index)
                if cells[1] and not any(cells[2:]):
                    return delimiter, ["path", "text"], first_clips[delimiter]
    raise InputError(f"{path}: needs a header naming path and text, or just those two columns")


def _rows(lines: list[str], start: int, delimiter: str, width: int) -> Iterator[tuple[int, str]]:
    """Each row and its line's number. Lines that a quoted cell spans are joined.

    Together they must look like one row, so that a stray quotation mark cannot swallow others.
    """
    while start < len(lines):
        end = start + 1
        if lines[start].count('"') % 2:
            following = enumerate(lines[end : end + _LINES_IN_A_CELL], end + 1)
            closed = next((after for after, line in following if line.count('"') % 2), end)
            spanned = lines[start:closed]
            clips = sum(_is_clip(cell.strip(' "')) for s in spanned for cell in s.split(delimiter))
            if clips == 1 and len(_split(" ".join(spanned), delimiter)) <= width:
                end = closed
        yield start + 1, " ".join(lines[start:end])
        start = end


def _split(row: str, delimiter: str) -> list[str]:
    if delimiter == "\t":  # Common Voice leaves its quotation marks unescaped
        return [_unquoted(cell.strip()) for cell in row.split("\t")]
    rows = csv.reader([row[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True)
    return [cell.strip() for cell in next(rows)]


def _unquoted(cell: str) -> str:
    quoted = _QUOTED.fullmatch(cell)
    return quoted[1].replace('""', '"') if quoted else cell


def _is_clip(cell: str) -> bool:
    return Path(cell).suffix.lower() in EXTENSIONS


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
        _seconds(row["start"]) if row.get("start") else 0.0,
        _seconds(row["end"]) if row.get("end") else None,
    )


def _seconds(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        raise ValueError(f"a time must be in seconds, such as 75.5, not {cell!r}") from None
