"""The numbers with which a pass decodes, in three groups by what a change to each one needs.

Each model directory stores its own, as one flat list of settings. Costs are in the language
model's nats, and times in seconds.
"""

from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

from asrhmm import storage
from asrhmm.audio.features import COEFFICIENTS, Features
from asrhmm.decoder.joint.weights import JointWeights
from asrhmm.decoder.token_passing import Pruning
from asrhmm.errors import ModelError
from asrhmm.graph.inputs import GraphInputs
from asrhmm.phonetics.lexicon import ToneVariants


@dataclass(frozen=True)
class TransformFacts:
    """What the transform takes and gives. These change only with a new transform."""

    frame_seconds: float
    uses_pitch: bool
    has_partial_pass: bool  # it answers late, so a quicker pass gives the partial results
    lead: float  # from a character's first frame in the search back to its real start
    tail: float  # from the frame at which it is written on to its real end, before a pause
    bands: int = COEFFICIENTS  # of the mel spectrum

    @property
    def features(self) -> Features:
        """What it takes from the front end."""
        return Features(self.bands, self.uses_pitch)


@dataclass(frozen=True)
class SearchOptions:
    """These take effect at the next stream, with no training and no new graph."""

    pruning: Pruning
    insertion_bonus: float  # for each spoken character; more trades deletions for insertions
    mark_bonus: float  # the same for punctuation, which helps to predict what follows it
    adapts_itself: bool  # by fMLLR, on its own results
    word_list_weight: float  # a hotword costs this times ln(hotwords); more gives fewer false ones
    posterior_scale: float  # flattens the lattice, whose best path is too sure of itself
    calibration: tuple[float, float]  # slope and intercept from posterior to confidence, in logits
    grammar_tolerance: float  # a phrase may cost this times √characters more than free speech
    lm_weight: float = 1.0  # dictation's, relative to the balance that `acoustic_scale` sets
    least_word_cost: float = 0.0  # of a hotword, however short the list
    # An utterance's clarity is what silence would cost in its frames, for each syllable heard.
    least_clarity: float = 0.0  # below it, syllables were made up from a crowd or from music
    least_mean_clarity: float = 0.0  # below it, a recording is reported as another language
    causal_grammars: bool = False  # the partial pass hears commands better, so gives their finals
    joint: JointWeights | None = None  # for a second search, with Whisper's decoder
    least_mandarin: float = 0.0  # that decoder's mean P(Mandarin); replaces least_mean_clarity

    def adjusted(self, beam: float | None, lm_weight: float) -> Self:
        """With a user's beam, if any, and the language model's weight multiplied by `lm_weight`."""
        return replace(
            self,
            pruning=self.pruning.with_beam(beam) if beam else self.pruning,
            lm_weight=self.lm_weight * lm_weight,
            joint=self.joint and self.joint._replace(language=self.joint.language * lm_weight),
        )


_GROUPS = TransformFacts, GraphInputs, SearchOptions
_TUPLES = {"pruning": Pruning, "tone_variants": ToneVariants, "joint": JointWeights}


@dataclass(frozen=True)
class Tuning:
    """One pass's settings. Only a change to `graph` needs the graph to be compiled again."""

    transform: TransformFacts
    graph: GraphInputs
    search: SearchOptions

    @classmethod
    def of(cls, **settings: Any) -> Self:
        """Sort settings, named as the groups' fields are, into their groups."""
        groups: list[Any] = [
            group(**{f.name: settings.pop(f.name) for f in fields(group) if f.name in settings})
            for group in _GROUPS
        ]
        if settings:
            raise TypeError(f"no such settings: {', '.join(settings)}")
        return cls(*groups)

    def changed(self, **settings: Any) -> Self:
        """A copy with these settings of any group, as in `tuning.changed(insertion_bonus=2)`."""
        return self.of(**self._settings() | settings)

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Read a model directory's `tuning` part."""
        settings = storage.load(folder, "tuning").settings
        try:
            tuples = {n: kind(*settings[n]) for n, kind in _TUPLES.items() if settings.get(n)}
            return cls.of(**settings | tuples)
        except TypeError:
            raise ModelError(f"{folder}: holds other settings than asrhmm decodes with") from None

    def save(self, folder: Path) -> None:
        """Write a model directory's `tuning` part."""
        storage.save(folder, "tuning", {}, **self._settings())

    def _settings(self) -> dict[str, Any]:
        return asdict(self.transform) | asdict(self.graph) | asdict(self.search)
