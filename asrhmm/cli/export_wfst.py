"""`asrhmm export wfst`."""

from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

from asrhmm.cli.options import Model
from asrhmm.errors import InputError


class WfstStage(StrEnum):
    G = "G"
    L = "L"
    LG = "LG"
    HC = "HC"
    HCLG = "HCLG"


def export_wfst(
    phrases: Annotated[
        list[str] | None, Argument(help="A sentence, or several to choose between.")
    ] = None,
    grammar: Annotated[
        str | None, Option(metavar="FILE|NAME", help="A JSGF grammar or a phrase list instead.")
    ] = None,
    stage: Annotated[
        WfstStage, Option(case_sensitive=False, help="Which transducer.")
    ] = WfstStage.LG,
    model: Model = "hybrid",
) -> None:
    """Write a sentence's or a small grammar's WFST in the DOT language, for Graphviz to draw."""
    if bool(phrases) == bool(grammar):
        raise InputError("give either phrases or --grammar")
    from asrhmm.recognize.drawing import draw_wfst

    print(draw_wfst(phrases or grammar or "", stage, model), end="")
