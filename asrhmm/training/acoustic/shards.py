"""A corpus as shards of features on disk, so that memory does not grow with the corpus.

Each clip is stored as it is and in two copies with perturbed speed and vocal-tract length. Most
corpora have mainly low or mainly high voices, so one copy is always shifted to the other kind.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soxr

from asrhmm import storage
from asrhmm.acoustic.transforms.lda import CEPSTRA, CONTEXT, Normaliser, splice
from asrhmm.audio.features import COEFFICIENTS, FrontEnd
from asrhmm.audio.samples import SAMPLE_RATE
from asrhmm.errors import InputError
from asrhmm.phonetics.phones import syllable_phones
from asrhmm.training.corpora import Utterance
from asrhmm.training.transcripts import syllables

CLIPS = 120  # in a shard
LONGEST_CLIP = 60  # seconds; aligning takes memory that grows with the square of the length
_HIGH_VOICE = np.log(170)
_FEWEST_FRAMES = 10  # for each syllable, below which a transcript cannot belong to its clip


@dataclass(frozen=True)
class Shard:
    folder: Path

    def exists(self) -> bool:
        return self.folder.exists()

    def write(self, utterances: Sequence[Utterance], prior: np.ndarray, seed: int) -> None:
        random = np.random.default_rng(seed)
        rows: list[np.ndarray] = []
        phones: list[np.ndarray] = []
        skipped = []
        for utterance in utterances:
            try:
                samples, spoken = _usable(utterance)
            except InputError as error:
                skipped.append(str(error))
                continue
            for frames in _voices(samples, random):
                normalised = Normaliser(prior).accept(frames).astype(np.float16)
                rows.append(np.pad(normalised, [(CONTEXT, CONTEXT), (0, 0)], mode="edge"))
                phones.append(spoken)
        arrays = {
            "rows": np.concatenate(rows or [np.zeros(0)]),
            "phones": np.concatenate(phones or [np.zeros(0)]),
            "row_ends": np.cumsum([len(part) for part in rows], dtype=int),
            "phone_ends": np.cumsum([len(part) for part in phones], dtype=int),
        }
        storage.save(self.folder, "shard", arrays, skipped=skipped, clips=len(rows))

    def summary(self) -> tuple[int, list[str]]:
        """How many clips it holds, and why others were left out."""
        settings = storage.load(self.folder, "shard").settings
        return settings["clips"], settings["skipped"]

    def utterances(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each clip's spliced frames, and its rows (initial, final)."""
        arrays = storage.load(self.folder, "shard").arrays
        rows = np.split(arrays["rows"].astype(np.float32), arrays["row_ends"])[:-1]
        phones = np.split(arrays["phones"], arrays["phone_ends"])[:-1]
        return zip(map(splice, rows), phones, strict=True)

    def save_alignment(self, contexts: np.ndarray) -> None:
        np.save(self.folder / "alignment.npy", contexts.astype(np.uint8))

    def alignment(self) -> np.ndarray:
        """Each frame's HMM state as a context, which any tree can map to a pdf."""
        return np.load(self.folder / "alignment.npy")

    def frames(self, projection: np.ndarray | None = None) -> np.ndarray:
        spliced = (frames for frames, _ in self.utterances())
        return np.concatenate([x if projection is None else x @ projection.T for x in spliced])


def speech_mean(utterances: Sequence[Utterance]) -> np.ndarray:
    """The mean cepstrum and pitch of voiced frames, where running normalisation starts."""
    means = []
    for utterance in utterances:
        try:
            means.append(_voiced_mean(_features(_usable(utterance)[0])))
        except InputError:
            continue  # reported when its shard is written
    if not means:
        raise InputError(f"none of the first {len(utterances)} clips is usable")
    return np.mean(means, axis=0)


def _usable(utterance: Utterance) -> tuple[np.ndarray, np.ndarray]:
    samples = utterance.read()
    try:
        spoken = _with_sandhi(utterance.text)
        if len(samples) > LONGEST_CLIP * SAMPLE_RATE:
            raise InputError(f"longer than {LONGEST_CLIP} s")
        if not 0 < len(spoken) * _FEWEST_FRAMES < 100 * len(samples) / SAMPLE_RATE:
            raise InputError("the transcript is empty or too long for the audio")
    except InputError as error:
        raise InputError(f"{utterance.path}: {error}") from None
    return samples, np.array([syllable_phones(syllable) for syllable in spoken])


def _with_sandhi(text: str) -> list[str]:
    """Within a clause, a third tone before another is said as a second."""
    clauses = re.split("[，。？！、；]", text)
    pronunciations = (" ".join(syllables(clause)) for clause in clauses if re.search(r"\w", clause))
    return [s for line in pronunciations for s in re.sub(r"3(?= [a-z]+3)", "2", line).split()]


def _voices(samples: np.ndarray, random: np.random.Generator) -> Iterator[np.ndarray]:
    original = _features(samples)
    yield original
    nearby = random.uniform(0.9, 1.1), random.uniform(0.95, 1.05)
    if _voiced_mean(original)[-1] > _HIGH_VOICE:
        opposite = random.uniform(0.92, 1.05), random.uniform(0.88, 0.96)
    else:
        opposite = random.uniform(1.03, 1.16), random.uniform(1.03, 1.1)
    for speed, warp in (nearby, opposite):
        perturbed = soxr.resample(samples, SAMPLE_RATE * speed, SAMPLE_RATE)
        perturbed *= 10 ** random.uniform(-0.5, 0.2)
        if random.random() < 0.05:  # edited and synthesised audio has digital silence
            perturbed = np.pad(perturbed, random.integers(0, SAMPLE_RATE // 2, 2))
        yield _features(perturbed, warp)


def _features(samples: np.ndarray, warp: float = 1.0) -> np.ndarray:
    front_end = FrontEnd(pitch=True, warp=round(warp, 2))
    return np.concatenate([front_end.accept(samples), front_end.finish()])


def _voiced_mean(frames: np.ndarray) -> np.ndarray:
    loud = frames[frames[:, 0] >= np.quantile(frames[:, 0], 0.7)]
    weights = np.maximum(loud[:, COEFFICIENTS] - 0.6, 1e-3)
    return np.average(loud[:, [*range(CEPSTRA), COEFFICIENTS + 1]], axis=0, weights=weights)
