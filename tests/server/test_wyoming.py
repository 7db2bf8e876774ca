import asyncio
import socket

import pytest
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient
from wyoming.error import Error
from wyoming.event import read_event
from wyoming.info import Describe, Info


def ask(server, *requests):
    """Send each list of messages on one connection, and read one event after each."""

    async def converse():
        async with asyncio.timeout(60), AsyncTcpClient("127.0.0.1", server.wyoming_port) as client:
            replies = []
            for messages in requests:
                for message in messages:
                    await client.write_event(message.event())
                replies.append(await client.read_event())
            return replies

    return asyncio.run(converse())


def spoken(audio, **hints):
    """What Home Assistant sends."""
    chunks = [AudioChunk(16000, 2, 1, audio[i : i + 2048]) for i in range(0, len(audio), 2048)]
    return [Transcribe(**hints), AudioStart(16000, 2, 1), *chunks, AudioStop()]


def test_describe_then_several_commands(server, pcm):
    described, *heard = ask(
        server,
        [Describe()],
        spoken(pcm("command"), language="zh-TW", transcript_names=["客厅", "Hue 3 💡"]),
        spoken(pcm("movie"), language="zh"),
        spoken(b""),
    )
    (model,) = Info.from_event(described).asr[0].models
    assert model.installed and "zh" in model.languages
    assert [Transcript.from_event(e).text for e in heard] == [
        "打開客廳的燈。",
        "我喜欢看电影。",
        "",
    ]


@pytest.mark.parametrize(
    "sent, cause",
    [
        (b'{"type": "audio-chunk", "payload_length": 1000000000}\n', "at most"),
        (b'{"type": "audio-chunk"}\n', "lacks 'rate'"),
        (b'{"type": "audio-chunk", "data": {"rate": 16000, "width": 0, "channels": 1}}\n', "wide"),
        (b"[1]\n", "not a Wyoming event"),
    ],
)
def test_a_malformed_event_gets_an_error(server, sent, cause):
    with socket.create_connection(("127.0.0.1", server.wyoming_port), 30) as connection:
        connection.sendall(sent)
        replies = connection.makefile("rb")
        assert cause in Error.from_event(read_event(replies)).text
        assert replies.read() == b""
