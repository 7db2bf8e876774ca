"""Running the recipe on a corpus, with a checkpoint after every stage."""

import hashlib
import json
import random
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import joblib
import numpy as np

from asrhmm import storage
from asrhmm.acoustic.model import load_phones, save_phones
from asrhmm.acoustic.projection import Projection
from asrhmm.errors import InputError
from asrhmm.training.acoustic.passes import Classic
from asrhmm.training.acoustic.recipe import Recipe, Trainer
from asrhmm.training.acoustic.shards import CLIPS, Shard, speech_mean
from asrhmm.training.corpora import Utterance

History = list[tuple[str, str, float]]  # stage, measure, value


def train_classic(
    utterances: Sequence[Utterance],
    work: Path,
    recipe: Recipe,
    *,
    jobs: int = 1,
    score: Callable[[Path], float] | None = None,
    say: Callable[[str], None] = lambda _: None,
) -> tuple[Classic, History]:
    """Train, or take up a run that `work` holds. `score` gives the CER of a saved model."""
    utterances = random.Random(0).sample(utterances, len(utterances))
    work = work.resolve() / _fingerprint([repr(utterance) for utterance in utterances])
    prior = speech_mean(utterances[:CLIPS])
    history: History = []

    def report(measure: str, value: float) -> None:
        history.append((stage.name, measure, float(value)))
        say(f"  {measure} {value:.3f}")

    with joblib.Parallel(jobs, return_as="generator", batch_size=1, max_nbytes=None) as parallel:
        trainer = Trainer(
            _write_shards(utterances, prior, work, parallel, say), recipe, parallel, report
        )
        stages, model = trainer.stages(), trainer.flat_start(prior)
        run = work / _fingerprint(asdict(replace(recipe, mmi_passes=0)))
        for number, stage in enumerate(stages, 1):
            checkpoint = run / f"stage-{number}"
            say(f"[{number}/{len(stages)}] {stage.name}")
            if not (checkpoint / "history").exists():
                save_classic(checkpoint, stage.run(model))
                if score and stage.is_milestone:
                    report("dev CER", score(checkpoint))
                storage.save(checkpoint / "history", "history", {}, history=history)
            model = load_classic(checkpoint)
            history[:] = map(
                tuple, storage.load(checkpoint / "history", "history").settings["history"]
            )
    return model, history


def save_classic(folder: Path, model: Classic) -> None:
    compact = {
        name: getattr(model.gaussians, name).astype(np.float32) for name in ("means", "variances")
    }
    model.transform.save(folder / "transform")
    save_phones(folder / "phones", replace(model.gaussians, **compact), model.topology)


def load_classic(folder: Path) -> Classic:
    return Classic(Projection.load(folder / "transform"), *load_phones(folder / "phones"))


def _write_shards(
    utterances: Sequence[Utterance],
    prior: np.ndarray,
    work: Path,
    parallel: joblib.Parallel,
    say: Callable[[str], None],
) -> list[Shard]:
    shards = {
        start: Shard(work / f"shard-{start // CLIPS}") for start in range(0, len(utterances), CLIPS)
    }
    jobs = [
        joblib.delayed(shard.write)(utterances[start : start + CLIPS], prior, seed=start)
        for start, shard in shards.items()
        if not shard.exists()
    ]
    for done, _ in enumerate(parallel(jobs), len(shards) - len(jobs) + 1):
        say(f"features: shard {done} of {len(shards)}")
    usable = []
    for shard in shards.values():
        clips, skipped = shard.summary()
        usable += [shard] if clips else []
        for reason in skipped:
            say(f"skipped {reason}")
    if not usable:
        raise InputError("the corpus has no usable clip")
    return usable


def _fingerprint(value: object) -> str:
    """Names the work of one corpus or recipe, so that another never takes it up."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]
