import io
import os
import threading
import tracemalloc
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
import soxr

from asrhmm.audio.files import AudioFile, RawFormat, read_audio, read_blocks, read_channels
from asrhmm.audio.samples import as_int16
from asrhmm.errors import InputError

CLIP = Path(__file__).parents[2] / "audio_samples" / "weather.wav"
SPEECH = soundfile.read(CLIP, dtype="float32")[0]
CODECS = {
    "a.mp3": ("libmp3lame", 44100),
    "a.m4a": ("aac", 48000),
    "a.flac": ("flac", 96000),
    "a.opus": ("libopus", 48000),
    "a.webm": ("libopus", 48000),
    "a.wav": ("pcm_s24le", 22050),
    "a.mka": ("flac", 16000),
    "s64.wav": ("pcm_s64le", 16000),
    "a.w64": ("pcm_s16le", 16000),
    "a.caf": ("pcm_s16be", 16000),
    "a.aiff": ("pcm_s16be", 16000),
}
MUXER_OPTIONS = {  # so that the start of a file can be read without its end
    ".m4a": {"movflags": "faststart"},
    ".mp4": {"movflags": "faststart"},
    ".opus": {"page_duration": "100000"},
    ".avi": {"b": "64k"},
    ".wma": {"b": "64k"},
}


def encode(path, codec, rate, *, video=False, delay=0, layout="mono"):
    options = MUXER_OPTIONS.get(path.suffix)
    samples = soxr.resample(SPEECH, 16000, rate)
    frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
    frame.sample_rate, frame.pts = rate, delay * rate
    with av.open(str(path), "w", options=options) as container:
        pictures = container.add_stream("mpeg4", rate=1, width=16, height=16) if video else None
        stream = container.add_stream(codec, rate=rate, layout=layout)
        for _ in range(10 if video else 0):
            container.mux(pictures.encode(av.VideoFrame(16, 16)))
        container.mux(stream.encode(frame) + stream.encode(None))
    return path


class Pipe(io.BytesIO):
    def seekable(self):
        return False

    def read(self, count):
        return super().read(min(count, 1001))


@pytest.fixture(params=["path", "open file", "pipe"])
def read(request, tmp_path):
    """From a file's content to its samples and its warning, by each way in."""

    def read(content):
        (path := tmp_path / "given, as is").write_bytes(content)
        sources = {"path": path, "open file": io.BytesIO(content), "pipe": Pipe(content)}
        file = AudioFile(sources[request.param])
        return read_audio(file), file.warning

    return read


def likeness(samples):
    return np.corrcoef(samples[: len(SPEECH) - 100], SPEECH[:-100])[0, 1]


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
@pytest.mark.parametrize("gains", [(1,), (1, 1), (0, 1), (1, -1)])
def test_lossless_variants_give_the_same_samples(tmp_path, subtype, gains):
    soundfile.write(tmp_path / "会议 录音.WAV", np.outer(SPEECH, gains), 16000, subtype)
    np.testing.assert_array_equal(read_audio(tmp_path / "会议 录音.WAV"), SPEECH)


@pytest.mark.parametrize("subtype", ["PCM_U8", "ULAW", "ALAW", "IMA_ADPCM"])
def test_telephone_and_8_bit_wavs(tmp_path, subtype):
    soundfile.write(tmp_path / "a.wav", SPEECH, 16000, subtype)
    assert likeness(read_audio(tmp_path / "a.wav")) > 0.98


@pytest.mark.parametrize("name", CODECS)
def test_codecs_keep_time_whatever_the_extension(tmp_path, name):
    path = encode(tmp_path / name, *CODECS[name]).rename(tmp_path / "wrong:name.ogg")
    samples = read_audio(path)
    assert abs(len(samples) - len(SPEECH)) < 800
    assert likeness(samples) > 0.9


CONTAINERS = CODECS | {
    "video.mkv": ("aac", 16000),
    "video.avi": ("libmp3lame", 16000),
    "video.mp4": ("aac", 16000),
    "a.aac": ("aac", 16000),
    "a.flv": ("aac", 16000),
    "a.wma": ("wmav2", 16000),
}


def content_of(folder, name):
    video = name.startswith("video")
    return encode(folder / name, *CONTAINERS[name], video=video).read_bytes()


