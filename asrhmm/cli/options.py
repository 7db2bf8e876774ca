"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import Field, fields
from pathlib import Path
from typing import Annotated, Any, get_args

from typer import Option

from asrhmm.settings import Decoding


def _flag(field: Field[Any]) -> Any:
    kind, settings = field.metadata["kind"], {k: field.metadata[k] for k in ("help", "metavar")}
    flag = Option("--" + field.name.replace("_", "-"), **settings)
    return Annotated[kind | None if field.default is None else kind, flag]


# The model's options come first in a command's help.
_FIELDS = sorted(fields(Decoding), key=lambda field: field.kw_only is True)
_DECODING = {field.name: _flag(field) for field in _FIELDS if field.metadata}

Model = Annotated[str, get_args(_DECODING["model"])[1]]
Words = Annotated[
    Path | None, Option(metavar="FILE", help="Your names and terms, a word a line, to favour.")
]
Jobs = Annotated[int, Option("--jobs", "-j", min=1, metavar="N", help="How many cores to use.")]
Track = Annotated[
    int | None,
    Option(min=1, metavar="N", help="One of several sound tracks. Default: the file's own choice."),
]
Device = Annotated[
    str | None, Option(metavar="NAME", help="A microphone's number, or part of its name.")
]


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
