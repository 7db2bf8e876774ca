"""The numbers with which a pass decodes. Each model directory stores its own."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from asrhmm import storage
from asrhmm.audio.features import COEFFICIENTS, Features
from asrhmm.decoder.joint.weights import JointWeights
from asrhmm.decoder.token_passing import Pruning
from asrhmm.errors import ModelError
from asrhmm.phonetics.lexicon import ToneVariants


@dataclass(frozen=True)
class Tuning:
    """Costs are in the language model's nats, and times in seconds."""

    frame_seconds: float
    uses_pitch: bool
    has_partial_pass: bool  # another pass is prompter, at some cost in accuracy
    adapts_itself: bool
    acoustic_scale: float  # the reciprocal of the language-model weight
    insertion_bonus: float  # for each spoken character; more trades deletions for insertions
    mark_bonus: float  # the same for punctuation, whose use is to predict what follows it
    word_list_weight: float  # on ln(hotwords); a weaker model mistakes more speech for them
    tone_variants: ToneVariants
    pruning: Pruning
    lead: float  # from a character's first frame in the search back to its real start
    tail: float  # from the frame at which it is written on to its real end, before a pause
    posterior_scale: float  # flattens the lattice, whose best path is too sure of itself
    calibration: tuple[float, float]  # slope and intercept from posterior to confidence, in logits
    grammar_tolerance: float  # a phrase may cost this much more, per character, than free speech
    least_word_cost: float = 0.0  # of a hotword, however short the list
    bands: int = COEFFICIENTS  # of the mel spectrum
    # An utterance's clarity is what silence would cost in its frames, for each syllable heard.
    least_clarity: float = 0.0  # below it, syllables were made up from a crowd or from music
    least_mandarin: float = 0.0  # a lower mean clarity, or decoder's belief, is another language
    causal_grammars: bool = False  # the causal encoder hears commands better, so does finals
    joint: JointWeights | None = None  # for a second search, with Whisper's decoder

    @property
    def features(self) -> Features:
        """What the pass's transform takes from the front end."""
        return Features(self.bands, self.uses_pitch)

    @classmethod
    def load(cls, folder: Path) -> Self:
        settings = storage.load(folder, "tuning").settings
        try:
            settings["pruning"] = Pruning(*settings["pruning"])
            settings["tone_variants"] = ToneVariants(*settings["tone_variants"])
            if settings.get("joint"):
                settings["joint"] = JointWeights(*settings["joint"])
            return cls(**settings)
        except (KeyError, TypeError):
            raise ModelError(f"{folder}: holds other settings than asrhmm decodes with") from None

    def save(self, folder: Path) -> None:
        storage.save(folder, "tuning", {}, **asdict(self))
