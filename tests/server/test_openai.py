import httpx
import openai
import pysubs2
import pytest
import webvtt

TEXT = "我喜欢看电影。"


@pytest.fixture
def create(server, samples):
    with openai.OpenAI(base_url=f"{server.http}/v1", api_key="none", max_retries=0) as client:
        clip = samples / "movie.wav"
        yield lambda file=clip, **options: client.audio.transcriptions.create(
            model="whisper-1", file=file, **options
        )


def test_json_and_text(create):
    assert create(language="zh", prompt="电影", temperature=0).text == TEXT
    assert create(response_format="text") == f"{TEXT}\n"
    assert create(language="zh-TW").text == "我喜歡看電影。"


def test_subtitles(create):
    assert pysubs2.SSAFile.from_string(create(response_format="srt"))[0].text == TEXT
    assert webvtt.from_string(create(response_format="vtt"))[0].text == TEXT


def test_verbose_json_with_word_timestamps(create):
    reply = create(response_format="verbose_json", timestamp_granularities=["word", "segment"])
    reply = openai.types.audio.TranscriptionVerbose.model_validate(reply.model_dump())
    assert (
        reply.text == reply.segments[0].text == "".join(w.word for w in reply.words) + "。" == TEXT
    )
    assert 0 <= reply.words[0].start < reply.words[-1].end <= reply.duration
    assert reply.duration == pytest.approx(1.54, abs=0.01)


def test_a_damaged_recording_gives_its_text_and_a_warning(server, samples):
    cut = {"file": ("cut.wav", (samples / "movie.wav").read_bytes()[:-2000])}
    with httpx.Client(base_url=server.http, timeout=120, trust_env=False) as client:
        reply = client.post("/v1/audio/transcriptions", files=cut)
        native = client.post("/transcribe", files=cut).json()
    assert reply.json() == {"text": TEXT, "warning": reply.headers["Asrhmm-Warning"]}
    assert native["text"] == TEXT
    assert native["warning"].startswith("truncated")


def test_a_streamed_reply(create):
    *deltas, done = create(stream=True)
    assert "".join(event.delta for event in deltas) == done.text == TEXT


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"file": ("空.wav", b"")}, "空.wav: empty file"),
        ({"file": ("a.mp3", b"not a recording" * 99)}, "a.mp3: not audio"),
        ({"response_format": "xml"}, "response_format"),
        ({"language": "en"}, "only Mandarin"),
    ],
)
def test_a_bad_request_says_why(create, options, cause):
    with pytest.raises(openai.BadRequestError, match=cause):
        create(**options)
