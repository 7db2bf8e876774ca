"""The one place where a user's file, or standard input, becomes text."""

import gzip
import lzma
import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from asrhmm.errors import InputError

Source = str | os.PathLike[str] | None  # None or "-" is standard input

_DECOMPRESS = {".gz": gzip.decompress, ".xz": lzma.decompress}
# Left to choose among all encodings, the detector takes short GBK files for Korean or Big5.
_ENCODINGS = ["utf_8", "utf_16", "gb18030"]
_GIBBERISH = 1.0  # the detector's measure of mess, which Big5 read as GBK exceeds


def source_name(source: Source) -> str:
    return "standard input" if source is None or str(source) == "-" else str(source)


def read_text(source: Source, encoding: str | None = None) -> str:
    """The text of a UTF-8, UTF-16 or GBK file, perhaps compressed, with lines ended by \\n."""
    try:
        if source is None or str(source) == "-":
            data = sys.stdin.buffer.read()
        else:
            path = Path(source)
            data = _DECOMPRESS.get(path.suffix.lower(), bytes)(path.read_bytes())
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{source_name(source)}: {reason}") from None
    return decode(data, source_name(source), encoding)


def read_lines(source: Source, encoding: str | None = None) -> list[str]:
    """The lines of `read_text`, blank ones included, without their endings."""
    text = read_text(source, encoding)
    return text.removesuffix("\n").split("\n") if text else []


def read_blocks(source: Source, encoding: str | None = None) -> Iterator[str]:
    """`read_text` in blocks of whole lines, which from standard input come as they arrive."""
    if source is not None and str(source) != "-":
        texts: Iterable[str] = [read_text(source, encoding)]
    else:
        texts = (decode(data, source_name(source), encoding) for data in _arriving_lines())
    return (text if text.endswith("\n") else text + "\n" for text in texts if text)


def _arriving_lines() -> Iterator[bytes]:
    data = bytearray()
    while chunk := os.read(sys.stdin.fileno(), 1 << 20):
        data += chunk
        if chunk.endswith(b"\n") and 0 not in data:  # UTF-16 has NULs, and cannot be cut here
            yield bytes(data)
            data.clear()
    yield bytes(data)


def decode(
    data: bytes, name: str, encoding: str | None = None, *, keep_endings: bool = False
) -> str:
    """`data` as text with lines ended by \\n; `name` is for error messages."""
    try:
        text = data.decode(encoding) if encoding else _decode_unnamed(data)
    except (UnicodeError, LookupError) as error:
        raise InputError(f"{name}: {error}") from None
    text = text.removeprefix("\ufeff")
    if keep_endings:
        return text
    # Files that were joined end to end each bring their byte-order mark.
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\n\ufeff", "\n")


def _decode_unnamed(data: bytes) -> str:
    from charset_normalizer import from_bytes

    # The threshold is off, as odd text is still text. Short UTF-8 is often valid GBK too.
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=100.0)
    match = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if match is None or (match.encoding == "gb18030" and match.chaos > _GIBBERISH):
        raise UnicodeError("not UTF-8, UTF-16 or GBK text; save it as UTF-8")
    return str(match)
