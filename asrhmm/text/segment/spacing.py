"""Write words out with spaces between them, without making a Python string of each."""

import numpy as np

from asrhmm.compiled import compiled
from asrhmm.text.alphabet import Alphabet, code_points, from_code_points
from asrhmm.text.segment.constraints import SPACE

_BLANK, _NEWLINE = map(ord, " \n")


def space_words(
    text: str, ends: np.ndarray, tags: list[str] | None, alphabet: Alphabet, is_mid_line: bool
) -> tuple[str, bool]:
    """The words, each with its /tag. Of white space between words only line breaks stay.

    `is_mid_line` says whether a word has been written since the last line break; so does the
    second result, for the next call.
    """
    extras = code_points("/" + "\n/".join(tags) + "\n" if tags else "")
    codes, is_mid_line = _space(code_points(text), ends, extras, alphabet.kinds, is_mid_line)
    return from_code_points(codes), is_mid_line


@compiled
def _space(
    codes: np.ndarray, ends: np.ndarray, extras: np.ndarray, kinds: np.ndarray, is_mid_line: bool
) -> tuple[np.ndarray, bool]:
    out = np.empty(2 * len(codes) + len(extras) + 1, np.uint32)
    size = extra = 0
    starts_word, is_blank = True, False
    for i, code in enumerate(codes):
        is_blank = kinds[code] == SPACE and (starts_word or is_blank)
        if not is_blank:
            out[size] = _BLANK
            size += starts_word & is_mid_line
        if not is_blank or code == _NEWLINE:
            out[size], is_mid_line = code, not is_blank
            size += 1
        starts_word = ends[i]
        if len(extras) and starts_word:
            while extras[extra] != _NEWLINE:
                out[size] = extras[extra]
                size, extra = size + (not is_blank), extra + 1
            extra += 1
    return out[:size], is_mid_line