@pytest.mark.parametrize("name", CONTAINERS)
def test_a_truncated_file_gives_what_it_holds_and_a_warning(tmp_path, read, name):
    content = content_of(tmp_path, name)
    whole, warning = read(content)
    assert warning is None
    for share in (0.6, 0.95):
        samples, warning = read(content[: int(share * len(content))])
        assert warning.startswith("truncated")
        assert len(samples) > (share - 0.15) * len(whole)
        np.testing.assert_allclose(samples[:16000], whole[:16000], atol=1e-4)


def test_damage_is_an_error_to_a_caller_that_would_not_see_the_warning(tmp_path):
    (tmp_path / "a.wav").write_bytes(CLIP.read_bytes()[: 44 + 65536])
    blocks = []
    with pytest.raises(InputError, match=r"a\.wav: truncated"):
        blocks.extend(read_blocks(tmp_path / "a.wav"))
    np.testing.assert_array_equal(np.concatenate(blocks), SPEECH[:32768])


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.mp3", "a.mka", "a.aac"])
def test_tags_before_and_behind_are_no_obstacle(tmp_path, read, name):
    content = content_of(tmp_path, name)
    cover = b"ID3\3\0\0\0\x7f\0\0" + bytes(0x7F << 14)
    samples, warning = read(cover + content + b"TAG" + bytes(125))
    np.testing.assert_array_equal(samples, read(content)[0])
    assert warning is None


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT"])
def test_big_endian_wav(tmp_path, read, subtype):
    soundfile.write(tmp_path / "a.wav", SPEECH, 16000, subtype, endian="BIG")
    samples, warning = read((tmp_path / "a.wav").read_bytes())
    np.testing.assert_array_equal(samples, SPEECH)
    assert warning is None


@pytest.mark.parametrize(
    ("extension", "first", "second"),
    [
        ("wav", "pcm_s16le", "pcm_s24le"),
        ("aiff", "pcm_s16be", "pcm_s16be"),
        ("flac", "flac", "flac"),
        ("ogg", "flac", "libopus"),
        ("aac", "aac", "aac"),
        ("m4a", "aac", "aac"),
        ("mp3", "libmp3lame", "libmp3lame"),
    ],
)
def test_joined_files_of_different_formats(tmp_path, read, extension, first, second):
    path = tmp_path / f"a.{extension}"
    content = encode(path, first, 16000).read_bytes()
    content += encode(path, second, 48000, layout="stereo").read_bytes()
    samples, warning = read(content)
    assert len(samples) == pytest.approx(2 * len(SPEECH), abs=4000)
    assert warning is None


def test_joined_wavs_are_exact_even_if_one_is_cut(read):
    samples, warning = read(CLIP.read_bytes()[: 44 + 32001] + CLIP.read_bytes())
    np.testing.assert_array_equal(samples, np.r_[SPEECH[:16000], SPEECH])
    assert warning.startswith("truncated")


def copy(source, target, retime):
    """As `ffmpeg -c copy`. `retime` gives a packet's new time in seconds, or None to drop it."""
    with av.open(str(source)) as old, av.open(str(target), "w") as new:
        stream = new.add_stream_from_template(old.streams.audio[0])
        for packet in old.demux():
            if packet.size and (time := retime(packet.pts * packet.time_base)) is not None:
                packet.pts = packet.dts = round(time / packet.time_base)
                packet.stream = stream
                new.mux(packet)
    return target


def test_a_flac_that_was_trimmed_without_decoding_is_whole(tmp_path):
    source = encode(tmp_path / "a.flac", "flac", 16000)
    samples = read_audio(copy(source, tmp_path / "b.flac", lambda t: t if t < 2 else None))
    assert len(samples) == pytest.approx(32000, abs=2000)


def test_sound_that_starts_late_is_not_truncated(tmp_path):
    assert likeness(read_audio(encode(tmp_path / "a.mkv", "flac", 16000, delay=8))) > 0.999


@pytest.mark.parametrize(("gap", "kept"), [(5, 5), (700, 700), (100_000, 0)])
def test_a_gap_in_the_timestamps_is_kept_or_announced(tmp_path, gap, kept):
    source = encode(tmp_path / "a.mka", "flac", 16000)
    file = AudioFile(copy(source, tmp_path / "b.mka", lambda t: t + gap * (t > 2)))
    assert sum(map(len, read_blocks(file))) == pytest.approx(len(SPEECH) + 16000 * kept, abs=50)
    assert (file.warning, len(file.notices)) == (None, gap != kept)


