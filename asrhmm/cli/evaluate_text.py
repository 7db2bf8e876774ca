"""`asrhmm evaluate text`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from asrhmm.cli.options import Model, Words
from asrhmm.cli.text import Encoding, TagMethod, open_analyzer
from asrhmm.cli.train_text import FormatOption
from asrhmm.errors import InputError
from asrhmm.text.tag.methods import Method
from asrhmm.textfiles import read_text

if TYPE_CHECKING:
    from asrhmm.training.text.scoring import Matches, Scores

_TABLE_TAGS = 14


def evaluate_text(
    corpus: Annotated[Path, Argument(help="Gold text, in any format that `train text` reads.")],
    model: Model = "hybrid",
    words: Words = None,
    method: TagMethod = Method.CRF,
    vocabulary: Annotated[
        Path | None,
        Option(metavar="FILE", help="The words that count as known. Default: the training words."),
    ] = None,
    picture: Annotated[
        Path | None,
        Option(metavar="FILE", help="Draw the tags' confusion matrix: PNG, SVG or PDF."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the scores as JSON.")] = False,
    format: FormatOption = None,
    encoding: Encoding = None,
) -> None:
    """Score words, tags and entities against a gold corpus."""
    from asrhmm.training.text.corpus import read_corpus
    from asrhmm.training.text.scoring import draw_confusions, score

    if picture and picture.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"{picture}: a picture's name must end in .png, .svg or .pdf")
    known = set(read_text(vocabulary, encoding).split()) if vocabulary else None
    scores = score(
        open_analyzer(model, words), read_corpus(corpus, format, encoding), known, method
    )
    if not scores.words.expected and not scores.entities:
        raise InputError(f"{corpus}: marks only entities, and the model has none")
    print(json.dumps(_fields(scores), ensure_ascii=False) if as_json else _tables(scores))
    if picture:
        if not scores.confusions:
            raise InputError(f"{corpus}: has no tags of the model's tag set, so nothing to draw")
        draw_confusions(scores, picture)


def _rows(scores: "Scores") -> dict[str, "Matches"]:
    rows = {"words": scores.words, "words with tags": scores.tagged_words}
    for kind, matches in sorted(scores.entities.items()):
        rows["entities" if kind == "all" else kind] = matches
    return {name: matches for name, matches in rows.items() if matches.expected + matches.proposed}


def _fields(scores: "Scores") -> dict[str, Any]:
    fields: dict[str, Any] = {
        name.replace(" ", "_"): vars(matches)
        | {
            measure: round(getattr(matches, measure), 2)
            for measure in ("precision", "recall", "f1")
        }
        for name, matches in _rows(scores).items()
    }
    if scores.unknown_words.expected:
        fields["oov_recall"] = round(scores.unknown_words.recall, 2)
    if scores.confusions:
        fields |= {"tag_accuracy": round(scores.tag_accuracy, 2), "confusions": {}}
        for (gold, given), count in scores.confusions.most_common():
            fields["confusions"].setdefault(gold, {})[given] = count
    return fields


def _tables(scores: "Scores") -> str:
    lines = [f"{'':16}{'precision':>10}{'recall':>10}{'F1':>10}{'gold':>10}"]
    lines += [
        f"{name:16}{m.precision:10.2f}{m.recall:10.2f}{m.f1:10.2f}{m.expected:10}"
        for name, m in _rows(scores).items()
    ]
    if (unknown := scores.unknown_words).expected:
        lines += ["", f"out-of-vocabulary recall: {unknown.recall:.2f} of {unknown.expected} words"]
    if scores.confusions:
        tags = scores.commonest_tags(_TABLE_TAGS)
        lines += ["", f"tag accuracy on gold words: {scores.tag_accuracy:.2f}", ""]
        lines.append("gold \\ given" + "".join(f"{tag:>6}" for tag in [*tags, "other"]))
        for gold in tags:
            counts = [scores.confusions[gold, given] for given in tags]
            total = sum(count for (tag, _), count in scores.confusions.items() if tag == gold)
            lines.append(f"{gold:12}" + "".join(f"{n:6}" for n in [*counts, total - sum(counts)]))
    return "\n".join(lines)
