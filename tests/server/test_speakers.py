import base64

import httpx
import openai
import pytest
from openai.types.audio import TranscriptionDiarized, TranscriptionTextSegmentEvent


@pytest.fixture
def create(server, dialogue):
    with openai.OpenAI(base_url=f"{server.http}/v1", api_key="none", max_retries=0) as client:
        yield lambda **options: client.audio.transcriptions.create(
            model="asrhmm", file=dialogue, response_format="diarized_json", **options
        )


def test_diarized_json_letters_those_without_a_name(create, samples):
    url = "data:audio/wav;base64," + base64.b64encode((samples / "date.wav").read_bytes()).decode()
    reply = create(
        chunking_strategy="auto", known_speaker_names=["A"], known_speaker_references=[url]
    )
    reply = TranscriptionDiarized.model_validate(reply.model_dump())
    assert [segment.speaker for segment in reply.segments] == ["B", "A", "B", "A"]
    assert "".join(segment.text for segment in reply.segments) == reply.text


def test_a_streamed_reply_has_an_event_a_segment(create):
    *events, done = create(stream=True)
    segments = [TranscriptionTextSegmentEvent.model_validate(e.model_dump()) for e in events]
    assert [segment.speaker for segment in segments] == ["A", "B", "A", "B"]
    assert done.type == "transcript.text.done"


def test_our_own_endpoint(server, dialogue):
    form = {"files": {"file": dialogue.read_bytes()}, "data": {"speakers": "2"}}
    reply = httpx.post(f"{server.http}/transcribe", **form, timeout=120, trust_env=False).json()
    assert [segment["speaker"] for segment in reply["segments"]] == ["1", "2", "1", "2"]
    assert "<v 2>" in reply["vtt"]


@pytest.mark.parametrize(
    "names, references, cause",
    [
        (["a"], [], "for each of"),
        (["a"], ["audio_samples/date.wav"], "must be a data URL"),
        (["a"], ["data:audio/wav;base64,A"], "must be a data URL"),
        (["a"], ["data:audio/wav;base64,AAAA"], "sample of a: .*not audio"),
        (["a"] * 17, ["x"] * 17, "more than 16"),
    ],
)
def test_bad_voices_are_refused(create, names, references, cause):
    with pytest.raises(openai.BadRequestError, match=cause):
        create(known_speaker_names=names, known_speaker_references=references)


def test_fields_share_one_limit(start_server):
    url = start_server(field_bytes=1000).http + "/transcribe"
    form = {"files": {"file": b""}, "data": {"a": "x" * 600, "b": "x" * 600}}
    reply = httpx.post(url, **form, trust_env=False)
    assert (reply.status_code, "exceeded" in reply.text) == (400, True)
