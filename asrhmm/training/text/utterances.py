"""Short utterances: single words and brief replies.

People say them to a recogniser all the time. Running text has few, and training keeps only one
copy of each sentence, so they are made from the text's common words and opening clauses.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from asrhmm.text.normalize.spoken import HAN, MARKS

_WORDS, _REPLIES = 30_000, 5_000
_OPENING_CLAUSE = re.compile(f"(?m)^[{HAN}]{{1,4}}[，。？]")
_LEAST_COUNT = 3  # in a source; also the fewest copies, as smoothing discounts rarer n-grams more


def lone_words(word_counts: Iterable[Counter[str]]) -> list[str]:
    """The common words of some sources, each repeated by how common it is.

    Single Chinese characters are left out, since most of them never stand alone.
    """
    is_left_out = re.compile(f"[{HAN}{MARKS}A-Z\n\ufffd]|.*〓.*").fullmatch
    sources = (Counter({w: n for w, n in c.items() if not is_left_out(w)}) for c in word_counts)
    return _commonest(sources, _WORDS)


def replies(sources: Iterable[Sequence[str]]) -> list[str]:
    """The short clauses that open spoken sentences, as sentences, repeated like `lone_words`."""
    clauses = (_OPENING_CLAUSE.findall("\n".join(sentences)) for sentences in sources)
    return _commonest((Counter(c.replace("，", "。") for c in each) for each in clauses), _REPLIES)


def _commonest(sources: Iterable[Counter[str]], size: int) -> list[str]:
    """Sources count alike. Copies follow the square root of frequency, which helps the rare."""
    shares: defaultdict[str, float] = defaultdict(float)
    for counts in sources:
        total = counts.total()
        for text, count in counts.items():
            if count >= _LEAST_COUNT:
                shares[text] += count / total
    chosen = sorted(shares, key=lambda text: -shares[text])[:size]
    return [
        text
        for text in chosen
        for _ in range(round(_LEAST_COUNT * math.sqrt(shares[text] / shares[chosen[-1]])))
    ]
