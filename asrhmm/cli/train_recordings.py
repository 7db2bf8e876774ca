"""`asrhmm train recordings`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from asrhmm.cli import report
from asrhmm.cli.options import Jobs
from asrhmm.cli.train_encoder import Output, check_training_extra, follow
from asrhmm.errors import InputError

_TEXT_WEIGHT = 0.1


def train_recordings(
    paths: Annotated[list[str], Argument(metavar="PATH", help="Untranscribed files or folders.")],
    output: Output,
    start: Annotated[
        str, Option("--from", metavar="MODEL", help="The model that learns.")
    ] = "hybrid",
    teacher: Annotated[str, Option(metavar="MODEL", help="The model that labels.")] = "large",
    confidence: Annotated[
        float, Option(min=0, max=1, help="The least that a clip must have to be kept.")
    ] = 0.8,
    keep: Annotated[
        float, Option(min=0, max=1, help="The starting head's share in the result: forgets less.")
    ] = 0.4,
    jobs: Jobs = 1,
) -> None:
    """Make a fast model for your own speakers and subject. Run it again to resume."""
    check_training_extra()
    from asrhmm import storage
    from asrhmm.batch.inputs import find_inputs
    from asrhmm.recognize.recognizer import Recognizer
    from asrhmm.training.assemble import assemble
    from asrhmm.training.checkpoints import check_output
    from asrhmm.training.corpora import Utterance
    from asrhmm.training.head.train import HeadRecipe, train
    from asrhmm.training.labelling import label
    from asrhmm.training.text.mixing import mix_text

    if not (storage.model_folder(start) / "whisper").is_dir():
        raise InputError(f"{start}: has no frozen encoder, and so no head to train")
    check_output(output, "labelled")
    recognizer, recordings = Recognizer(teacher, threads=jobs), find_inputs(paths)
    clips: list[Utterance] = []
    for number, recording in enumerate(recordings, 1):
        try:
            if recording.problem:
                raise InputError(f"{recording.path}: {recording.problem}")
            clips += label(recognizer, Path(recording.path), output / "labelled", confidence)
        except (InputError, FileNotFoundError) as error:
            report(error)
        report(f"{number}/{len(recordings)} recordings labelled, {len(clips)} clips kept")
    del recognizer
    if not clips:
        raise InputError(f"no speech was heard with a confidence of {confidence:g} or more")

    def complete(draft: Path) -> None:
        lines = [clip.text for clip in clips]
        mix_text(draft / "text", storage.text_folder(start), lines, _TEXT_WEIGHT)
        assemble(draft)

    follow(train(clips, output, HeadRecipe(start, keep=keep), jobs=jobs, complete=complete))
    print(output)
