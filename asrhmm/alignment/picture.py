"""A spectrogram under an alignment's labels."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
from matplotlib import colormaps, font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from pypinyin import lazy_pinyin

from asrhmm.alignment.results import Alignment, Character
from asrhmm.audio.samples import SAMPLE_RATE
from asrhmm.errors import InputError
from asrhmm.phonetics.pinyin import marked
from asrhmm.recognize.results import Word

W = TypeVar("W", bound=Word)
SECONDS = 12
_CHINESE_FONTS = ("CJK", "Source Han", "WenQuanYi", "PingFang", "Heiti", "YaHei", "SimHei")


def draw(alignment: Alignment, blocks: Iterable[np.ndarray], path: Path, start: float) -> None:
    """Draw SECONDS of the recording from `start`, with its words, characters and scores.

    `blocks` are the recording's 16 kHz samples. Without a Chinese font the labels are pinyin.
    """
    samples = _excerpt(blocks, round(start * SAMPLE_RATE))
    if len(samples) < 512:
        raise InputError(f"the recording has no audio to draw at {start} s")
    end = start + len(samples) / SAMPLE_RATE
    tiers = {"words": alignment.transcript.words, "characters": alignment.characters}
    tiers |= {"phones": alignment.phones} if alignment.phones else {}
    fonts = sorted(n for n in font_manager.get_font_names() if any(f in n for f in _CHINESE_FONTS))
    font = next((name for name in fonts if "Sans CJK SC" in name), fonts[0] if fonts else None)

    figure = Figure(figsize=(2 + 2.2 * (end - start), 5.5), layout="constrained")
    heights = [6, *[1] * len(tiers), 2]
    top, *rows, bottom = figure.subplots(len(heights), sharex=True, height_ratios=heights)
    dither = np.random.default_rng(0).normal(0, 1e-6, len(samples))  # silence has no logarithm
    *_, image = top.specgram(
        samples + dither,
        NFFT=256,
        Fs=SAMPLE_RATE,
        noverlap=192,
        xextent=(start, end),
        cmap="gray_r",
    )
    image.set_clim(image.get_clim()[1] - 65)
    top.set(ylabel="Hz", xlim=(start, end))
    for disagreement in alignment.disagreements:
        top.axvspan(disagreement.start - 0.02, disagreement.end + 0.02, color="red", alpha=0.2)
    for axes, (name, labels) in zip(rows, tiers.items(), strict=True):
        axes.set(yticks=[])
        axes.set_ylabel(name, rotation=0, ha="right", va="center")
        for label in _between(labels, start, end):
            axes.axvspan(label.start, label.end, facecolor="#dbe9f6", edgecolor="gray")
            text = label.text if font else " ".join(lazy_pinyin(label.text))
            style = {"fontsize": 8, "rotation": 90} if name == "phones" else {"fontsize": 12}
            axes.text(
                (label.start + label.end) / 2,
                0.5,
                text,
                style,
                family=font,
                parse_math=False,
                ha="center",
                va="center",
            )
    _draw_scores(bottom, _between(alignment.characters, start, end))
    bottom.set_xlabel("seconds")
    figure.savefig(path, dpi=110)


def _between(labels: Sequence[W], start: float, end: float) -> list[W]:
    """Those that were spoken. The others may be thousands, and show as a disagreement."""
    return [w for w in labels if w.confidence and start <= (w.start + w.end) / 2 <= end]


def _draw_scores(axes: Axes, characters: list[Character]) -> None:
    """Each score out of 100 on its colour, and for a flagged syllable what was heard instead."""
    axes.set(yticks=[])
    axes.set_ylabel("pinyin\nscore\nheard", rotation=0, ha="right", va="center")
    for each in characters:
        if each.score is not None:
            colour = colormaps["RdYlGn"](0.15 + 0.65 * each.score)
            axes.axvspan(each.start, each.end, facecolor=colour, edgecolor="gray", alpha=0.8)
            lines = (
                marked(each.pinyin),
                f"{100 * each.score:.0f}",
                (marked(each.heard) if each.heard else "?") * each.flagged,
            )
            middle = (each.start + each.end) / 2
            axes.text(middle, 0.5, "\n".join(lines), fontsize=9, ha="center", va="center")


def _excerpt(blocks: Iterable[np.ndarray], skip: int) -> np.ndarray:
    samples = np.zeros(0, np.float32)
    for block in blocks:
        samples, skip = np.concatenate([samples, block[skip:]]), max(skip - len(block), 0)
        if len(samples) >= SECONDS * SAMPLE_RATE:
            break
    return samples[: SECONDS * SAMPLE_RATE]
