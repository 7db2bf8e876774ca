"""Choose everyday sentences to synthesise, favouring the syllables that a speech corpus lacks.

    python tools/choose_sentences.py DATA > everyday-train.txt

DATA is the data folder. A line holds a few sentences, because the synthesiser spends over a second
on the silence around each clip. No line shares a sentence, or five characters in a row, with
everyday-dev.txt.
"""

import argparse
import heapq
import lzma
import random
import re
import string
from collections import Counter
from collections.abc import Iterator
from itertools import islice, pairwise
from math import log
from pathlib import Path

from pypinyin import Style, lazy_pinyin

from asrhmm.text.normalize.scripts import to_simplified

SOURCES = ("tatoeba", "dialogues", "home-commands")
SENTENCE = re.compile(r"[一-鿿][一-鿿，]{1,17}[。？！]")
STOCK_NAMES = ("汤姆", "玛丽", "玛莉")  # in a large share of Tatoeba
CANDIDATES, CHOSEN = 45000, 3600
DIGITS_EVERY, LETTERS_EVERY = 12, 30  # lines


def units(text: str) -> list[str]:
    """Syllables and pairs of them: the encoder has learnt which syllables follow which."""
    syllables = lazy_pinyin(text, Style.TONE3, errors="ignore", neutral_tone_with_five=True)
    return [*syllables, *map(" ".join, pairwise(["^", *syllables, "$"]))]


def bare(text: str) -> str:
    return re.sub(r"\(.*?\)|\W", "", text)


def read_candidates(data: Path, dice: random.Random) -> list[str]:
    held_out = Path(__file__).with_name("everyday-dev.txt").read_text("utf-8").split()
    held_out = {bare(line) for line in held_out}
    pieces = {line[i : i + 5] for line in held_out for i in range(max(len(line) - 4, 1))}
    unwanted = re.compile("|".join([*STOCK_NAMES, *(piece for piece in pieces if len(piece) > 3)]))
    sentences = set()
    for source in SOURCES:
        with lzma.open(data / f"text/raw/open/{source}.txt.xz", "rt", encoding="utf-8") as file:
            for line in file:
                for sentence in re.findall(
                    r"[^。？！]+[。？！]", to_simplified(line.strip()) + "。"
                ):
                    words = bare(sentence)
                    if words not in held_out and not unwanted.search(words):
                        sentences.add(sentence.replace("甚么", "什么"))
    return dice.sample(sorted(filter(SENTENCE.fullmatch, sentences)), CANDIDATES)


def by_need(candidates: list[str], heard: Counter[str]) -> Iterator[str]:
    """Greedily, the sentences whose units are common in everyday text but have been heard least."""
    contents = {sentence: units(sentence) for sentence in candidates}
    wanted = Counter(unit for content in contents.values() for unit in content)

    def cost(sentence: str) -> float:
        gain = sum(
            log(wanted[u]) / (2 + heard[u]) ** 0.7 for u in dict.fromkeys(contents[sentence])
        )
        return -gain / (len(contents[sentence]) + 6)

    heap = sorted((cost(sentence), sentence) for sentence in candidates)
    while heap:
        _, sentence = heapq.heappop(heap)
        if heap and cost(sentence) > heap[0][0]:
            heapq.heappush(heap, (cost(sentence), sentence))
        else:
            heard.update(contents[sentence])
            yield sentence


def digit_strings(dice: random.Random) -> str:
    digits = [f"零{one}二三四五六七八九" for one in "一一幺"]
    groups = (dice.choices(dice.choice(digits), k=dice.randint(3, 8)) for _ in range(3))
    return "，".join(map("".join, groups)) + "。"


def letter_strings(dice: random.Random) -> str:
    groups = (dice.sample(string.ascii_uppercase, dice.randint(1, 3)) for _ in range(4))
    frames = dice.sample(["{}", "{}", "{}区", "{}座", "{}型", "是{}", "按{}键", "这个{}的"], 4)
    return "，".join(map(str.format, frames, map("".join, groups))) + "。"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    data, dice = parser.parse_args().data, random.Random(0)

    rows = (data / "speech/train.tsv").read_text("utf-8").splitlines()[1:]
    heard = Counter(unit for row in rows for unit in units(row.split("\t")[-1]))
    sentences, number = islice(by_need(read_candidates(data, dice), heard), CHOSEN), 0
    while line := "".join(islice(sentences, dice.randint(2, 4))):
        print(line)
        if (number := number + 1) % DIGITS_EVERY == 0:
            print(digit_strings(dice))
        if number % LETTERS_EVERY == 0:
            print(letter_strings(dice))


if __name__ == "__main__":
    main()
