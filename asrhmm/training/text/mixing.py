"""Mix a user's raw text into an existing text model."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from asrhmm import storage
from asrhmm.errors import InputError
from asrhmm.lm import backoff
from asrhmm.lm.methods import Smoothing
from asrhmm.text.model import TextModel, to_symbols
from asrhmm.text.segment.segmenters import CrfSegmenter, load_segmenter
from asrhmm.text.segment.tokenizer import Tokenizer
from asrhmm.text.user_words import UserWord
from asrhmm.training.text.english import mark_english, with_english
from asrhmm.training.text.folder import replacing
from asrhmm.training.text.language import as_speech, estimate_ngrams, pruned, self_tag
from asrhmm.training.text.segmenter import HMM_WEIGHT, RAW_PAIRS, CrfScores, common_pairs


def mix_text(
    folder: Path,
    base: Path,
    lines: Sequence[str],
    weight: float,
    *,
    words: Sequence[UserWord] = (),
    max_ngrams: int | None = None,
) -> None:
    """Write a text model that interpolates another with the n-grams of raw text.

    Args:
        folder: Where to write. It may be `base` itself.
        base: The `text` folder of a model directory.
        lines: The raw text.
        weight: Its share of the new model, between 0 and 1.
        words: These fix how the new text is cut, which is how the model learns them as words.
        max_ngrams: Prune the result to this many.

    Example:
        mix_text(Path("clinic/text"), storage.text_folder("hybrid"), lines, 0.4)
    """
    if not 0 < weight < 1:
        raise InputError(f"the weight of the new text must lie between 0 and 1, not {weight}")
    model, segmenter = TextModel.load(base), load_segmenter(base)
    tokenizer = Tokenizer(model.alphabet, segmenter)
    tokenizer.user_dictionary.update(list(words))
    english = model.english.words.tolist()
    alphabet = with_english(model.alphabet, english)
    tagged = self_tag(mark_english(as_speech(lines), english), tokenizer, alphabet)
    if not len(tagged.characters):
        raise InputError("the new text has nothing that could be spoken")
    with replacing(folder) as draft:
        known = backoff.unpack(model.ngrams)
        symbols = [to_symbols(*tagged, model.bmes_tags)]
        order, kneser_ney = len(known) - 1, Smoothing.KNESER_NEY
        new = estimate_ngrams(alphabet, model.bmes_tags, order, kneser_ney, symbols)
        tables = pruned(backoff.mix([known, new], [1 - weight, weight]), max_ngrams)
        bits = 16 if len(model.ngrams.low_codes) else 8
        mixed = replace(model, ngrams=backoff.pack(tables, bits=bits))
        for part in base.iterdir():
            if part.is_dir() and part.name != "language":
                storage.copy_part(part, draft / part.name)
        mixed.save(draft)
        if isinstance(segmenter, CrfSegmenter):
            scores = CrfScores.unpack(segmenter.weights).with_hmm(model, -HMM_WEIGHT)
            scores = scores.with_pairs(common_pairs(tagged.characters, RAW_PAIRS))
            replace(segmenter, weights=scores.with_hmm(mixed, HMM_WEIGHT).pack()).save(draft)
