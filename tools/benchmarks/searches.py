"""Each search that has a kernel of its own, beside the one lattice on the same job."""

import time
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from asrhmm import storage
from asrhmm.hmm import lattice, sparse, trellis
from asrhmm.text.bmes import BMES_TAGS
from asrhmm.text.model import TextModel
from asrhmm.text.segment import crf
from asrhmm.text.segment.constraints import CUT, OPEN
from asrhmm.text.segment.segmenters import NgramSegmenter, allowed_tags
from asrhmm.text.segment.tokenizer import Tokenizer
from asrhmm.textfiles import read_lines
from benchmarks.page import Row

Job = tuple[str, str, Callable[[], object], Callable[[], object]]


def searches(data: Path) -> Iterator[Row]:
    yield "Kernel", "Job", "Times as fast as the lattice"
    random = np.random.default_rng(0)
    for kernel, job, *ways in (*_phones(random), _tags(random), _crf(random), _two_pass(data)):
        own, general = (
            min(timeit.repeat(way, timer=time.process_time, number=3, repeat=3)) for way in ways
        )
        yield f"`{kernel}`", job, f"{general / own:.1f}"


def _phones(random: np.random.Generator, states: int = 300, steps: int = 1000) -> Iterator[Job]:
    """A left-to-right HMM, as in training and forced alignment."""
    each, scores = np.arange(states), -random.random((steps, states), np.float32)
    sources, targets = np.append(each, each[:-1]), np.append(each, each[1:])
    starts = np.where(each, -np.inf, 0)
    hmm = sparse.sparse_hmm(each, starts, starts[::-1], sources, targets, np.zeros(len(sources)))

    def paths() -> lattice.Lattice:
        rows = np.arange(steps, dtype=np.int32)[:, None] * states
        old, new = ((rows + side.astype(np.int32)).ravel() for side in (sources, targets))
        return lattice.Lattice(old, new + states, new, -scores.ravel()[new])

    job = f"{states} states in a row, {steps} frames"
    yield (
        "sparse.best_path",
        job,
        lambda: sparse.best_path(hmm, scores),
        lambda: lattice.best_path(paths()),
    )
    yield (
        "sparse.occupancies",
        job,
        lambda: sparse.occupancies(hmm, scores),
        lambda: lattice.choice_posteriors(paths(), scores.size),
    )


def _tags(random: np.random.Generator, tags: int = 45, words: int = 50) -> Job:
    start, moves, emissions = (random.normal(size=s) for s in (tags, (tags, tags), (words, tags)))
    closed = trellis.with_end_state(start, moves, emissions)
    return (
        "trellis.forward_backward",
        f"training a tagger: {tags} tags, {words} words",
        lambda: trellis.forward_backward(start, moves, emissions),
        lambda: lattice.choice_posteriors(lattice.from_trellis(*closed), emissions.size + 1),
    )


def _crf(random: np.random.Generator, length: int = 30_000) -> Job:
    scores = random.integers(-40, 40, (length + 2, 4), np.int16)
    constraints = np.append(np.full(length - 1, OPEN), CUT).astype(np.uint8)
    moves, transitions = np.where(BMES_TAGS[4].follows, 0, -np.inf), np.zeros((4, 4), np.int32)
    emissions = np.where(allowed_tags(constraints, BMES_TAGS[4]), scores[1:], -np.inf)
    return (
        "segment.crf.best_ends",
        f"the CRF segmenter's search: {length:,} characters",
        lambda: crf.best_ends(transitions, scores, constraints),
        lambda: lattice.best_path(lattice.from_trellis(moves[-1], moves, emissions)),
    )


def _two_pass(data: Path, length: int = 30_000) -> Job:
    model = TextModel.load(storage.text_folder("hybrid"))
    news = "\n".join(read_lines(next(data.glob("text/raw/*/news-home.*"))))[:length]
    segmenter = NgramSegmenter(model)
    read = Tokenizer(model.alphabet, segmenter).read(news)
    return (
        "segment.two_pass",
        f"segmenting {length:,} characters of news",
        lambda: segmenter.best_ends(*read),
        lambda: segmenter.exact_ends(*read),
    )
