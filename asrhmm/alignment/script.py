"""A written text as it would be read aloud, word by word."""

import re
from typing import NamedTuple

import numpy as np

from asrhmm.errors import InputError
from asrhmm.recognize.model import Model
from asrhmm.text.normalize.spoken import MARKS, spoken_form

MAX_CHARACTERS = 500_000  # some forty hours of speech
_OPENERS = re.compile(r"[“‘「『（(《〈【\[]+$")
_SENTENCE_END = re.compile("[。？！?!\n]")


class ScriptToken(NamedTuple):
    text: str  # as written, with any quote or bracket that opens before it
    mark: str  # the punctuation after it
    ends_sentence: bool
    start: int  # its range among the script's spoken characters
    end: int


class Script(NamedTuple):
    tokens: list[ScriptToken]
    characters: str
    syllables: list[np.ndarray]  # for each character, rows (initial, final)


def read_aloud(model: Model, text: str) -> Script:
    """Whatever has no reading, such as an emoji, goes with the punctuation."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"the text has more than {MAX_CHARACTERS:,} characters; align it in parts")
    script = Script([], "", [])
    characters: list[str] = []
    silent = ""
    for word in model.analyzer.segment(text):
        spoken = "".join(c for c in spoken_form(word) if c not in MARKS)
        said = [
            pair
            for pair in zip(spoken, model.lexicon.syllables([spoken]), strict=True)
            if len(pair[1])
        ]
        if not said:
            silent += word
            continue
        opener = _OPENERS.search(silent[-8:])
        before = opener[0] if opener else "" if script.tokens else silent.strip()
        _close(script.tokens, silent.removesuffix(before))
        script.tokens.append(
            ScriptToken(before + word, "", False, len(characters), len(characters) + len(said))
        )
        characters += [character for character, _ in said]
        script.syllables.extend(syllables for _, syllables in said)
        silent = ""
    if not script.tokens:
        raise InputError(f"the text has nothing that can be spoken: {text[:40]!r}")
    _close(script.tokens, silent + "\n")
    return script._replace(characters="".join(characters))


def _close(tokens: list[ScriptToken], silent: str) -> None:
    if tokens:
        ends_sentence = bool(_SENTENCE_END.search(silent))
        tokens[-1] = tokens[-1]._replace(mark="".join(silent.split()), ends_sentence=ends_sentence)
