"""Conversion between simplified and traditional characters by OpenCC's dictionaries.

This is the package's only use of OpenCC. `traditional` and `simplified` add context to it, for
the few characters whose form a dictionary cannot settle.
"""

from functools import cache

from opencc import OpenCC

_converter = cache(OpenCC)


def to_simplified(text: str, *, taiwan: bool = False) -> str:
    """`text` in simplified characters. `taiwan` also converts Taiwan's variants, such as 著.

    >>> to_simplified("頭髮")
    '头发'
    """
    return _converter("tw2s" if taiwan else "t2s").convert(text)


def to_traditional(text: str) -> str:
    """`text` in Taiwan's traditional characters. `asrhmm.traditional` makes fewer errors.

    >>> to_traditional("头发")
    '頭髮'
    """
    return _converter("s2tw").convert(text)
