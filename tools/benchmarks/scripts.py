"""Simplify held-out traditional text with OpenCC, and compare it with the text that comes back."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from build_scripts import talks
from opencc import OpenCC

import asrhmm
from asrhmm.training.text.corpus import read_corpus
from asrhmm.training.text.scripts import Pair, paired
from benchmarks.page import Row

# Either form of each pair is in ordinary use for the same word. Model-written.
FREE_VARIANTS = (
    "台臺 裡裏 為爲 著着 線綫 眾衆 群羣 峰峯 床牀 啟啓 汙污 溼濕 祕秘 痴癡 恆恒 鉤鈎 麵麪 衛衞 "
    "偽僞 布佈 占佔 周週 雇僱 嘆歎 煙菸 鋪舖 鑑鑒 豔艷 梁樑 升昇 念唸 了瞭 劃畫 搜蒐 借藉 跡蹟 杯盃"
)
_FOLD = str.maketrans({pair[1]: pair[0] for pair in FREE_VARIANTS.split()})


def errors(pairs: Sequence[Pair], convert: Callable[[str], str]) -> tuple[int, int]:
    """Wrong characters: without free variants, and with all of them but 台 and 臺."""
    simplified, right = map("\n".join, zip(*pairs, strict=True))
    right, found = (text.replace("臺", "台") for text in (right, convert(simplified)))
    wrong = [(a, b) for a, b in zip(right, found, strict=True) if a != b]
    return sum(a.translate(_FOLD) != b.translate(_FOLD) for a, b in wrong), len(wrong)


def held_out(data: Path, part: str = "test") -> dict[str, list[Pair]]:
    """The treebank's sentences come from Wikipedia, and are used if they are there."""
    texts = {"talks": talks(data)[part]}
    for path in data.glob(f"text/traditional/zh_gsd-ud-{part}.conllu*"):
        texts["UD Chinese GSD"] = [sentence.text for sentence in read_corpus(path)]
    return {name: paired(lines) for name, lines in texts.items()}


def traditional(data: Path) -> Iterator[Row]:
    converters = {"asrhmm": asrhmm.traditional, "OpenCC": OpenCC("s2tw").convert}
    yield "Text", "Characters", "Converter", "Errors", "With free variants", "Million a CPU second"
    for name, pairs in held_out(data).items():
        size = sum(len(pair.traditional) for pair in pairs)
        for converter, convert in converters.items():
            convert("头发")
            start = time.process_time()
            convert("\n".join(pair.simplified for pair in pairs))
            speed = size / (time.process_time() - start) / 1e6
            yield name, f"{size:,}", converter, *errors(pairs, convert), f"{speed:.1f}"


def simplified(data: Path) -> Iterator[Row]:
    analyses: dict[str, Callable[[str], list]] = {
        "Words": lambda text: list(map(len, asrhmm.segment(text))),
        "Tags": lambda text: [tag for _, tag in asrhmm.tag(text)],
        "Pinyin": partial(asrhmm.pinyin, tones="numbers"),
    }
    yield "Text", "Lines", *analyses
    for name, pairs in held_out(data).items():
        same = (sum(f(a) == f(b) for a, b in pairs) / len(pairs) for f in analyses.values())
        yield name, f"{len(pairs):,}", *(f"{100 * share:.1f}" for share in same)
