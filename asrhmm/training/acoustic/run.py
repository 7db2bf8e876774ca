"""Running the recipe on a corpus, with a checkpoint after every stage."""

import contextlib
import hashlib
import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from asrhmm.acoustic.model import load_phones, save_phones
from asrhmm.acoustic.transforms.lda import Projection
from asrhmm.audio.samples import SAMPLE_RATE
from asrhmm.drafts import revising
from asrhmm.errors import InputError
from asrhmm.evaluation.cer import ErrorCounts, count_errors
from asrhmm.recognize.recognizer import Recognizer
from asrhmm.training.acoustic.history import History
from asrhmm.training.acoustic.parallel import Map, runner
from asrhmm.training.acoustic.passes import Classic
from asrhmm.training.acoustic.recipe import GmmRecipe, GmmTrainer
from asrhmm.training.acoustic.shards import CLIPS, Shard, speech_mean
from asrhmm.training.assemble import CLASSIC, assemble
from asrhmm.training.corpora import Utterance

_DEV_CLIPS = 200

_LEAST_FLOAT16_VARIANCE = 1e-4


def train_classic(
    utterances: Sequence[Utterance],
    output: Path,
    recipe: GmmRecipe,
    *,
    dev: Sequence[Utterance] = (),
    jobs: int = 1,
    scheduler: str | None = None,
    say: Callable[[str], None] = lambda _: None,
) -> None:
    """Write a model directory, resuming from this corpus's checkpoints in `output/work`."""
    utterances = random.Random(0).sample(utterances, len(utterances))
    dev = random.Random(0).sample(dev, min(len(dev), _DEV_CLIPS))
    work = output.resolve() / "work" / _fingerprint(utterances)
    run = work / _fingerprint([replace(recipe, discriminative=False)])
    prior, history = speech_mean(utterances[:CLIPS]), History(say)

    with threadpool_limits(1), runner(jobs, scheduler) as apply:
        trainer = GmmTrainer(
            _write_shards(utterances, prior, work, apply, say), recipe, apply, history.add
        )
        stages, model = trainer.stages(), trainer.flat_start(prior)
        for number, stage in enumerate(stages, 1):
            checkpoint = run / f"stage-{number}"
            history.begin(stage.name, f"{number}/{len(stages)}")
            if not (checkpoint / "history").exists():
                _save(checkpoint, model := stage.run(model))
                if dev and stage.is_milestone:
                    history.add("dev CER", _error_rate(model, dev, run / "trial"))
                history.save(checkpoint / "history")
                history.draw(output / "training.png")
            model = Classic(
                Projection.load(checkpoint / "transform"), *load_phones(checkpoint / "phones")
            )
            trainer.results.append(model)
            history.load(checkpoint / "history")
    _install(model, output)


def _save(folder: Path, model: Classic, precision: type[np.floating] = np.float32) -> None:
    gaussians = model.gaussians
    means, variances = gaussians.means.astype(precision), gaussians.variances.astype(precision)
    model.transform.save(folder / "transform")
    save_phones(
        folder / "phones", replace(gaussians, means=means, variances=variances), model.topology
    )


def _install(model: Classic, folder: Path) -> None:
    # Before LDA, the variances of pitch's differences are too small for float16 to invert.
    is_small = model.gaussians.variances.min() < _LEAST_FLOAT16_VARIANCE
    with revising(folder) as draft:
        _save(draft, model, np.float32 if is_small else np.float16)
        CLASSIC.save(draft / "tuning")
        assemble(draft)


def _error_rate(model: Classic, dev: Sequence[Utterance], folder: Path) -> float:
    _install(model, folder)
    recognizer, total = Recognizer(folder), ErrorCounts()
    for utterance in dev:
        with contextlib.suppress(InputError):  # an unreadable clip should not end hours of training
            heard = recognizer.transcribe(utterance.read(), SAMPLE_RATE, verbatim=True)
            total += count_errors(utterance.text, heard.text)
    return total.cer


def _write_shards(
    utterances: Sequence[Utterance],
    prior: np.ndarray,
    work: Path,
    apply: Map,
    say: Callable[[str], None],
) -> list[Shard]:
    starts = range(0, len(utterances), CLIPS)
    shards = [Shard(work / f"shard-{number}") for number in range(len(starts))]
    jobs = [
        partial(shard.write, utterances[start : start + CLIPS], prior, seed=start)
        for start, shard in zip(starts, shards, strict=True)
        if not shard.exists()
    ]
    for done, _ in enumerate(apply(jobs), len(shards) - len(jobs) + 1):
        say(f"features: shard {done} of {len(shards)}")
    usable = []
    for shard in shards:
        clips, skipped = shard.summary()
        usable += [shard] if clips else []
        for reason in skipped:
            say(f"skipped {reason}")
    return usable


def _fingerprint(values: Iterable[object]) -> str:
    """A hash of a corpus or recipe, so that a run never resumes from another's checkpoints."""
    digest = hashlib.sha256()
    for value in values:
        digest.update(ascii(value).encode())
    return digest.hexdigest()[:12]
