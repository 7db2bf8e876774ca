"""`asrhmm segment`, `tag`, `entities`, `pinyin` and `perplexity`: a line out for each line in."""

import json
import math
import sys
from collections.abc import Callable, Iterable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from asrhmm import runtime
from asrhmm.cli.options import Model, Words
from asrhmm.textfiles import read_blocks

if TYPE_CHECKING:
    from asrhmm.text.analyzer import TextAnalyzer

File = Annotated[Path | None, Argument(help="A text file. Default: standard input.")]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="The text's encoding, if not UTF-8, UTF-16 or GBK.")
]


class Tones(StrEnum):
    MARKS = "marks"
    NUMBERS = "numbers"
    NONE = "none"


def open_analyzer(model: str, words: Path | None) -> "TextAnalyzer":
    with runtime.loading_for_good():
        from asrhmm.text.analyzer import TextAnalyzer

        return TextAnalyzer(model, words or ())


def segment(
    file: File = None,
    model: Model = "hybrid",
    words: Words = None,
    search: Annotated[
        bool, Option("--search", help="Add the shorter words inside long ones, for indexing.")
    ] = False,
    offsets: Annotated[
        bool, Option("--offsets", help="Write a JSON array of text, start and end.")
    ] = False,
    nbest: Annotated[
        int | None, Option(min=1, metavar="N", help="Write the N best cuts as a JSON array.")
    ] = None,
    posteriors: Annotated[
        bool, Option("--posteriors", help="Write each character's place probabilities as JSON.")
    ] = False,
    encoding: Encoding = None,
) -> None:
    """Cut text into words."""
    if sum([search or offsets, bool(nbest), posteriors]) > 1:
        raise BadParameter("--nbest and --posteriors each stand alone")
    analyzer = open_analyzer(model, words)

    def describe(line: str) -> str:
        if nbest:
            return _json(
                {"words": _solid(cut.words), "probability": float(f"{cut.probability:.4g}")}
                for cut in analyzer.segmentations(line, nbest)
            )
        if posteriors:
            rows = zip(line, analyzer.posteriors(line).round(4).tolist(), strict=True)
            return _json({"text": c, **dict(zip(analyzer.places, p, strict=True))} for c, p in rows)
        tokens = [t for t in analyzer.tokenize(line, search=search) if not t.text.isspace()]
        return _json(t._asdict() for t in tokens) if offsets else " ".join(t.text for t in tokens)

    if search or offsets or nbest or posteriors:
        _each_line(file, encoding, describe)
    else:
        _each_block(file, encoding, analyzer.spaced)


def tag(
    file: File = None, model: Model = "hybrid", words: Words = None, encoding: Encoding = None
) -> None:
    """Cut text into words, and give each its part of speech."""
    analyzer = open_analyzer(model, words)
    _each_block(file, encoding, lambda block: analyzer.spaced(block, tags=True))


def entities(
    file: File = None, model: Model = "hybrid", words: Words = None, encoding: Encoding = None
) -> None:
    """Find the names of people, places and organisations."""
    analyzer = open_analyzer(model, words)
    _each_line(file, encoding, lambda line: _json(e._asdict() for e in analyzer.entities(line)))


def pinyin(
    file: File = None,
    tones: Annotated[Tones, Option(help="How to write the tones.")] = Tones.MARKS,
    to_characters: Annotated[
        bool,
        Option("--to-characters", help="Read pinyin, with or without tones; write characters."),
    ] = False,
    model: Model = "hybrid",
    words: Words = None,
    encoding: Encoding = None,
) -> None:
    """Write characters as pinyin, or pinyin as characters."""
    analyzer = open_analyzer(model, words)

    def read(line: str) -> str:
        return " ".join(_solid(analyzer.pinyin(line, tones.value)))

    _each_line(file, encoding, analyzer.from_pinyin if to_characters else read)


def perplexity(file: File = None, model: Model = "hybrid", encoding: Encoding = None) -> None:
    """Give each line's log likelihood and its perplexity per character, as JSON."""
    analyzer = open_analyzer(model, None)

    def describe(line: str) -> str:
        total, count = analyzer.log_likelihood(line), len("".join(line.split()))
        value = round(math.exp(-total / count), 2) if count else None
        return json.dumps(
            {"log_likelihood": round(total, 3), "characters": count, "perplexity": value}
        )

    _each_line(file, encoding, describe)


def _each_block(
    file: Path | None, encoding: str | None, work: Callable[[str], Iterable[str]]
) -> None:
    for block in read_blocks(file, encoding):
        sys.stdout.writelines(work(block))
        sys.stdout.flush()  # a program on the other end of a pipe may be waiting for this line


def _each_line(file: Path | None, encoding: str | None, work: Callable[[str], str]) -> None:
    _each_block(
        file, encoding, lambda block: (work(line) + "\n" for line in block.split("\n")[:-1])
    )


def _solid(words: list[str]) -> list[str]:
    return [word for word in words if not word.isspace()]


def _json(items: Iterable[dict[str, object]]) -> str:
    return json.dumps(list(items), ensure_ascii=False)
