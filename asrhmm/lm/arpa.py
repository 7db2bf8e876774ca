"""Write a back-off model in the ARPA format that SRILM, KenLM and Kaldi read."""

from collections.abc import Sequence
from typing import TextIO

import numpy as np

from asrhmm.lm.backoff import Table

_BATCH = 1 << 16
_NEVER = -99  # ARPA's log probability for <s>, which is never predicted


def write_arpa(model: list[Table], names: Sequence[str], boundary: int, file: TextIO) -> None:
    """`names` are the symbols' tokens. `boundary` is <s> as a history and </s> elsewhere."""
    last_names = np.array(names, object)
    first_names = last_names.copy()
    first_names[boundary], last_names[boundary] = "<s>", "</s>"
    file.write("\\data\\\n")
    for order, table in enumerate(model[1:], 1):
        file.write(f"ngram {order}={len(table) + (order == 1)}\n")
    for order, table in enumerate(model[1:], 1):
        file.write(f"\n\\{order}-grams:\n")
        backoffs = np.log10(table.backoffs)
        if order == 1:
            weight = f"\t{backoffs[boundary]:.5f}" if len(model) > 2 else ""
            file.write(f"{_NEVER}\t<s>{weight}\n")
            backoffs[boundary] = 0
        for start in range(0, len(table), _BATCH):
            batch = slice(start, start + _BATCH)
            columns, rows = [], np.arange(start, min(start + _BATCH, len(table)))
            for level in range(order, 0, -1):
                rows, symbols = np.divmod(model[level].keys[rows], 1 << 16)
                columns.append((last_names if level == order else first_names)[symbols].tolist())
            entries = zip(
                np.log10(table.probabilities[batch]).tolist(),
                map(" ".join, zip(*columns[::-1], strict=True)),
                backoffs[batch].tolist(),
                strict=True,
            )
            file.writelines(
                f"{score:.5f}\t{tokens}\t{weight:.5f}\n" if weight else f"{score:.5f}\t{tokens}\n"
                for score, tokens, weight in entries
            )
    file.write("\n\\end\\\n")
