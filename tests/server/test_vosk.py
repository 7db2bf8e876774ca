import json

import pytest
import soxr
from websockets import ConnectionClosed
from websockets.sync.client import connect

from asrhmm.audio.files import read_audio
from asrhmm.audio.samples import as_int16

EOF, RESET = '{"eof" : 1}', '{"reset" : 1}'
PAUSE = bytes(64000)


def converse(server, *messages, **config):
    """Send as vosk-server's own client does, and check that no reply is left over."""
    with connect(server.ws) as socket:
        if config:
            socket.send(json.dumps({"config": config}))
        replies = []
        for message in (*messages, EOF):
            socket.send(message)
            replies.append(json.loads(socket.recv(30)))
        assert list(socket) == []
    return replies


def frames(audio, size=6400):
    return [audio[start : start + size] for start in range(0, len(audio), size)]


def finals(replies):
    return [reply["text"].replace(" ", "") for reply in replies if "text" in reply]


def test_partials_then_verbatim_finals(server, pcm):
    audio = pcm("movie") + PAUSE + pcm("command")
    replies = converse(server, *frames(audio, 3333), b"", sample_rate=16000)
    assert finals(replies) == ["我喜欢看电影", "打开客厅的灯"]
    assert replies[0] == {"partial": ""}
    assert any("喜欢" in reply.get("partial", "") for reply in replies)
    first = next(index for index, reply in enumerate(replies) if "text" in reply)
    assert replies[first + 1] == {"partial": ""}
    words = replies[first]["result"]
    assert [word["word"] for word in words] == replies[first]["text"].split()
    assert all(0 <= word["start"] < word["end"] < 2 and 0 < word["conf"] <= 1 for word in words)


def test_a_wav_header_gives_the_rate_and_times_run_on_after_a_reset(server, samples, pcm):
    wav = (samples / "movie.wav").read_bytes()
    replies = converse(server, *frames(wav, 8001), RESET, pcm("command"))
    assert finals(replies) == ["我喜欢看电影", "打开客厅的灯"]
    assert replies[-1]["result"][0]["start"] > 1.5


def test_with_no_config_the_rate_is_8_khz_as_in_vosk_server(server, samples):
    narrow = as_int16(soxr.resample(read_audio(samples / "movie.wav"), 16000, 8000))
    assert finals(converse(server, narrow.tobytes())) == ["我喜欢看电影"]


def test_one_long_frame_loses_no_utterance(server, pcm):
    audio = pcm("movie") + PAUSE + pcm("command") + PAUSE
    replies = converse(server, audio, sample_rate="16000", words=False, model="/no/such/model")
    assert finals(replies) == ["我喜欢看电影打开客厅的灯", ""]
    assert all(list(reply) == ["text"] for reply in replies)


def test_alternatives(server, pcm):
    *_, reply, silent = converse(server, pcm("hello"), RESET, sample_rate=16000, max_alternatives=3)
    texts = finals(reply["alternatives"])
    assert texts[0] == "你好世界"
    assert 1 < len(set(texts)) == len(texts) <= 3
    assert silent == {"alternatives": [{"confidence": 1, "text": ""}]}


def test_a_phrase_list_rejects_other_speech(server, pcm):
    phrases = ["打开 客厅 的 灯", "关灯", "[unk]"]
    messages = [pcm("command"), RESET, pcm("movie")]
    replies = converse(server, *messages, sample_rate=16000, phrase_list=phrases)
    assert finals(replies) == ["打开客厅的灯", ""]


def test_a_phrase_lists_words_may_come_in_any_order(server, pcm):
    phrases = ["零 一 二 三 四 五 六 七 八 九", "打开 卧室 的 灯", "客厅", "[unk]"]
    messages = [pcm("digits"), RESET, pcm("command"), RESET, pcm("movie")]
    replies = converse(server, *messages, sample_rate=16000, phrase_list=phrases)
    assert finals(replies) == ["一三八零零一三八零零零", "打开客厅的灯", ""]


@pytest.mark.parametrize(
    "message, reason",
    [
        ("hello", "JSON object"),
        ("[" * 100_000, "JSON object"),
        ('{"volume": 1}', "config, reset or eof"),
        ('{"config": 5}', "config must be"),
        ('{"config": {"sample_rate": 1}}', "sample rate"),
        ('{"config": {"sample_rate": NaN}}', "numbers"),
        ('{"config": {"max_alternatives": Infinity}}', "numbers"),
        ('{"config": {"phrase_list": "grammars/digits.jsgf"}}', "list of strings"),
        (json.dumps({"config": {"phrase_list": ["你好"] * 5001}}), "characters of phrases"),
    ],
    ids=lambda text: text[:30],
)
def test_a_malformed_message_closes_with_the_reason(server, message, reason):
    with connect(server.ws) as socket, pytest.raises(ConnectionClosed, match=f"1008.*{reason}"):
        socket.send(message)
        socket.recv(30)
