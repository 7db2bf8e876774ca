import json
import shutil
from itertools import pairwise

import numpy as np
import pytest

import asrhmm
from asrhmm.acoustic.adaptation import Profile
from asrhmm.audio.files import read_audio
from asrhmm.cli import run
from asrhmm.errors import InputError, ModelError

NAMES = ("weather", "date", "movie")
SENTENCES = (
    "“今天”天气很好，我们一起去公园散步吧！",
    "会议定在2027年1月2日下午3点半。",
    "我喜欢看电影。",
)


@pytest.fixture(scope="module")
def audio(samples):
    """Each clip begins on a multiple of five seconds."""
    clips = [read_audio(samples / f"{name}.wav") for name in NAMES]
    return np.concatenate([np.pad(clip, (0, 80000 - len(clip))) for clip in clips])


def test_written_text_gets_times(recognizer, audio):
    alignment = asrhmm.align(recognizer, np.tile(audio, 2), "\r\n".join(SENTENCES * 2), 16000)
    assert alignment.disagreements == ()
    segments = alignment.transcript.segments
    assert tuple(segment.text for segment in segments) == SENTENCES * 2
    assert [segment.start % 5 for segment in segments] == pytest.approx([0.2] * 6, abs=0.2)
    assert [segment.start // 5 for segment in segments] == list(range(6))
    assert "二零二七年" in "".join(character.text for character in alignment.characters)
    assert all(a.start < a.end <= b.start for a, b in pairwise(alignment.characters))


def test_classic_also_times_phones(classic, hybrid, samples):
    phones = asrhmm.align(classic, samples / "hello.wav", "你好世界").phones
    assert [phone.text for phone in phones] == ["n", "i3", "h", "ao3", "sh", "iii4", "j", "ie4"]
    assert all(0.02 < phone.end - phone.start < 0.4 for phone in phones)
    assert asrhmm.align(hybrid, samples / "hello.wav", "你好世界").phones == ()


def test_disagreements_are_placed_and_the_rest_still_aligns(recognizer, audio):
    text = "今天天气很好，飞机马上就要起飞，我们一起去公园散步吧。我喜欢看电影。"
    alignment = asrhmm.align(recognizer, audio, text, 16000)
    unsaid, unwritten = alignment.disagreements
    assert (unsaid.text, unsaid.heard) == ("飞机马上就要起飞", "")
    assert (unwritten.text, unwritten.heard[:2]) == ("", "会议")
    assert 5 < unwritten.start < 7.5 < unwritten.end < 10
    lost = [word.text for word in alignment.transcript.words if not word.confidence]
    assert "".join(lost) == unsaid.text
    assert alignment.transcript.segments[-1].start == pytest.approx(10.2, abs=0.2)


@pytest.mark.parametrize("seconds", [0, 3])
def test_silence_disagrees_with_any_text(recognizer, seconds):
    alignment = asrhmm.align(recognizer, np.zeros(16000 * seconds), "我喜欢看电影", 16000)
    assert [place.text for place in alignment.disagreements] == ["我喜欢看电影"]


def test_a_text_with_no_speech_is_refused(hybrid, audio):
    with pytest.raises(InputError, match="nothing that can be spoken"):
        asrhmm.align(hybrid, audio, "……！", 16000)


def test_the_command_writes_json_and_a_picture(samples, tmp_path, capsys):
    (tmp_path / "text.txt").write_bytes("我喜欢看$电影$。".encode("gbk"))
    with pytest.raises(SystemExit, match="0"):
        run(
            [
                "align",
                str(samples / "movie.wav"),
                str(tmp_path / "text.txt"),
                "--model",
                "classic",
                "--picture",
                str(tmp_path / "p.png"),
            ]
        )
    record = json.loads(capsys.readouterr().out)
    assert (record["text"], len(record["phones"]), record["disagreements"]) == (
        "我喜欢看$电影$。",
        12,
        [],
    )
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


def test_a_profile_fits_its_speaker_and_its_model_alone(
    recognizer, hybrid, classic, audio, tmp_path
):
    profile = tmp_path / "me"
    assert asrhmm.adapt(recognizer, [(audio, "".join(SENTENCES))] * 2, profile, 16000) > 10
    before, after = (recognizer.transcribe(audio, 16000, profile=p).words for p in (None, profile))
    assert np.mean([w.confidence for w in after]) > np.mean([w.confidence for w in before])
    stored = Profile.load(profile)
    assert stored.affine.size or stored.layer_change.size
    with pytest.raises(ModelError, match="another model"):
        (classic if recognizer is hybrid else hybrid).stream(profile=profile)


def test_adapting_needs_speech_and_replaces_only_a_profile(classic, audio, tmp_path):
    with pytest.raises(InputError, match="usable speech"):
        asrhmm.adapt(classic, [(0 * audio, None)], tmp_path / "me", 16000)
    (tmp_path / "thesis.txt").write_text("mine")
    for precious in (tmp_path, tmp_path / "thesis.txt"):
        with pytest.raises(ModelError, match="not a stored profile"):
            asrhmm.adapt(classic, [(audio, None)], precious, 16000)
    assert (tmp_path / "thesis.txt").read_text() == "mine"


def test_adapting_names_the_clip_that_it_cannot_use(classic, audio, tmp_path):
    with pytest.raises(InputError, match="clip 1: the text has nothing that can be spoken"):
        asrhmm.adapt(classic, [(audio[:16000], "……")], tmp_path / "me", 16000)


def test_the_adapt_command_goes_on_past_bad_clips(samples, tmp_path, capsys):
    texts = {"weather": b"\r\n", "date": b"", "movie": "……".encode(), "hello": b"\xff"}
    for name, text in texts.items():
        shutil.copy(samples / f"{name}.wav", tmp_path)
        (tmp_path / f"{name}.txt").write_bytes(text)
    with pytest.raises(SystemExit) as stop:
        run(["adapt", str(tmp_path), "--model", "classic", "-o", str(tmp_path / "me")])
    *_, hello, movie, learned = capsys.readouterr().err.splitlines()
    assert hello.startswith(f"asrhmm: skipped {tmp_path / 'hello.wav'}: {tmp_path / 'hello.txt'}")
    assert movie.startswith(f"asrhmm: skipped {tmp_path / 'movie.wav'}: the text has nothing")
    assert (stop.value.code, "learned from" in learned) == (0, True)
