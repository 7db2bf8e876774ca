"""Each stage of a model's graph as an OpenFst file, with symbol tables."""

from pathlib import Path
from typing import Any

from asrhmm import storage
from asrhmm.graph.arrays import SYLLABLE_LABELS
from asrhmm.graph.context import PHONE_NAMES
from asrhmm.phonetics.phones import PHONES
from asrhmm.recognize.tuning import Tuning
from asrhmm.text.model import TextModel
from asrhmm.training.assemble import graph_compiler


def export_stages(model: Path, target: Path, **inputs: Any) -> None:
    """Write G, L, LG, HC and HCLG, compiled with any `inputs` in place of the model's own.

    The input labels of HC and HCLG are pdfs plus one, and have no table.
    """
    stages = graph_compiler(model, Tuning.load(model / "tuning").changed(**inputs).graph).stages()
    text = TextModel.load(storage.text_folder(model))

    def name(label: int) -> str:
        if label >= SYLLABLE_LABELS:
            return "#" + "_".join(PHONES[p] for p in divmod(label - SYLLABLE_LABELS, len(PHONES)))
        character, bmes_tag = text.split(label)
        return f"{character}/{text.bmes_tags.names[bmes_tag]}"

    labels = sorted({arc.ilabel for state in stages.G.states() for arc in stages.G.arcs(state)})
    tables = {
        "words.txt": {0: "<eps>"} | {label: name(label) for label in labels if label},
        "phones.txt": dict(enumerate(PHONE_NAMES)),
    }
    target.mkdir(parents=True, exist_ok=True)
    for file, table in tables.items():
        (target / file).write_text("".join(f"{v} {k}\n" for k, v in table.items()), "utf-8")
    for stage, fst in stages._asdict().items():
        (target / f"{stage}.fst").write_bytes(fst.write_to_string())