def test_the_default_track_is_read_unless_another_is_chosen(tmp_path):
    with av.open(str(path := tmp_path / "a.mka"), "w") as container:
        streams = [container.add_stream("pcm_f32le", rate=16000, layout="mono") for _ in range(2)]
        streams[1].disposition = av.stream.Disposition.default
        streams[1].metadata["language"] = "chi"
        for stream, samples in zip(streams, (-SPEECH, SPEECH), strict=True):
            frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
            frame.sample_rate, frame.pts = 16000, 0
            container.mux(stream.encode(frame))
    default, first = AudioFile(path), AudioFile(path, track=1)
    np.testing.assert_array_equal(read_audio(default), SPEECH)
    np.testing.assert_array_equal(read_audio(first), -SPEECH)
    assert default.notices[0].startswith("track 2 was used of its sound tracks (1, 2 chi)")
    assert not first.notices
    with pytest.raises(InputError, match="no sound track 3 among its 2"):
        read_audio(AudioFile(path, track=3))


def test_nan_samples_become_silence(tmp_path, read):
    soundfile.write(tmp_path / "a.wav", np.r_[np.nan, np.inf, SPEECH], 16000, "FLOAT")
    samples, warning = read((tmp_path / "a.wav").read_bytes())
    np.testing.assert_array_equal(samples, np.r_[0, 0, SPEECH])
    assert "NaN" in warning


def test_ctrl_c_while_waiting_on_a_pipe_is_not_the_end_of_the_audio():
    class Interrupted(Pipe):
        def read(self, count):
            if self.tell() > 50000:
                raise KeyboardInterrupt
            return super().read(count)

    with pytest.raises(KeyboardInterrupt):
        read_audio(Interrupted(CLIP.read_bytes()))


def test_sound_that_starts_late_in_a_longer_video_keeps_its_time(tmp_path):
    samples = read_audio(encode(tmp_path / "a.mkv", "flac", 16000, video=True, delay=2))
    assert not samples[:32000].any()
    assert likeness(samples[32000:]) > 0.999


def test_the_pauses_of_an_amr_recording_keep_their_length(tmp_path):
    speech, comfort_noise, no_data = b"\x3c" + bytes(31), b"\x44" + bytes(5), b"\x7c"  # 20 ms each
    pause = (comfort_noise + no_data * 9) * 5
    (tmp_path / "a.amr").write_bytes(b"#!AMR\n" + (speech * 50 + pause) * 2)
    assert len(read_audio(tmp_path / "a.amr")) == 4 * 16000


@pytest.mark.parametrize("name", ["a.m4a", "a.flac", "a.opus", "a.mka", "a.mp3"])
def test_a_file_with_a_ruined_stretch_gives_a_warning(tmp_path, read, name):
    content = bytearray(content_of(tmp_path, name))
    tenth = len(content) // 10
    content[4 * tenth : 6 * tenth] = b"\x55" * (2 * tenth)
    samples, warning = read(content)
    assert np.corrcoef(samples[:16000], SPEECH[:16000])[0, 1] > 0.9
    assert warning.startswith(("damaged", "truncated"))


def test_a_wav_that_was_written_to_a_pipe_is_not_truncated(tmp_path):
    content = bytearray(CLIP.read_bytes())
    content[4:8] = content[40:44] = b"\xff" * 4
    (tmp_path / "a.wav").write_bytes(content)
    np.testing.assert_array_equal(read_audio(tmp_path / "a.wav"), SPEECH)


@pytest.mark.parametrize(
    ("stated", "trailer"),
    [
        pytest.param((32036, 32000), b"", id="the recorder crashed"),
        pytest.param((0, 0), b"", id="never filled in"),
        pytest.param((200_000, None), b"", id="its tags were stripped"),
        pytest.param((None, None), b"ID3" + b"\x55" * 5000, id="a tag was appended"),
        pytest.param((None, None), b"LIST\x88\x13\0\0" + b"\x55" * 5000, id="a chunk was"),
    ],
)
def test_a_wav_is_read_whole_when_its_header_is_out_of_date(tmp_path, stated, trailer):
    content = bytearray(CLIP.read_bytes() + trailer)
    for position, size in zip((4, 40), stated, strict=True):
        if size is not None:
            content[position : position + 4] = size.to_bytes(4, "little")
    (tmp_path / "a.wav").write_bytes(content)
    for source in (tmp_path / "a.wav", io.BytesIO(content), Pipe(content)):
        np.testing.assert_array_equal(read_audio(source), SPEECH)


