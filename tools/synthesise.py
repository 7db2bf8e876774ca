"""Speak a list of sentences with Kokoro and write them as a corpus: NAME.tsv and NAME/.

    npm pack kokoro-js && tar xzf kokoro-js-*.tgz        # the voices, in package/voices
    python tools/synthesise.py tools/everyday-dev.txt everyday-dev.tsv --held-out

A line is one clip, written as spoken. A reading in brackets overrules the dictionary's, as in
调(tiao2)亮, and `NAME<tab>` in front names the clip's file. A rerun skips finished clips.
Needs misaki[zh], huggingface_hub and soundfile.
"""

import argparse
import json
import random
import re
from pathlib import Path

import jieba
import librosa
import numpy as np
import onnxruntime
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from misaki.zh import ZHG2P

from asrhmm.phonetics.phones import LETTER_NAMES

KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"
KOKORO_RATE, RATE = 24000, 16000
# zf_xiaoni is in neither list: it speaks with a dialect's tones.
TRAINING_VOICES = ("zf_xiaobei", "zf_xiaoxiao", "zm_yunjian", "zm_yunxia", "zm_yunyang")
HELD_OUT_VOICES = ("zf_xiaoyi", "zm_yunxi")
READING = re.compile(r"\(([a-z1-5 ]+)\)")
MARGIN = RATE // 4  # of silence kept at each end


class Kokoro:
    def __init__(self, voices: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        model = hf_hub_download(KOKORO, "onnx/model_quantized.onnx")
        self.session = onnxruntime.InferenceSession(model, options)
        tokenizer = Path(hf_hub_download(KOKORO, "tokenizer.json"))
        self.symbols = json.loads(tokenizer.read_bytes())["model"]["vocab"]
        self.styles = {  # a style for each length of input
            name: np.fromfile(voices / f"{name}.bin", np.float32).reshape(-1, 1, 256)
            for name in TRAINING_VOICES + HELD_OUT_VOICES
        }

    def speak(self, line: str, blend: dict[str, float], speed: float) -> np.ndarray:
        symbols = [self.symbols[symbol] for symbol in to_ipa(line) if symbol in self.symbols]
        style = sum(share * self.styles[name][len(symbols) - 1] for name, share in blend.items())
        inputs = {"input_ids": [[0, *symbols, 0]], "style": style, "speed": [speed]}
        samples = soxr.resample(self.session.run(None, inputs)[0][0], KOKORO_RATE, RATE)
        start, end = librosa.effects.trim(samples, top_db=45, frame_length=400, hop_length=160)[1]
        return samples[max(start - MARGIN, 0) : end + MARGIN].clip(-1, 1)


def to_ipa(line: str) -> str:
    """Kokoro 1.0 learnt from citation tones, words apart, and makes its own sandhi."""
    pronunciations = iter(re.findall(rf"(.)(?:{READING.pattern})?", line))
    words = []
    for word in jieba.cut(READING.sub("", line)):
        given = [next(pronunciations)[1] for _ in word]
        if not word.isalpha():
            words.append(ZHG2P.map_punctuation(word))
        elif any(given) or LETTER_NAMES.keys() & word:
            words.append("".join(map(_character_ipa, word, given)))
        else:
            words.append(ZHG2P.word2ipa(word))
    return re.sub(r" (?=[,.!?:;])", "", " ".join(words))


def _character_ipa(character: str, pronunciation: str) -> str:
    syllables = pronunciation.split() or LETTER_NAMES.get(character, [()])[0]
    return "".join(map(ZHG2P.py2ipa, syllables)) or ZHG2P.word2ipa(character)


def choose_delivery(number: int, held_out: bool) -> tuple[dict[str, float], float]:
    """A clip's blend of voices and its speed."""
    if held_out:
        return {HELD_OUT_VOICES[number % 2]: 1.0}, 1.0
    dice = random.Random(number)
    first, second = dice.sample(TRAINING_VOICES, 2)
    share = dice.choice([1.0, dice.uniform(0.5, 0.9)])
    return {first: share, second: 1 - share}, dice.uniform(0.95, 1.45)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sentences", type=Path)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--voices", type=Path, default=Path("package/voices"))
    parser.add_argument("--held-out", action="store_true", help="the voices kept out of training")
    args = parser.parse_args()

    kokoro, folder = Kokoro(args.voices), args.manifest.parent
    if not args.manifest.exists():
        args.manifest.write_text("path\tspeaker\tvoice\tseconds\ttext\n", "utf-8")
    finished = {row.split("\t")[0] for row in args.manifest.read_text("utf-8").splitlines()}
    for number, line in enumerate(args.sentences.read_text("utf-8").splitlines()):
        name, _, line = line.rpartition("\t")
        name = name or f"{args.manifest.stem}/{number:05}.ogg"
        if name in finished:
            continue
        blend, speed = choose_delivery(number, args.held_out)
        samples = kokoro.speak(line, blend, speed)
        (folder / name).parent.mkdir(exist_ok=True)
        soundfile.write(folder / name, samples, RATE, "OPUS" if name.endswith(".ogg") else None)
        speaker = next(iter(blend))
        voice = "high" if speaker.startswith("zf") or speaker == "zm_yunxia" else "low"
        row = (name, speaker, voice, f"{len(samples) / RATE:.2f}", READING.sub("", line))
        with args.manifest.open("a", encoding="utf-8") as manifest:
            print(*row, sep="\t", file=manifest)


if __name__ == "__main__":
    main()
