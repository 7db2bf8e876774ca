"""A spectrogram under an alignment's labels."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from matplotlib import font_manager
from matplotlib.figure import Figure
from pypinyin import lazy_pinyin

from asrhmm.alignment.aligner import Alignment
from asrhmm.audio.samples import SAMPLE_RATE
from asrhmm.errors import InputError

SECONDS = 12
_CHINESE_FONTS = ("CJK", "Source Han", "WenQuanYi", "PingFang", "Heiti", "YaHei", "SimHei")


def draw(alignment: Alignment, blocks: Iterable[np.ndarray], path: Path, start: float) -> None:
    """SECONDS from `start`. Without a Chinese font, words are labelled in pinyin."""
    samples = _excerpt(blocks, round(start * SAMPLE_RATE))
    if len(samples) < 512:
        raise InputError(f"the recording has no audio to draw at {start} s")
    end = start + len(samples) / SAMPLE_RATE
    tiers = {"words": alignment.transcript.words, "characters": alignment.characters}
    tiers |= {"phones": alignment.phones} if alignment.phones else {}
    fonts = sorted(n for n in font_manager.get_font_names() if any(f in n for f in _CHINESE_FONTS))
    font = next((name for name in fonts if "Sans CJK SC" in name), fonts[0] if fonts else None)

    figure = Figure(figsize=(2 + 2.2 * (end - start), 4.5), layout="constrained")
    top, *rows = figure.subplots(1 + len(tiers), sharex=True, height_ratios=[6] + [1] * len(tiers))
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
        for label in (label for label in labels if start <= (label.start + label.end) / 2 <= end):
            colour = "#dbe9f6" if label.confidence else "#f6c8c8"
            axes.axvspan(label.start, label.end, facecolor=colour, edgecolor="gray")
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
    rows[-1].set_xlabel("seconds")
    figure.savefig(path, dpi=110)


def _excerpt(blocks: Iterable[np.ndarray], skip: int) -> np.ndarray:
    samples = np.zeros(0, np.float32)
    for block in blocks:
        samples, skip = np.concatenate([samples, block[skip:]]), max(skip - len(block), 0)
        if len(samples) >= SECONDS * SAMPLE_RATE:
            break
    return samples[: SECONDS * SAMPLE_RATE]