def test_rf64_is_checked_like_any_wav(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", SPEECH, 16000, format="RF64")
    np.testing.assert_array_equal(read_audio(path), SPEECH)
    path.write_bytes(path.read_bytes()[:50000])
    with pytest.raises(InputError, match="truncated"):
        read_audio(path)


def test_a_named_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[CLIP.read_bytes()], daemon=True).start()
    np.testing.assert_array_equal(read_audio(pipe), SPEECH)


@pytest.mark.parametrize("name", ["a.mp3", "a.flac", "a.opus", "a.webm"])
def test_compressed_audio_through_a_pipe(tmp_path, name):
    content = encode(tmp_path / name, *CODECS[name]).read_bytes()
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[content], daemon=True).start()
    assert likeness(read_audio(pipe)) > 0.9


def test_raw_pcm_needs_its_rate_and_leaves_other_files_alone(tmp_path):
    as_int16(np.outer(SPEECH, [0, 1])).tofile(path := tmp_path / "a.pcm")
    np.testing.assert_array_equal(read_audio(path, raw=RawFormat(16000, channels=2)), SPEECH)
    np.testing.assert_array_equal(read_audio(CLIP, raw=RawFormat(8000)), SPEECH)
    with pytest.raises(InputError, match="--raw-rate"):
        read_audio(path)


def test_channels_can_be_read_apart(tmp_path):
    sides = np.stack([SPEECH, SPEECH[::-1]])
    soundfile.write(path := tmp_path / "call.wav", sides.T, 16000)
    np.testing.assert_array_equal(np.hstack(list(read_channels(path))), sides)
    np.testing.assert_array_equal(np.hstack(list(read_blocks(path, channel=1))), sides[1])
    with pytest.raises(InputError, match="no channel 2"):
        list(read_blocks(path, channel=2))


def test_unusable_files_are_named_with_the_cause(tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "noise.mp3").write_bytes(np.random.default_rng(0).bytes(20000))
    (tmp_path / "notes.txt").write_text("Not a recording.\n" * 100)
    soundfile.write(tmp_path / "nan.wav", [0.0, np.nan], 16000, "FLOAT")
    soundfile.write(tmp_path / "header.wav", [], 16000)
    soundfile.write(tmp_path / "slow.wav", SPEECH, 1)
    (tmp_path / "wechat.amr").write_bytes(b"\x02#!SILK_V3" + bytes(100))
    causes = {
        "wechat.amr": "WeChat",
        "missing.wav": "No such file",
        "empty.wav": "empty file",
        "noise.mp3": "not audio",
        "notes.txt": "no audio stream",
        "nan.wav": "NaN",
        "header.wav": "no samples",
        "slow.wav": "sample rate",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"{name}: .*{cause}"):
            read_audio(tmp_path / name)


def test_an_open_file_cannot_name_other_files(tmp_path, monkeypatch):
    (tmp_path / "private.wav").write_bytes(CLIP.read_bytes())
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError):
        read_audio(io.BytesIO(b"ffconcat version 1.0\nfile private.wav\n"))


def test_memory_does_not_grow_with_length(tmp_path):
    soundfile.write(tmp_path / "long.wav", np.tile(SPEECH, 100), 16000)
    tracemalloc.start()
    count = sum(map(len, read_blocks(tmp_path / "long.wav")))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 100 * len(SPEECH)
    assert peak < 1 << 20


def test_a_title_in_gbk_is_no_obstacle(samples, tmp_path):
    title = "录音".encode("gbk")
    tags = b"INFOINAM" + len(title).to_bytes(4, "little") + title
    wave = (samples / "hello.wav").read_bytes()
    body = wave[8:36] + b"LIST" + len(tags).to_bytes(4, "little") + tags + wave[36:]
    (tmp_path / "tagged.wav").write_bytes(b"RIFF" + len(body).to_bytes(4, "little") + body)
    np.testing.assert_array_equal(
        read_audio(tmp_path / "tagged.wav"), read_audio(samples / "hello.wav")
    )
