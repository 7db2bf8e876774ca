"""Completing a model directory: whatever parts it lacks, and a graph that fits them."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from asrhmm import storage
from asrhmm.acoustic.gaussians import Gaussians
from asrhmm.acoustic.model import load_phones, save_phones
from asrhmm.acoustic.topology import Topology
from asrhmm.decoder.joint.weights import JointWeights
from asrhmm.decoder.token_passing import Pruning
from asrhmm.graph.arrays import DictationGraph
from asrhmm.graph.dictation import DictationCompiler
from asrhmm.graph.inputs import GraphInputs
from asrhmm.phonetics.lexicon import ToneVariants
from asrhmm.phonetics.phones import SILENCE
from asrhmm.recognize.model import graph_sources
from asrhmm.recognize.tuning import Tuning
from asrhmm.text.model import TextModel

# Chosen on development speech for the bundled models, and a fair start for any of their kind.
CLASSIC = Tuning.of(
    frame_seconds=0.01,
    uses_pitch=True,
    has_partial_pass=False,
    adapts_itself=True,
    acoustic_scale=0.075,
    insertion_bonus=0.8,
    mark_bonus=0.0,
    word_list_weight=1.4,
    tone_variants=ToneVariants(sandhi=0.2, neutral=0.02),
    order=2,
    ngrams=2000,  # each takes three times the room here, since phones depend on their neighbours
    pruning=Pruning(beam=11.5, max_tokens=2800, history_beam=7.5, max_histories=28, label_margin=3),
    lead=-0.01,
    tail=0.08,
    posterior_scale=0.7,
    calibration=(0.47, -1.16),
    grammar_tolerance=14.5,
    least_word_cost=7.0,
)
CAUSAL = Tuning.of(
    frame_seconds=0.02,
    uses_pitch=False,
    has_partial_pass=True,
    adapts_itself=False,
    acoustic_scale=1.05,
    insertion_bonus=3.2,
    mark_bonus=1.0,
    word_list_weight=1.4,
    tone_variants=ToneVariants(),
    order=2,
    pruning=Pruning(beam=12, max_tokens=2000, history_beam=8, max_histories=48, label_margin=1.5),
    lead=0.09,
    tail=0.1,
    posterior_scale=0.7,
    calibration=(0.72, -0.3),
    grammar_tolerance=13.0,
)
FROZEN = CAUSAL.changed(acoustic_scale=0.9, least_clarity=8.5, least_mean_clarity=10.5)
HYBRID = FROZEN.changed(causal_grammars=True)
LARGE = FROZEN.changed(
    bands=128,
    least_clarity=9.0,  # very fast talk comes down to about 10.5, and a dense crowd up to 8.5
    least_mandarin=0.9,  # high, as the padding was summarised from Mandarin and sways the decoder
    joint=JointWeights(
        acoustic=0.5,
        language=0.45,
        syllable_bonus=2.2,
        token_cap=14.0,
        phone_cap=5.0,
        english_frame=0.35,
        hypotheses=4,
        beam=5.0,
        calibration=(-1.06, 0.34, 2.45, 1.76),
    ),
)
_PRIOR_WEIGHT, _RAREST_PHONE, _BLANK_COST = 0.6, 1e-4, 0.7


def assemble(
    folder: Path, *, acoustic_from: str | os.PathLike[str] | None = None, **inputs: Any
) -> DictationGraph:
    """Complete a model directory, and compile its graph.

    A folder with no text model gets a copy of one, so that it never depends on anything outside.

    Args:
        folder: Holds a trained `transform`, unless `acoustic_from` is given.
        acoustic_from: Another model, whose acoustic model it takes.
        **inputs: Fields of `GraphInputs` to change in its tuning, such as `order`.
    """
    if acoustic_from is not None:
        copy_acoustic_model(storage.model_folder(acoustic_from), folder)
    kind = storage.kind(folder / "transform")
    if kind != "projection":
        head = storage.load(folder / "transform", kind).arrays
        bias = head["head_bias"] - _prior_costs(head["phone_counts"])
        gaussians = Gaussians.from_linear_layer(head["head_weight"], bias)
        save_phones(folder / "phones", gaussians, Topology.one_state_with_blank())
    if not (folder / "tuning").exists():
        {"projection": CLASSIC, "encoder": CAUSAL, "head": FROZEN}[kind].save(folder / "tuning")
    text_folder = storage.text_folder(folder)
    if not text_folder.exists():
        storage.copy_part(storage.text_folder("hybrid"), text_folder)

    tuning = Tuning.load(folder / "tuning").changed(**inputs)
    if inputs:
        tuning.save(folder / "tuning")
    graph = graph_compiler(folder, tuning.graph).graph()
    graph.save(folder / "graph", graph_sources(folder, text_folder), tuning.graph)
    return graph


def copy_acoustic_model(source: Path, target: Path) -> None:
    """Every part of every pass of the model directory `source`."""
    for part in ("transform", "phones", "tuning"):
        storage.copy_part(source / part, target / part)
    if (source / "whisper").is_dir():
        storage.copy_part(source / "whisper", target / "whisper")
        storage.copy_part(storage.partial_folder(source), storage.partial_folder(target))


def _prior_costs(counts: np.ndarray) -> np.ndarray:
    """A network's posteriors favour the phones, and the blank, that its training had most of."""
    logs = np.log(counts / counts.sum() + _RAREST_PHONE)
    costs = _PRIOR_WEIGHT * (logs - np.average(logs, weights=counts))
    costs[SILENCE] = _BLANK_COST
    return costs


def graph_compiler(folder: Path, inputs: GraphInputs) -> DictationCompiler:
    """For a model directory's text model and phone HMMs."""
    text = TextModel.load(storage.text_folder(folder))
    return DictationCompiler(text, load_phones(folder / "phones")[1], inputs)
