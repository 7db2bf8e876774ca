"""A model directory in memory: everything that streams share and none of them changes."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self, cast

import numpy as np

from asrhmm import storage
from asrhmm.acoustic.model import AcousticModel
from asrhmm.decoder.joint.weights import JointWeights
from asrhmm.decoder.rescoring import Rescorer, Trie
from asrhmm.graph.arrays import DictationGraph
from asrhmm.recognize.lexicon import PronunciationLexicon
from asrhmm.recognize.tuning import Tuning
from asrhmm.text.model import TextModel
from asrhmm.text.normalize.spoken import MARKS

if TYPE_CHECKING:
    from asrhmm.acoustic.transforms.frozen import FrozenEncoder
    from asrhmm.decoder.joint.search import JointSearch
    from asrhmm.text.analyzer import TextAnalyzer


@dataclass(frozen=True, eq=False)
class Model:
    """One pass's acoustic model and tuning, with the text model and the graph."""

    acoustic: AcousticModel
    text: TextModel
    graph: DictationGraph
    tuning: Tuning
    sources: list[int]
    folder: Path
    threads: int = 1

    @classmethod
    def load(
        cls,
        name: str | os.PathLike[str],
        *,
        threads: int = 1,
        beam: float | None = None,
        lm_weight: float = 1.0,
    ) -> Self:
        """The arguments are `Recognizer`'s."""
        folder, text_folder = storage.model_folder(name), storage.text_folder(name)
        sources, tuning = graph_sources(folder, text_folder), Tuning.load(folder / "tuning")
        graph = DictationGraph.load(folder / "graph", sources, tuning.graph)
        acoustic, text = AcousticModel.load(folder, threads=threads), TextModel.load(text_folder)
        tuning = replace(tuning, search=tuning.search.adjusted(beam, lm_weight))
        return cls(acoustic, text, graph, tuning, sources, folder.absolute(), threads)

    @cached_property
    def partial(self) -> "Model":
        """The model as its pass for partial results sees it; the graph and the text are shared."""
        folder = storage.partial_folder(self.folder)
        if not (self.tuning.transform.has_partial_pass and folder.is_dir()):
            return self
        return replace(
            self,
            acoustic=AcousticModel.load(folder, threads=self.threads),
            tuning=Tuning.load(folder / "tuning").changed(lm_weight=self.tuning.search.lm_weight),
            sources=graph_sources(folder, storage.text_folder(self.folder)),
        )

    @cached_property
    def joint_search(self) -> "JointSearch":
        """For a model whose tuning has `joint` weights."""
        from asrhmm.acoustic.whisper.decoder import Decoder
        from asrhmm.decoder.joint.search import JointSearch

        folder = cast("FrozenEncoder", self.acoustic.transform).whisper_folder
        weights = cast(JointWeights, self.tuning.search.joint)
        return JointSearch(Decoder(folder, self.threads), self.text, weights)

    @property
    def acoustic_sources(self) -> list[int]:
        return self.sources[:2]

    @cached_property
    def analyzer(self) -> "TextAnalyzer":
        from asrhmm.text.analyzer import TextAnalyzer

        return TextAnalyzer(self.folder)

    @cached_property
    def marks(self) -> np.ndarray:
        """The symbols of MARKS."""
        return np.array([self.text.symbol(mark, self.text.bmes_tags.single) for mark in MARKS])

    @cached_property
    def bonuses(self) -> np.ndarray:
        """What the search takes off the full model's cost for each label."""
        bonuses = np.full_like(self.graph.free_costs, self.tuning.search.insertion_bonus)
        bonuses[self.marks] = self.tuning.search.mark_bonus
        english = self.text.english_bonuses(self.tuning.search.insertion_bonus)
        bonuses[list(english)] = list(english.values())
        return bonuses

    @property
    def no_rescoring(self) -> Rescorer:
        """For a search that goes by its graph's costs alone."""
        return Rescorer(self.text.ngrams, np.zeros(0, np.float32), Trie())

    @cached_property
    def lexicon(self) -> PronunciationLexicon:
        text_folder = storage.text_folder(self.folder)
        return PronunciationLexicon(self.text, text_folder, self.tuning.graph.tone_variants)


def graph_sources(folder: Path, text_folder: Path) -> list[int]:
    """Checksums of the parts whose numbering a graph relies on."""
    parts = folder / "transform", folder / "phones", text_folder / "language"
    return [storage.checksum(part) for part in parts]
