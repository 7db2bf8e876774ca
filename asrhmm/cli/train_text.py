"""`asrhmm train text` and `asrhmm export arpa`."""

import gzip
import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Context, Option

from asrhmm import storage
from asrhmm.cli.options import Model
from asrhmm.cli.text import Encoding
from asrhmm.drafts import revising
from asrhmm.errors import InputError
from asrhmm.training.text.options import CorpusFormat, SegmenterKind, Smoothing, TextOptions

_WEIGHT = 0.4
_FIXED_BY_BASE = ("order", "places", "smoothing", "segmenter", "bits", "iterations", "format")

FormatOption = Annotated[
    CorpusFormat | None, Option(help="The corpus's format. Default: detected.")
]


def train_text(
    context: Context,
    output: Annotated[Path, Option(metavar="DIR", help="The model directory to write.")],
    files: Annotated[
        list[Path] | None, Argument(help="Segmented or tagged corpora; with --base, raw text.")
    ] = None,
    raw: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Raw text to learn from. May be repeated.")
    ] = None,
    words: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A word list. May be repeated.")
    ] = None,
    base: Annotated[
        str | None, Option(metavar="hybrid|classic|DIR", help="Mix the text into this model.")
    ] = None,
    acoustic: Annotated[
        str | None,
        Option(metavar="hybrid|classic|DIR", help="Add this acoustic model. Default: the base's."),
    ] = None,
    weight: Annotated[float, Option(help="With --base, the new text's share.")] = _WEIGHT,
    segmenter: Annotated[
        SegmenterKind, Option(help="What cuts text into words.")
    ] = TextOptions.segmenter,
    order: Annotated[int, Option(help="The n of the n-grams.")] = TextOptions.order,
    places: Annotated[int, Option(metavar="4|6", help="Position tags.")] = TextOptions.places,
    smoothing: Annotated[Smoothing, Option(help="For the n-grams.")] = TextOptions.smoothing,
    max_ngrams: Annotated[
        int | None, Option(min=1, metavar="N", help="Prune to N n-grams, by entropy.")
    ] = None,
    bits: Annotated[int, Option(metavar="8|16", help="Bits per probability.")] = TextOptions.bits,
    iterations: Annotated[
        int, Option(min=0, help="Of Baum-Welch, for the textbook HMM on raw text.")
    ] = TextOptions.iterations,
    format: FormatOption = None,
    encoding: Encoding = None,
) -> None:
    """Train the text model, or mix your own text into an existing one."""
    from asrhmm.text.user_words import read_user_words
    from asrhmm.training.text import recipe
    from asrhmm.training.text.corpus import read_corpus, read_raw
    from asrhmm.training.text.mixing import mix_text

    def report(step: str) -> None:
        print(step, file=sys.stderr)

    files, raw = files or [], raw or []
    if not files and not raw:
        raise BadParameter("give a corpus, or raw text with --raw")
    if base and not acoustic and (storage.model_folder(base) / "transform").exists():
        acoustic = base
    if acoustic:
        _protect_acoustic_model(output, storage.model_folder(acoustic))
    word_lists = [read_user_words(path, encoding) for path in words or []]
    if base is None:
        if weight != _WEIGHT:
            raise BadParameter("--weight applies only with --base")
        options = TextOptions(order, places, smoothing, segmenter, max_ngrams, bits, iterations)
        corpus = [sentence for path in files for sentence in read_corpus(path, format, encoding)]
        texts = [recipe.RawText(read_raw(path, encoding)) for path in raw]
        write_text = partial(
            recipe.train_text,
            corpus=corpus,
            raw=texts,
            word_lists=word_lists,
            options=options,
            report=report,
        )
    else:
        for name in _FIXED_BY_BASE:
            if context.params[name] != getattr(TextOptions, name, None):
                raise BadParameter(f"--{name} does not apply with --base")
        lines = [line for path in [*files, *raw] for line in read_raw(path, encoding)]
        write_text = partial(
            mix_text,
            base=storage.text_folder(base),
            lines=lines,
            weight=weight,
            words=[entry for entries in word_lists for entry in entries],
            max_ngrams=max_ngrams,
        )
        report("Mixing the text into the model")
    with revising(output) as draft:
        write_text(draft / "text")
        if acoustic or (draft / "transform").exists():
            from asrhmm.training.assemble import assemble

            report("Compiling the graph")
            assemble(draft, acoustic_from=acoustic)


def _protect_acoustic_model(output: Path, source: Path) -> None:
    for part in ("transform", "phones"):
        own, new = (folder / part / storage.HEADER for folder in (output, source))
        if own.exists() and own.read_bytes() != new.read_bytes():
            raise InputError(f"{output}: holds another acoustic model, which would be lost")


def export_arpa(
    output: Annotated[
        Path | None,
        Argument(help="A new file, compressed if it ends in .gz. Default: standard output."),
    ] = None,
    model: Model = "hybrid",
) -> None:
    """Write the text model's n-grams in ARPA format. A token is a character and its place: 中/B."""
    from asrhmm.lm.arpa import write_arpa
    from asrhmm.lm.backoff import unpack
    from asrhmm.text.model import TextModel

    if output and output.exists():
        raise InputError(f"{output}: exists already")
    text = TextModel.load(storage.text_folder(model))
    tables, names = unpack(text.ngrams), text.symbol_names()
    if output is None:
        write_arpa(tables, names, text.end_symbol, sys.stdout)
        return
    opener: Any = partial(gzip.open, compresslevel=3) if output.suffix.lower() == ".gz" else open
    with opener(output, "xt", encoding="utf-8") as file:
        write_arpa(tables, names, text.end_symbol, file)
