"""Boundary constraints: the gaps between characters that spelling alone decides.

Gap i lies after character i. URLs, e-mail addresses, identifiers, numbers, emoji sequences and
runs of white space stay whole; punctuation stands alone. Numbers and short runs of capitals may
still join the characters beside them, as in 1998年 and A股.
"""

import re
import unicodedata

import numpy as np

from asrhmm.compiled import compiled, kernel
from asrhmm.text.normalize.spoken import HAN

# OPEN is left to the model. A user's word may break a JOIN, but never a BOND.
OPEN, CUT, JOIN, BOND = range(4)

(
    SIGN, CHINESE, SPACE, MODIFIER, JOINER, FLAG, LEADER,
    POINT, HYPHEN, PLUS, COMMA, COLON, SLASH, PERCENT, HASH, UNDERSCORE, LINK, AT,
    NUMBER, CAPITAL, LETTER,
) = range(21)  # fmt: skip
_KIND_MEMBERS = {
    CHINESE: "○·•・‧∶", JOINER: "\u200d", LEADER: "…—―─", POINT: ".．", HYPHEN: "-－−", PLUS: "+＋",
    COMMA: ",", COLON: ":：", SLASH: "/／", PERCENT: "%％‰", HASH: "#", UNDERSCORE: "_＿",
    LINK: "&＆'’", AT: "@",
}  # fmt: skip
_HAN = re.compile(f"[{HAN}]")
_MODIFIERS = re.compile("[\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]")
_RANGE_UNITS = tuple(map(ord, "年月日号时点分秒岁元万亿度℃%％"))  # 3月-5月 holds no negative number
_ASCII_RUN = re.compile("[!-~][!-~]{4,}")
_URL_PART = r"[-\w.~:/?#@!$&*+,;=%]"
# The look-behinds keep the search linear: a run that failed is not tried again from inside.
_ADDRESS = re.compile(
    r"(?<![-\w.+%])[-\w.+%]+@[-\w]+(?:\.[-\w]+)++"
    r"|(?:(?<![A-Za-z])[A-Za-z]+://|(?<![-\w.])(?:www\.|(?:[-\w]+\.)++[A-Za-z]{2,}(?=[/:]\w)))"
    rf"{_URL_PART}*(?:\({_URL_PART}*\){_URL_PART}*)*(?<![.,:;!?])",
    re.ASCII,
)


def kind_of(character: str) -> int:
    """The part that a character plays in these rules. The alphabet stores it for all of them."""
    for kind, members in _KIND_MEMBERS.items():
        if character in members:
            return kind
    if _HAN.match(character):
        return CHINESE
    if character.isspace():
        return SPACE
    if unicodedata.category(character)[0] == "M" or _MODIFIERS.match(character):
        return MODIFIER
    if "\U0001f1e6" <= character <= "\U0001f1ff":
        return FLAG
    if character.isalpha():
        return CAPITAL if character.isupper() else LETTER
    return NUMBER if character.isdecimal() else SIGN


def find_addresses(text: str) -> list[tuple[int, int]]:
    """The spans of URLs and e-mail addresses."""
    runs = (run.span() for run in _ASCII_RUN.finditer(text))  # far quicker to scan for
    return [match.span() for start, end in runs for match in _ADDRESS.finditer(text, start, end)]


@compiled
def boundary_constraints(codes: np.ndarray, kind_table: np.ndarray) -> tuple[np.ndarray, bool]:
    """The gaps of some code points, and whether `find_addresses` might have something to add."""
    count = len(codes)
    kinds = np.empty(count + 5, np.uint8)  # padded, so that index -1 is a space too
    for i in range(count + 5):
        kinds[i] = kind_table[codes[i]] if i < count else SPACE
    constraints = np.empty(count, np.uint8)
    has_address, lone_flag = False, False
    run, is_foreign = 0, False  # where the joined run began; whether it is a foreign word
    for i in range(count):
        this, after = kinds[i], kinds[i + 1]
        if this == CHINESE and after == CHINESE:
            constraints[i], run, is_foreign = OPEN, i + 1, False
            continue
        lone_flag = this == FLAG and not lone_flag
        if after in (MODIFIER, JOINER) and this != SPACE:
            constraint = BOND
            if after == MODIFIER:
                kinds[i + 1] = this
        elif (this == JOINER and after == SIGN) or (lone_flag and after == FLAG):
            constraint = BOND
        elif this >= NUMBER and after >= NUMBER:
            constraint = BOND if (this == NUMBER) == (after == NUMBER) else JOIN
        elif _is_in_number(codes, kinds, i):
            constraint = BOND
        elif _is_in_identifier(kinds, i) or (this == after and this in (SPACE, LEADER, POINT)):
            constraint = JOIN
        elif (this == CHINESE or this >= NUMBER) and (after == CHINESE or after >= NUMBER):
            constraint = OPEN
        else:
            constraint = CUT
        constraints[i] = constraint
        has_address |= this == AT or (after >= CAPITAL and this == POINT) or this == after == SLASH
        is_foreign |= this == LETTER or (this == CAPITAL and i - run >= 2)
        if constraint < JOIN:
            if is_foreign:
                constraints[i] = constraints[run - 1] = CUT
            run, is_foreign = i + 1, False
    if count:
        constraints[count - 1] = CUT
    return constraints, has_address


@kernel
def _is_in_number(codes: np.ndarray, kinds: np.ndarray, i: int) -> bool:
    """Whether gap i is beside the sign, separator or percent of a number."""
    if kinds[i] == NUMBER and kinds[i + 1] == PERCENT:
        return True
    at = i + 1 if kinds[i] == NUMBER else i
    kind = kinds[at]
    if kinds[at + 1] != NUMBER:
        return False
    if kinds[at - 1] != NUMBER:
        is_range = at > 0 and codes[at - 1] in _RANGE_UNITS
        return kind in (HYPHEN, PLUS) and kinds[at - 1] < NUMBER and not is_range
    if kind == COMMA:
        return kinds[at + 2] == NUMBER and kinds[at + 3] == NUMBER and kinds[at + 4] != NUMBER
    return kind in (POINT, COLON, SLASH)


@kernel
def _is_in_identifier(kinds: np.ndarray, i: int) -> bool:
    """Whether gap i is beside the inner sign of Node.js, Wi-Fi, AT&T, __init__, C++ or C#."""
    this, after = kinds[i], kinds[i + 1]
    if min(this, after) == UNDERSCORE:
        return max(this, after) >= NUMBER or this == after
    if after in (PLUS, HASH):
        doubled = this == after == PLUS and kinds[i - 1] >= CAPITAL
        return (
            doubled
            or (this >= CAPITAL and kinds[i + 2] == PLUS == after)
            or (this == CAPITAL and kinds[i - 1] < NUMBER and kinds[i + 2] < NUMBER)
        )
    at = i + 1 if this >= NUMBER else i
    is_link = kinds[at] in (POINT, HYPHEN, LINK)
    return is_link and kinds[at - 1] >= NUMBER and kinds[at + 1] >= NUMBER


@kernel
def fence(constraints: np.ndarray, start: int, end: int, inside: int) -> None:
    """Make start:end one word."""
    for i in range(start, end - 1):
        constraints[i] = inside
    constraints[start - 1] = constraints[end - 1] = (
        CUT  # index -1 is the end of the text, a cut already
    )
