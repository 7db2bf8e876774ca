"""`asrhmm segment`, `tag`, `entities`, `pinyin` and `perplexity`: a line out for each line in.

A long line is analysed and written in pieces, so that its results are never all in memory.
"""

import json
import math
import sys
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Option

from asrhmm import runtime
from asrhmm.cli.options import Model, Words
from asrhmm.text.tag.methods import Method
from asrhmm.textfiles import read_blocks

if TYPE_CHECKING:
    from asrhmm.text.analyzer import TextAnalyzer
    from asrhmm.text.segment.tokenizer import Token
    from asrhmm.text.tag.tagger import Entity

_BATCH = 4096  # items written at a time

File = Annotated[Path | None, Argument(help="A text file. Default: standard input.")]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="The text's encoding, if not UTF-8, UTF-16 or GBK.")
]
TagMethod = Annotated[
    Method, Option(help="hmm: the generative model alone. crf: with discriminative weights too.")
]


class Tones(StrEnum):
    MARKS = "marks"
    NUMBERS = "numbers"
    NONE = "none"


def open_analyzer(model: str, words: Path | None) -> "TextAnalyzer":
    with runtime.loading_for_good():
        runtime.load_numba_without_scipy()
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

    def cuts(line: str) -> Iterator[str]:
        yield "["
        for rank, (cut, probability) in enumerate(analyzer.iter_segmentations(line, nbest or 1)):
            yield ', {"words": ' if rank else '{"words": '
            yield from _json_array(_solid(cut))
            yield f', "probability": {float(f"{probability:.4g}")}}}'
        yield "]"

    def rows(line: str) -> Iterator[dict[str, object]]:
        for piece in analyzer.pieces(line):
            for character, row in zip(piece, analyzer.posteriors(piece).round(4), strict=True):
                yield {
                    "text": character,
                    **dict(zip(analyzer.bmes_tags, row.tolist(), strict=True)),
                }

    def tokens(line: str) -> Iterator[str]:
        spans = _spans(analyzer, line, lambda piece: analyzer.tokenize(piece, search=search))
        solid = (span for span in spans if not span["text"].isspace())
        return _json_array(solid) if offsets else _spaced(span["text"] for span in solid)

    if nbest:
        _each_line(file, encoding, cuts)
    elif posteriors:
        _each_line(file, encoding, lambda line: _json_array(rows(line)))
    elif search or offsets:
        _each_line(file, encoding, tokens)
    else:
        _each_block(file, encoding, analyzer.spaced)


def tag(
    file: File = None,
    model: Model = "hybrid",
    words: Words = None,
    method: TagMethod = Method.CRF,
    encoding: Encoding = None,
) -> None:
    """Cut text into words, and give each its part of speech."""
    analyzer = open_analyzer(model, words)
    _each_block(file, encoding, lambda block: analyzer.spaced(block, tags=True, method=method))


def entities(
    file: File = None,
    model: Model = "hybrid",
    words: Words = None,
    method: TagMethod = Method.CRF,
    encoding: Encoding = None,
) -> None:
    """Find the names of people, places and organisations."""
    analyzer = open_analyzer(model, words)
    find = partial(analyzer.entities, method=method)
    _each_line(file, encoding, lambda line: _json_array(_spans(analyzer, line, find)))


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

    def read(line: str) -> Iterator[str]:
        pieces = (analyzer.pinyin(piece, tones.value) for piece in analyzer.pieces(line))
        return _spaced(_solid(chain.from_iterable(pieces)))

    _each_line(
        file, encoding, (lambda line: [analyzer.from_pinyin(line)]) if to_characters else read
    )


def perplexity(file: File = None, model: Model = "hybrid", encoding: Encoding = None) -> None:
    """Give each line's log likelihood and its perplexity per character, as JSON."""
    analyzer = open_analyzer(model, None)

    def describe(line: str) -> Iterator[str]:
        total, count = analyzer.log_likelihood(line), len("".join(line.split()))
        value = round(math.exp(-total / count), 2) if count else None
        yield json.dumps(
            {"log_likelihood": round(total, 3), "characters": count, "perplexity": value}
        )

    _each_line(file, encoding, describe)


def _each_block(
    file: Path | None, encoding: str | None, work: Callable[[str], Iterable[str]]
) -> None:
    for block in read_blocks(file, encoding):
        sys.stdout.writelines(work(block))
        sys.stdout.flush()  # a program on the other end of a pipe may be waiting for this line


def _each_line(
    file: Path | None, encoding: str | None, work: Callable[[str], Iterable[str]]
) -> None:
    def lines(block: str) -> Iterator[str]:
        for line in block.split("\n")[:-1]:
            yield from work(line)
            yield "\n"

    _each_block(file, encoding, lines)


def _spans(
    analyzer: "TextAnalyzer", line: str, find: Callable[[str], Iterable["Token | Entity"]]
) -> Iterator[dict[str, Any]]:
    """What `find` gives for each piece, with offsets from the start of the line."""
    offset = 0
    for piece in analyzer.pieces(line):
        for span in find(piece):
            yield span._asdict() | {"start": offset + span.start, "end": offset + span.end}
        offset += len(piece)


def _solid(words: Iterable[str]) -> Iterator[str]:
    return (word for word in words if not word.isspace())


def _spaced(words: Iterable[str]) -> Iterator[str]:
    return _joined(words, " ", " ".join)


def _json_array(items: Iterable[object]) -> Iterator[str]:
    yield "["
    yield from _joined(items, ", ", lambda batch: json.dumps(batch, ensure_ascii=False)[1:-1])
    yield "]"


def _joined(items: Iterable[Any], separator: str, join: Callable[[list], str]) -> Iterator[str]:
    """The parts of `join(list(items))`, a batch at a time."""
    items, before = iter(items), ""
    while batch := list(islice(items, _BATCH)):
        yield before + join(batch)
        before = separator
