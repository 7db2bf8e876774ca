"""The options of a stream, listed once: Python's keywords and the commands' flags are these."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from asrhmm.errors import InputError

if TYPE_CHECKING:
    from asrhmm.grammar.grammar import GrammarSource
    from asrhmm.text.user_words import Words

MAX_ALTERNATIVES = 100
SHORTEST_PAUSE, LONGEST_PAUSE = 0.3, 10.0  # a slow syllable would pass for a shorter one


def option(default: Any, kind: Any, help: str, metavar: str | None = None) -> Any:
    """A field that commands offer as a flag, whose value they parse as a `kind`."""
    return field(default=default, metadata={"kind": kind, "help": help, "metavar": metavar})


@dataclass(frozen=True, kw_only=True)
class StreamOptions:
    """The keyword arguments of `Recognizer.transcribe` and `Recognizer.stream`.

    Args:
        words: Hotwords: a file, or its lines.
        grammar: A JSGF file, a bundled grammar's name, or a list of phrases. Not with `words`.
        profile: A speaker's profile, from `adapt`.
        pause: Seconds of silence that end an utterance, from 0.3 to 10. Shorter gives final
            results sooner; longer keeps sentences whole. By default 0.66 with partial results
            and 1 without.
        verbatim: Characters as spoken, with no punctuation and no written numerals.
        traditional: Taiwan's standard characters, with the wording unchanged.
        alternatives: Up to this many best hypotheses of each utterance, at most 100.
        tags: Give each word its part of speech and its type of entity.

    >>> asrhmm.Recognizer().transcribe("audio_samples/movie.wav", traditional=True).text
    '我喜歡看電影。'
    """

    words: "Words | None" = option(
        None, Path, "Your names and terms, a word a line, to favour.", "FILE"
    )
    grammar: "GrammarSource | None" = option(
        None, str, "Accept only what this JSGF grammar or phrase list allows.", "FILE|NAME"
    )
    profile: str | os.PathLike[str] | None = option(
        None, Path, "A speaker's profile, from `asrhmm adapt`."
    )
    pause: float | None = option(
        None,
        float,
        "The silence that ends an utterance. Shorter answers sooner; longer keeps sentences"
        " whole. Default: 0.66 live, 1 in files.",
        "SECONDS",
    )
    verbatim: bool = option(
        False, bool, "Characters as spoken: no punctuation, no written numerals."
    )
    traditional: bool = option(False, bool, "Write traditional characters.")
    alternatives: int = option(0, int, "Add each utterance's N best hypotheses to jsonl.", "N")
    tags: bool = option(False, bool, "Add parts of speech and entities to the words.")

    def __post_init__(self) -> None:
        if not 0 <= self.alternatives <= MAX_ALTERNATIVES:
            raise InputError(
                f"alternatives must be 0 to {MAX_ALTERNATIVES}, not {self.alternatives}"
            )
        if self.pause is not None and not SHORTEST_PAUSE <= self.pause <= LONGEST_PAUSE:
            raise InputError(
                f"the pause must be {SHORTEST_PAUSE} to {LONGEST_PAUSE:g} s, not {self.pause}"
            )
        if self.words is not None and self.grammar is not None:
            raise InputError("hotwords and a grammar cannot be combined: put them in the grammar")
