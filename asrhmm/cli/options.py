"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from asrhmm.settings import Decoding

Model = Annotated[
    str, Option(metavar="hybrid|large|classic|DIR", help="A bundled model, or your own.")
]
Beam = Annotated[
    float | None,
    Option(min=0.1, help="Wider is slower and a little more accurate. Default: the model's own."),
]
Words = Annotated[
    Path | None, Option(metavar="FILE", help="Your names and terms, a word a line, to favour.")
]
Grammar = Annotated[
    str | None,
    Option(metavar="FILE|NAME", help="Accept only what this JSGF grammar or phrase list allows."),
]
Profile = Annotated[Path | None, Option(help="A speaker's profile, from `asrhmm adapt`.")]
Verbatim = Annotated[
    bool, Option("--verbatim", help="Characters as spoken: no punctuation, no written numerals.")
]
Traditional = Annotated[bool, Option("--traditional", help="Write traditional characters.")]
Alternatives = Annotated[
    int, Option(min=0, metavar="N", help="Add each utterance's N best readings to jsonl.")
]
Tags = Annotated[bool, Option("--tags", help="Add parts of speech and entities to the words.")]
Jobs = Annotated[int, Option("--jobs", "-j", min=1, metavar="N", help="How many cores to use.")]
Device = Annotated[
    str | None, Option(metavar="NAME", help="A microphone's number, or part of its name.")
]

_DECODING = {
    "model": Model,
    "beam": Beam,
    "words": Words,
    "grammar": Grammar,
    "profile": Profile,
    "verbatim": Verbatim,
    "traditional": Traditional,
    "alternatives": Alternatives,
    "tags": Tags,
}


def with_decoding_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show a command's `decoding: Decoding` parameter as one option for each field."""

    @functools.wraps(command)
    def gather(**options: Any) -> None:
        decoding = Decoding(**{name: options.pop(name) for name in _DECODING})
        command(decoding=decoding, **options)

    parameters = [p for p in inspect.signature(command).parameters.values() if p.name != "decoding"]
    parameters += [
        inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=getattr(Decoding, name), annotation=option
        )
        for name, option in _DECODING.items()
    ]
    gather.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    gather.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return gather
