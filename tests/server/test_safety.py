"""Who is let in, and what a greedy, slow or vanished client can cost the others."""

import gc
import io
import json
import socket
import threading

import httpx
import numpy as np
import pytest
import soundfile
from websockets import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from asrhmm.errors import SetupError
from asrhmm.recognize.stream import Stream
from asrhmm.server.config import Config
from asrhmm.server.running import Server
from asrhmm.settings import Decoding

UPLOAD = "/v1/audio/transcriptions"


@pytest.fixture(scope="module")
def client():
    with httpx.Client(timeout=60) as shared:
        yield shared


def begin_upload(server, length=1000):
    """A connection that has announced a file and sent none of it."""
    connection = socket.create_connection(("127.0.0.1", server.port), 30)
    connection.sendall(
        f"POST {UPLOAD} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n"
        "Content-Type: multipart/form-data; boundary=x\r\n\r\n".encode()
    )
    return connection


@pytest.mark.parametrize(
    "headers, status",
    [
        ({"Host": "localhost:8080", "Origin": "http://localhost:8080"}, 200),
        ({"Host": "[::1]:2700"}, 200),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "127.0.0.1.rebound.example"}, 403),
        ({"Host": "[::1"}, 403),
        ({"Origin": "https://site.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_hosts_and_origins(server, client, headers, status):
    assert client.get(f"{server.http}/health", headers=headers).status_code == status


def test_another_sites_page_cannot_open_a_socket(server):
    with pytest.raises(InvalidStatus, match="403"):
        connect(server.ws, origin="https://site.example").close()


def test_a_token_and_allowed_names(start_server, client):
    site = "https://site.example"
    server = start_server(token="secret", allowed_hosts=("asr.example",), allowed_origins=(site,))
    assert client.get(f"{server.http}/").status_code == 200
    for token, status in [("wrong", 401), ("secret", 200)]:
        headers = {"Authorization": f"Bearer {token}", "Host": "asr.example", "Origin": site}
        reply = client.get(f"{server.http}/v1/models", headers=headers)
        assert reply.status_code == status
    assert reply.headers["access-control-allow-origin"] == site
    for path in (UPLOAD, "/transcribe", "/segment", "/tag", "/entities"):
        assert client.post(f"{server.http}{path}?token=密").status_code == 401
    with pytest.raises(InvalidStatus, match="401"):
        connect(server.ws).close()
    with connect(f"{server.ws}/?token=secret") as websocket:
        websocket.send(b"")
        assert json.loads(websocket.recv(30)) == {"partial": ""}


@pytest.mark.parametrize(
    "settings, remedy",
    [({}, "--token"), ({"token": "secret", "wyoming_port": 0}, "--allow-unauthenticated")],
)
def test_it_will_not_face_the_network_unprotected(settings, remedy, monkeypatch):
    monkeypatch.delattr(socket, "create_server")  # even if this test fails, nothing is exposed
    with pytest.raises(SetupError, match=remedy):
        Server(Config(host="0.0.0.0", port=0, **settings), Decoding())


def test_a_port_in_use(server):
    with pytest.raises(SetupError, match=f"port {server.port}: Address already in use"):
        Server(Config(port=server.port), Decoding())


def test_limits_of_size(start_server, client):
    server = start_server(upload_bytes=50_000, message_bytes=1000, upload_seconds=2)
    with begin_upload(server, 50_001) as connection:
        assert b" 413 " in connection.recv(100)
    assert client.post(f"{server.http}/segment", content=iter([b" " * 600] * 2)).status_code == 413
    soundfile.write(silence := io.BytesIO(), np.zeros(60 * 8000), 8000, format="FLAC")
    reply = client.post(server.http + UPLOAD, files={"file": silence.getvalue()})
    assert reply.json()["error"]["message"] == "the audio is longer than 2 s"
    with connect(server.ws) as websocket, pytest.raises(ConnectionClosed, match="1009"):
        websocket.send(bytes(1001))
        websocket.recv(30)


def test_limits_of_number_and_vanished_clients(start_server, client, pcm):
    def streams_alive():
        gc.collect()
        return sum(type(thing) is Stream for thing in gc.get_objects())

    server = start_server(streams=1, uploads=1)
    before = streams_alive()
    with connect(server.ws) as first, begin_upload(server):
        first.send(pcm("movie"))
        first.recv(30)
        server.wait_until(streams=1, uploads=1)
        assert streams_alive() == before + 1
        with (
            connect(server.ws) as second,
            pytest.raises(ConnectionClosed, match=r"1013.*1 streams"),
        ):
            second.recv(30)
        assert client.post(server.http + UPLOAD, files={"file": b"x"}).status_code == 429
        first.socket.shutdown(socket.SHUT_RDWR)
    server.wait_until(streams=0, uploads=0)
    assert streams_alive() == before


def test_idle_clients_are_let_go(start_server):
    server = start_server(idle_seconds=0.5)
    with (
        socket.create_connection(("127.0.0.1", server.port), 30) as mute,
        socket.create_connection(("127.0.0.1", server.wyoming_port), 30) as wyoming,
        begin_upload(server) as stalled,
        connect(server.ws) as websocket,
    ):
        mute.sendall(b"GET / HT")
        assert mute.recv(100) == b""
        assert b"idle for 0.5 s" in wyoming.makefile("rb").read()
        assert b" 408 " in stalled.recv(100)
        with pytest.raises(ConnectionClosed, match="idle"):
            websocket.recv(30)


def test_a_stream_stuck_in_the_decoder_holds_up_no_other(server, pcm, monkeypatch):
    accept, entered, release = Stream.accept, threading.Event(), threading.Event()

    def stick_once(stream, samples):
        if not entered.is_set():
            entered.set()
            release.wait(60)
        return accept(stream, samples)

    monkeypatch.setattr(Stream, "accept", stick_once)
    with connect(server.ws) as stuck, connect(f"{server.ws}/stream") as other:
        stuck.send(bytes(100))
        entered.wait(30)
        other.send(pcm("movie"))
        other.send('{"eof": 1}')
        results = [json.loads(message) for message in other]
        with pytest.raises(TimeoutError):
            stuck.recv(0)
        release.set()
    assert (results[-1]["text"], results[-1]["is_final"]) == ("我喜欢看电影。", True)
