"""The `asrhmm` command. Only the module of the command that is run gets imported."""

import contextlib
import io
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from asrhmm import runtime
from asrhmm.errors import AsrhmmError

# "command" or "group command": "module:function", in the order that --help lists them.
COMMANDS = {
    "transcribe": "transcribe:transcribe",
    "listen": "listen:listen",
    "segment": "text:segment",
    "tag": "text:tag",
    "entities": "text:entities",
    "pinyin": "text:pinyin",
    "perplexity": "text:perplexity",
    "speakers": "speakers:speakers",
    "align": "align:align",
    "spot": "spot:spot",
    "adapt": "adapt:adapt",
    "serve": "serve:serve",
    "train text": "train_text:train_text",
    "train acoustic": "train_acoustic:train_acoustic",
    "train graph": "train_acoustic:train_graph",
    "train encoder": "train_encoder:train_encoder",
    "train recordings": "train_recordings:train_recordings",
    "evaluate speech": "evaluate_speech:evaluate_speech",
    "evaluate text": "evaluate_text:evaluate_text",
    "export arpa": "train_text:export_arpa",
    "export wfst": "export_wfst:export_wfst",
}
GROUPS = {
    "train": "Train a model, or a part of one, on your own data.",
    "evaluate": "Score a model against references. A manifest alone means `evaluate speech`.",
    "export": "Write a part of a model in another toolkit's format.",
}
_HELP = ["-h", "--help"]
_INTERRUPTED = 130


def main() -> None:
    os.environ.update(runtime.ONE_THREAD)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        try:
            run(sys.argv[1:])
        finally:
            sys.stdout.flush()  # here, so that a full disk is reported like any other error
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except (AsrhmmError, OSError) as error:
        if not isinstance(error, BrokenPipeError):
            report(error)
        with contextlib.suppress(OSError):
            sys.stdout.close()  # or Python would try to flush it again, noisily
        sys.exit(1)


def run(arguments: list[str]) -> None:
    match arguments:
        case ["evaluate", second, *_] if (
            second not in _HELP and f"evaluate {second}" not in COMMANDS
        ):
            arguments = ["evaluate", "speech", *arguments[1:]]
    named = [name for name in COMMANDS if name in (*arguments[:1], " ".join(arguments[:2]))]
    _application(named or list(COMMANDS))(arguments, prog_name="asrhmm")


def report(problem: Exception | str) -> None:
    """Write one line to standard error."""
    if isinstance(problem, OSError) and problem.strerror:
        problem = (
            f"{problem.filename}: {problem.strerror}" if problem.filename else problem.strerror
        )
    print("asrhmm:", *str(problem).splitlines(), file=sys.stderr)


def _application(names: list[str]) -> typer.Typer:
    def group(description: str) -> typer.Typer:
        return typer.Typer(
            help=description,
            no_args_is_help=True,
            add_completion=False,
            rich_markup_mode=None,
            pretty_exceptions_enable=False,
            context_settings={"help_option_names": _HELP, "max_content_width": 100},
        )

    groups = {"": group("Offline, streaming Mandarin speech recognition and Chinese text tools.")}
    groups[""].callback()(_before_any_command)
    for name in names:
        parent, _, command = name.rpartition(" ")
        if parent not in groups:
            groups[parent] = group(GROUPS[parent])
            groups[""].add_typer(groups[parent], name=parent)
        module, function = COMMANDS[name].split(":")
        groups[parent].command(command)(getattr(import_module(f"asrhmm.cli.{module}"), function))
    return groups[""]


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("asrhmm", version("asrhmm"))
        raise typer.Exit


def _before_any_command(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    runtime.announce_compilation()
