"""Read segmented corpora: spaced words, word/tag, a character a line (BMES or BIO), CoNLL-U."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, groupby

from asrhmm.errors import InputError
from asrhmm.text.tag.tagger import ENTITY_TAGS
from asrhmm.textfiles import Source, read_lines, source_name
from asrhmm.training.text.detection import (
    CHARACTER_LABEL,
    SAMPLE_LINES,
    TAGGED_WORD,
    detect_format,
    has_unknown_markup,
    is_plain_text,
)
from asrhmm.training.text.options import CorpusFormat

Span = tuple[int, int, str]  # start and end in characters, and PER, LOC or ORG

_ENTITY_TYPES = {"PER": "PER", "PERSON": "PER", "NAME": "PER", "LOC": "LOC", "GPE": "LOC"}
_ENTITY_TYPES |= {"ORG": "ORG"} | {tag.upper(): kind for tag, kind in ENTITY_TAGS.items()}
_PARAGRAPH_ID = re.compile(r"\d{8}-\d\d-\d{3}-\d{3}/m")


@dataclass(frozen=True)
class Sentence:
    """A line of a corpus. What its format does not mark is None."""

    text: str
    words: list[str] | None
    tags: list[str] | None = None
    entities: list[Span] | None = None
    is_variant: bool = False  # a copy of part of another sentence, with other names in it


class _MalformedError(Exception):
    """Carries a line number and what is wrong there."""


Lines = list[tuple[int, str]]


def read_corpus(
    source: Source, format: CorpusFormat | None = None, encoding: str | None = None
) -> list[Sentence]:
    """The sentences of a file, whose format is by default the one that most early lines have."""
    name, lines = source_name(source), _stripped_lines(source, encoding)
    sample = lines[:SAMPLE_LINES]
    if not format and is_plain_text(sample):
        raise InputError(f"{name}: is not cut into words; give raw text with --raw")
    if not format and has_unknown_markup(sample):
        raise InputError(
            f"{name}: is not spaced words, word/tag, a character and its label a line, or CoNLL-U;"
            " if it is spaced words, give --format words"
        )
    sentences = _read(name, lines, format or detect_format(sample))
    if not sentences:
        raise InputError(f"{name}: no sentences")
    return sentences


def read_raw(source: Source, encoding: str | None = None) -> list[str]:
    """The lines of plain text that are not blank; or of a segmented corpus, the text alone."""
    name, lines = source_name(source), _stripped_lines(source, encoding)
    if not any(lines):
        raise InputError(f"{name}: no text")
    sample = lines[:SAMPLE_LINES]
    is_corpus = not is_plain_text(sample) and not has_unknown_markup(sample)
    if is_corpus and any(len(line.split()) > 1 for line in lines):
        return [sentence.text for sentence in _read(name, lines, detect_format(sample))]
    return list(filter(None, lines))


def _stripped_lines(source: Source, encoding: str | None) -> list[str]:
    return [line.strip() for line in read_lines(source, encoding)]


def _read(name: str, lines: list[str], format: CorpusFormat) -> list[Sentence]:
    try:
        return [s for s in _READERS[format](list(enumerate(lines, 1))) if s.text]
    except _MalformedError as error:
        raise InputError(f"{name}:{error.args[0]}: {error.args[1]}") from None


def _read_words(lines: Lines) -> Iterator[Sentence]:
    for _, line in lines:
        yield Sentence("".join(line.split()), line.split())


def _read_tagged(lines: Lines) -> Iterator[Sentence]:
    for number, line in lines:
        words: list[str] = []
        tags, groups, opened = [], [], None
        for token in line.split()[bool(_PARAGRAPH_ID.match(line)) :]:
            match = TAGGED_WORD.fullmatch(token)
            if not match:
                raise _MalformedError(number, f"{token!r} is not word/tag")
            if match[1]:
                if opened is not None:
                    raise _MalformedError(number, f"{token!r} opens a bracket inside another")
                opened = len(words)
            words.append(match[2])
            tags.append(match[3])
            if match[4] is not None:
                if opened is None:
                    raise _MalformedError(number, f"{token!r} closes a bracket that is not open")
                groups.append((opened, len(words), match[4]))
                opened = None
        if opened is not None:
            raise _MalformedError(number, f"the bracket before {words[opened]!r} is not closed")
        yield Sentence("".join(words), words, tags, _tagged_entities(words, tags, groups))


def _tagged_entities(words: list[str], tags: list[str], groups: list[Span]) -> list[Span]:
    """Bracketed names, and names outside those. A surname and a given name make one person."""
    names = [group for group in groups if group[2] in ENTITY_TAGS]
    taken = {index for start, end, _ in names for index in range(start, end)}
    for index, tag in enumerate(tags):
        if tag in ENTITY_TAGS and index not in taken:
            has_given_name = (
                tag == "nr"
                and tags[index + 1 : index + 2] == ["nr"]
                and index + 1 not in taken
                and len(words[index]) <= 2
            )
            names.append((index, index + 1 + has_given_name, tag))
            taken.add(index + has_given_name)
    offsets = [0, *accumulate(map(len, words))]
    return sorted((offsets[start], offsets[end], ENTITY_TAGS[tag]) for start, end, tag in names)


def _blocks(lines: Lines) -> Iterator[Lines]:
    return (list(block) for filled, block in groupby(lines, lambda line: bool(line[1])) if filled)


def _read_characters(lines: Lines) -> Iterator[Sentence]:
    """Labels mark words (B, B-n...), unless the file uses O: then they mark entities."""
    marks_entities = any(line.split()[-1:] == ["O"] for _, line in lines)
    for block in _blocks(lines):
        text, is_open = "", False
        spans: list[Span] = []
        for number, line in block:
            fields = line.split()
            match = CHARACTER_LABEL.fullmatch(fields[-1])
            if line in ("O", "S") or fields[0] == "-DOCSTART-":  # a space, or CoNLL's marker
                is_open = False
                continue
            if len(fields) < 2 or not match:
                raise _MalformedError(
                    number, f"{line!r} is not a character and its BMES or BIO label"
                )
            bmes_tag, kind, start = match[1] or "O", match[2] or "", len(text)
            text += fields[0]
            if bmes_tag in "MIE":
                if not is_open or spans[-1][2] != kind:
                    raise _MalformedError(number, f"{fields[-1]} continues nothing that was begun")
                start = spans.pop()[0]
            if bmes_tag != "O":
                spans.append((start, len(text), kind))
            is_open = bmes_tag in "BMI"
        if marks_entities:
            typed = ((a, b, kind.upper().removesuffix(".NAM")) for a, b, kind in spans)
            names = [(a, b, _ENTITY_TYPES[kind]) for a, b, kind in typed if kind in _ENTITY_TYPES]
            yield Sentence(text, None, None, names)
        else:
            tags = [kind for _, _, kind in spans]
            yield Sentence(text, [text[a:b] for a, b, _ in spans], tags if all(tags) else None)


def _read_conllu(lines: Lines) -> Iterator[Sentence]:
    """Tags are the treebank's own (XPOS) where it has them, else the universal ones."""
    for block in _blocks(lines):
        words, tags = [], []
        for number, line in block:
            fields = line.split("\t")
            if line.startswith("#"):
                continue
            if len(fields) != 10 or not fields[1].strip():
                raise _MalformedError(number, "not CoNLL-U's ten tab-separated columns")
            if fields[0].isdecimal():  # ranges and empty nodes are not words of the text
                words.append("".join(fields[1].split()))
                tags.append(fields[3] if fields[4] == "_" else fields[4])
        yield Sentence("".join(words), words, None if "_" in tags else tags)


_READERS = {
    CorpusFormat.WORDS: _read_words,
    CorpusFormat.TAGGED: _read_tagged,
    CorpusFormat.CHARACTERS: _read_characters,
    CorpusFormat.CONLLU: _read_conllu,
}
