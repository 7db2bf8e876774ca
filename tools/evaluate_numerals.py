"""Spell out a tagged corpus's figures, write them again, and see what else the grammar touches.

    python tools/evaluate_numerals.py DATA/text/tagged/pd1998-dev.txt.xz [--show]

A figure is restored if its word comes back as printed. Words in characters that get rewritten are
counted apart where the corpus tags them as numerals or times, which is a matter of style, and
where it does not, which is corruption.
"""

import argparse
import re
import time
import unicodedata
from collections import Counter
from pathlib import Path

from asrhmm.text.numerals import write_numerals
from asrhmm.text.spoken import spell_numerals
from asrhmm.textfiles import read_lines

NUMERALS = re.compile("[零一二两三四五六七八九十百千万亿]")


def read_paragraph(line: str) -> list[tuple[str, str]]:
    tokens = (token.lstrip("[").rpartition("/") for token in line.split()[1:])
    return [
        (re.sub(r"(?<=\d)·", ".", unicodedata.normalize("NFKC", word)), tag.partition("]")[0])
        for word, _, tag in tokens
    ]


def judge(printed: str, spoken: str, written: str, tags: set[str]) -> str:
    if re.search(r"\d", printed):
        outcomes = {spoken: "figure left as spoken", printed: "figure restored"}
        return outcomes.get(written, "figure written otherwise")
    if written == printed:
        return "characters kept"
    return "characters rewritten as a number" if tags & {"m", "t"} else "characters corrupted"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--show", action="store_true", help="list each word that changed")
    args = parser.parse_args()

    outcomes, seconds, total = Counter(), 0.0, 0
    write_numerals([])
    for paragraph in map(read_paragraph, read_lines(args.corpus)):
        printed = [word for word, _ in paragraph]
        spoken = [spell_numerals(word) for word in printed]
        seconds -= time.process_time()
        result = write_numerals(spoken)
        seconds += time.process_time()
        total, end = total + len(spoken), 0
        for written, count in result:
            start, end = end, end + count
            before, said = "".join(printed[start:end]), "".join(spoken[start:end])
            if NUMERALS.search(said):
                outcome = judge(before, said, written, {tag for _, tag in paragraph[start:end]})
                outcomes[outcome] += 1
                if args.show and written != before:
                    context = printed[max(start - 2, 0) : end + 2]
                    print(outcome, before, written, " ".join(context), sep="\t")
    for outcome, count in sorted(outcomes.items()):
        print(f"{count:7} {outcome}")
    print(f"{total / seconds:,.0f} words per CPU second")


if __name__ == "__main__":
    main()
