"""The one place where a user's file, or standard input, becomes text.

An input has one encoding, which its first bytes beyond ASCII decide. Bytes that do not fit it
later are an error that names their line: a second guess would turn damage into other text.
"""

import codecs
import contextlib
import gzip
import io
import lzma
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from asrhmm.errors import InputError

Source = str | os.PathLike[str] | None  # None or "-" is standard input
SEPARATOR_ROW = '"?(?i:sep)=.?"?[,;]*$'  # a pattern: the first line of a table meant for Excel

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open}
_CHUNK = 1 << 20  # bytes
_ASCII = re.compile(rb"[\0-\x7f]*")
_LINE_END = re.compile(rb"[\r\n]")
_OPENING = re.compile(rb"(?:[\0-\x7f]*+[\x80-\xff]){,48}[\0-\x7f]?")  # 16 Chinese characters
_CHINESE = re.compile("[\u3000-\u9fff\uff00-\uffef]")
# Left to choose among all encodings, the detector takes short GBK files for Korean or Big5.
_OTHER_ENCODINGS = ["utf_16", "gb18030"]
_GIBBERISH = 1.0  # a limit on the detector's mess ratio, which Big5 read as GBK exceeds


def source_name(source: Source) -> str:
    """What messages call `source`."""
    return "standard input" if source is None or str(source) == "-" else str(source)


def read_text(source: Source, encoding: str | None = None) -> str:
    """The text of a UTF-8, UTF-16 or GBK file, perhaps compressed, with lines ended by \\n."""
    return "".join(_blocks(_chunks(source), source_name(source), encoding))


def read_lines(source: Source, encoding: str | None = None) -> list[str]:
    """The lines of `read_text`, blank ones included, without their endings."""
    text = read_text(source, encoding)
    return text.removesuffix("\n").split("\n") if text else []


def read_blocks(source: Source, encoding: str | None = None) -> Iterator[str]:
    """`read_text` in blocks of whole lines, which from a pipe come as they arrive."""
    blocks = _blocks(_chunks(source), source_name(source), encoding)
    return (block if block.endswith("\n") else block + "\n" for block in blocks)


def decode(
    data: bytes, name: str, encoding: str | None = None, *, keep_endings: bool = False
) -> str:
    """`data` as text with lines ended by \\n; `name` is for error messages."""
    return "".join(_blocks(iter([data]), name, encoding, keep_endings))


def _chunks(source: Source) -> Iterator[bytes]:
    try:
        with contextlib.ExitStack() as stack:
            file: Any = sys.stdin and sys.stdin.buffer
            if source is not None and str(source) != "-":
                opener = _OPENERS.get(Path(source).suffix.lower(), open)
                file = stack.enter_context(opener(source, "rb"))
            while file and (chunk := file.read1(_CHUNK)):
                yield chunk
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{source_name(source)}: {reason}") from None


def _blocks(
    chunks: Iterator[bytes], name: str, encoding: str | None, keep_endings: bool = False
) -> Iterator[str]:
    """Runs of whole lines, and then any last line that has no ending."""
    newlines = io.IncrementalNewlineDecoder(None, translate=not keep_endings)
    unfinished: list[str] = []
    number = 1

    def take() -> str:
        block = "".join(unfinished).removeprefix("\ufeff")
        unfinished.clear()
        # Files that were joined end to end each bring their byte-order mark.
        return block if keep_endings else block.replace("\n\ufeff", "\n")

    try:
        for text in map(newlines.decode, _decoded(chunks, encoding)):
            end = text.rfind("\n") + 1
            number += text.count("\n")
            if end:
                unfinished.append(text[:end])
                yield take()
            unfinished.append(text[end:])
    except (UnicodeError, LookupError) as error:
        raise InputError(f"{name}{_explain(error, number)}") from None
    unfinished.append(newlines.decode("", final=True))
    if any(unfinished):
        yield take()


def _decoded(chunks: Iterator[bytes], encoding: str | None) -> Iterator[str]:
    sample = bytearray()
    if not encoding:
        for chunk in chunks:
            plain = 0 if sample else _ASCII.match(chunk).end()  # type: ignore[union-attr]
            yield chunk[:plain].decode("ascii")
            sample += chunk[plain:]
            if _LINE_END.search(chunk, plain) or len(sample) >= _CHUNK:
                break
        encoding = _detect(bytes(sample))
    "".encode(encoding)  # refuses codecs that are not for text, such as hex
    yield from codecs.iterdecode(chain([bytes(sample)], chunks), encoding)


def _detect(sample: bytes) -> str:
    """The encoding of an input that begins with `sample`, which may end within a character."""
    if _is_utf8(_OPENING.findall(sample)[0]):
        return "utf_8"
    from charset_normalizer import from_bytes

    # The threshold is off, as odd text is still text. A character has up to four bytes.
    attempts = (
        from_bytes(whole, cp_isolation=_OTHER_ENCODINGS, threshold=100.0).best()
        for whole in (sample, sample[:-1], sample[:-2], sample[:-3])
        if whole
    )
    match = next((match for match in attempts if match is not None), None)
    if match is None or (match.encoding == "gb18030" and match.chaos > _GIBBERISH):
        raise UnicodeError("not UTF-8, UTF-16 or GBK text; save it as UTF-8")
    return match.encoding


def _is_utf8(opening: bytes) -> bool:
    """Tolerates a lost byte, which may make UTF-8 valid GBK. Real GBK has far more errors."""
    text = codecs.getincrementaldecoder("utf_8")("replace").decode(opening)
    errors = text.count("\ufffd") - opening.count("\ufffd".encode())
    return not errors or errors < len(_CHINESE.findall(text))


def _explain(error: Exception, number: int) -> str:
    """The rest of the message, for an error in the chunk that begins on line `number`."""
    if not isinstance(error, UnicodeDecodeError):
        return f": {error}"
    number += error.object[: error.start].decode(error.encoding, "ignore").count("\n")
    return (
        f", line {number}: not valid {error.encoding.upper()};"
        " the text is cut short, damaged or in another encoding there"
    )
