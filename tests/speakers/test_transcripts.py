"""Speakers in transcripts: from Python, in each format, and from the commands."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pysubs2
import pytest
import soundfile
import webvtt
from praatio import textgrid

from asrhmm import cli
from asrhmm.audio.files import read_audio
from asrhmm.formats import render
from asrhmm.recognize.attribution import with_speakers
from asrhmm.recognize.results import Alternative, Transcript, Word, result
from asrhmm.speakers.turns import Turn

WORDS = Word("走", 0, 0.4), Word("吧", 0.4, 0.8, mark="。"), Word("好", 1, 1.4), Word("的", 1.4, 2)
TURNS = Turn(0, 1.3, "王芳"), Turn(1.3, 2, "1")


@pytest.fixture
def run(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            cli.run(list(map(str, arguments)))
        return stopped.value.code, *capsys.readouterr()

    return run


def test_a_change_of_speaker_moves_to_the_pause_nearby():
    other = (*WORDS[:2], replace(WORDS[2], text="号"), WORDS[3])
    rivals = Alternative("走吧。好的", 0.6, WORDS), Alternative("走吧。号的", 0.3, other)
    first, second = with_speakers([replace(result(WORDS), alternatives=rivals)], TURNS)
    assert (first.speaker, first.text, first.end) == ("王芳", "走吧。", 0.8)
    assert (second.speaker, second.text, second.start) == ("1", "好的", 1)
    assert [(a.text, a.confidence) for a in first.alternatives] == [("走吧。", pytest.approx(0.9))]
    assert [a.text for a in second.alternatives] == ["好的", "号的"]


def test_every_segment_gets_a_speaker_and_a_phrase_keeps_its_slots():
    assert [s.speaker for s in with_speakers([result(WORDS)], [])] == ["1"]
    assert [s.speaker for s in with_speakers([result(WORDS)], [Turn(50, 51, "2")])] == ["2"]
    (phrase,) = with_speakers([replace(result(WORDS), slots={"a": "b"})], TURNS)
    assert (phrase.words, phrase.slots) == (WORDS, {"a": "b"})


def test_each_format_has_the_labels(tmp_path):
    said = Transcript(with_speakers([result(WORDS[:1]), result(WORDS[1:])], TURNS), 2)
    assert render(said, "text") == "[王芳] 走吧。\n[1] 好的\n"
    segments = json.loads(render(said, "jsonl"))["segments"]
    assert [segment["speaker"] for segment in segments] == ["王芳", "王芳", "1"]
    assert pysubs2.SSAFile.from_string(render(said, "srt"))[-1].text == "[1] 好的"
    cues = webvtt.from_string(render(said, "vtt"))
    assert (cues[0].voice, cues[-1].voice, cues[-1].text) == ("王芳", "1", "好的")
    (tmp_path / "a").write_text(render(said, "textgrid"), "utf-8")
    grid = textgrid.openTextgrid(str(tmp_path / "a"), False, reportingMode="error")
    assert grid.tierNames == ("utterances-王芳", "words-王芳", "utterances-1", "words-1")
    assert [entry.label for entry in grid.getTier("words-1").entries] == ["好", "的"]


def test_a_name_stays_text():
    said = Transcript((replace(result(WORDS[:1]), speaker="<b>-->&{x}"),), 1)
    assert "\n<v &lt;b&gt;--&gt;&amp;{x}>走\n" in render(said, "vtt")
    assert "\n[＜b＞--＞&｛x｝] 走\n" in render(said, "srt")


def test_labels_leave_the_words_as_they_were(recognizer, dialogue, samples):
    labelled = recognizer.transcribe(dialogue, voices={"王芳": samples / "command.wav"})
    assert labelled.words == recognizer.transcribe(dialogue).words
    assert [segment.speaker for segment in labelled.segments] == ["王芳", "1"] * 2
    assert labelled.segments[2].text.endswith(("客厅的灯。", "客厅的灯，"))


def test_the_speakers_command_writes_rttm(run, dialogue, samples, tmp_path):
    shutil.copy(dialogue, tmp_path / "周一 例会.WAV")
    (tmp_path / "bad.wav").write_text("no audio")
    code, out, errors = run("speakers", tmp_path, "--voice", f"Li Ming={samples}/movie.wav")
    rows = [line.split() for line in out.splitlines()]
    assert {(row[0], row[1], len(row)) for row in rows} == {("SPEAKER", "周一_例会", 10)}
    assert [row[7] for row in rows] == ["1", "Li_Ming"] * 2
    assert code == 1
    assert "bad.wav: not audio" in errors
    assert len(run("speakers", dialogue, "--count", 1)[1].splitlines()) == 1


def test_transcribe_with_a_folder_of_voices_on_each_channel(run, dialogue, samples, tmp_path):
    (tmp_path / "voices").mkdir()
    shutil.copy(samples / "movie.wav", tmp_path / "voices/李明.wav")
    left = read_audio(dialogue)
    soundfile.write(tmp_path / "call.wav", np.stack([0 * left, left], axis=1), 16000)
    options = "--channels", "split", "--speakers", 2, "--voice", tmp_path / "voices"
    lines = run("transcribe", tmp_path / "call.wav", *options)[1].splitlines()
    assert [line.split()[0] for line in lines] == ["[2-1]", "[2-李明]"] * 2
