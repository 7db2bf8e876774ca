"""Each reader against a small corpus in its makers' layout."""

import wave

import numpy as np
import pytest

from asrhmm.errors import InputError
from asrhmm.training.corpora import Utterance, read_corpus


def build(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def summary(corpus):
    return [(u.path.name, u.text, u.speaker, u.voice) for u in corpus.utterances]


def test_aishell1(tmp_path):
    build(
        tmp_path,
        {
            "data_aishell/transcript/aishell_transcript_v0.8.txt": (
                "BAC009S0002W0122 今天 天气  很 好 \nBAC009S0724W0121 再见\n"
            ),
            "data_aishell/wav/train/S0002/BAC009S0002W0122.wav": "",
            "data_aishell/wav/train/S0002/BAC009S0002W0123.wav": "",
            "data_aishell/wav/dev/S0724/BAC009S0724W0121.wav": "",
            "resource_aishell/speaker.info": "0002 M\n0724 F\n",
        },
    )
    corpus = read_corpus(tmp_path)
    assert summary(corpus) == [("BAC009S0002W0122.wav", "今天天气很好", "S0002", "low")]
    assert [s.cause for s in corpus.skipped] == ["no transcript"]
    dev = read_corpus(tmp_path / "data_aishell", "dev")
    assert summary(dev) == [("BAC009S0724W0121.wav", "再见", "S0724", "high")]


def test_aishell1_with_its_inner_archives_still_packed(tmp_path):
    build(tmp_path, {"transcript/aishell_transcript_v0.8.txt": "", "wav/S0002.tar.gz": ""})
    with pytest.raises(InputError, match="unpack"):
        read_corpus(tmp_path)


def test_aishell1_unpacked_on_a_desktop(tmp_path):
    files = {"transcript/aishell_transcript_v0.8.txt": "BAC009S0002W0122 你 好\r\n"}
    for name in ("BAC009S0002W0122.wav", "._BAC009S0002W0122.wav"):
        files[f"wav/S0002/train/S0002/{name}"] = ""
    build(tmp_path, files)
    corpus = read_corpus(tmp_path)
    assert summary(corpus) == [("BAC009S0002W0122.wav", "你好", "S0002", "")]
    assert corpus.skipped == []


@pytest.mark.parametrize("speakers", ["spk-info.txt", "spk_info.txt"])
def test_aishell3(tmp_path, speakers):
    build(
        tmp_path,
        {
            speakers: "# name; age group; gender; accent\n\nSSB0005\tB\tfemale\tnorth\n",
            "train/content.txt": "SSB00050001.wav\t去 qu4 哪儿 nar3\nSSB00050002.wav\t好 hao3\n",
            "train/wav/SSB0005/SSB00050001.wav": "",
        },
    )
    corpus = read_corpus(tmp_path)
    assert summary(corpus) == [("SSB00050001.wav", "去哪儿", "SSB0005", "high")]
    assert [s.cause for s in corpus.skipped] == ["no such file"]


def test_thchs30(tmp_path):
    files = {"train/A11_0.wav.trn": "../data/A11_0.wav.trn\n"}
    for name, split in (("A11_0", "train"), ("D4_750", "test")):
        files[f"data/{name}.wav"] = files[f"{split}/{name}.wav"] = ""
        files[f"data/{name}.wav.trn"] = (
            "你好 l = 世界 l =\nni3 hao3 shi4 jie4\nn i3 h ao3 sh ix4 j ie4\n"
        )
    build(tmp_path / "data_thchs30", files)
    assert summary(read_corpus(tmp_path)) == [("A11_0.wav", "你好世界", "A11", "")]
    (tmp_path / "data_thchs30/dev").mkdir()
    with pytest.raises(InputError, match="symbolic links"):
        read_corpus(tmp_path, "dev")


def test_common_voice(tmp_path):
    rows = (
        "client_id\tpath\tsentence_id\tsentence\tup_votes\tgender\n"
        'c1\ta.mp3\t1\t"他说，你好\t2\tfemale_feminine\n'
        'c2\tb\t2\t再见。"\t2\tmale\n'
    )
    files = {"train.tsv": rows, "clips/a.mp3": "", "clips/b.mp3": ""}
    build(tmp_path / "cv-corpus/zh-CN", files)
    expected = [("a.mp3", '"他说，你好', "c1", "high"), ("b.mp3", '再见。"', "c2", "low")]
    assert summary(read_corpus(tmp_path)) == expected
    assert summary(read_corpus(tmp_path / "cv-corpus/zh-CN/train.tsv")) == expected
    build(tmp_path / "cv-corpus/zh-TW", files)
    with pytest.raises(InputError, match=r"several corpora.*zh-CN.*zh-TW"):
        read_corpus(tmp_path)


def test_kaldi(tmp_path):
    build(
        tmp_path,
        {
            "audio/r.wav": "",
            "data/dev/wav.scp": "",
            "data/train/wav.scp": "r audio/r.wav\np flac -dc p.flac |\n",
            "data/train/text": "u1 <noise> 你 好\nu2 再见\nu3 管道\nu4 没有\nu5 倒 着\n",
            "data/train/segments": "u1 r 0.5 1.25\nu2 r 2 -1\nu3 p 0 1\nu5 r 3 2\n",
            "data/train/utt2spk": "u1 s\nu2 s\n",
            "data/train/spk2gender": "s f\n",
        },
    )
    corpus, path = read_corpus(tmp_path), tmp_path / "audio/r.wav"
    assert corpus.utterances == [
        Utterance(path, "你好", "s", "high", 0.5, 1.25),
        Utterance(path, "再见", "s", "high", 2, None),
    ]
    assert [s.cause.split()[:2] for s in corpus.skipped] == [
        ["commands", "in"],
        ["no", "recording,"],
        ["no", "time"],
    ]


@pytest.mark.parametrize(
    "content",
    [
        "path\ttext\na.wav\t你好,世界\n",
        "a.wav\t你好,世界",
        'Text,Notes,Path\r\n"你好,世界",,a.wav\r\n,,\r\n',
        "path,text\na.wav,你好,世界\n",
        "录音清单\n\npath;text\na.wav;你好,世界\n".encode("gbk"),
        'a.wav,"你好,世界"\n'.encode("utf-8-sig"),
        '"path"\t"text"\n"a.wav"\t"你好,世界"\n'.encode("utf-16"),
    ],
)
def test_tables_as_people_save_them(tmp_path, content):
    build(tmp_path, {"LIST.CSV": content, "a.wav": ""})
    corpus = read_corpus(tmp_path / "LIST.CSV")
    assert (corpus.utterances, corpus.skipped) == ([Utterance(tmp_path / "a.wav", "你好,世界")], [])


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ('path,text\na.wav,"你好\n\n世界"\na.wav,好', ["你好世界", "好"]),
        ('text\tpath\n"你好\r\n世界"\ta.wav\r\n', ["你好世界"]),
        ('path\ttext\na.wav\t"他说""好"""', ['他说"好"']),
        ('a.wav,"你好\na.wav,世界"\n', ["你好", '世界"']),
        ("a.wav,你好,世界\na.wav,好\n", ["你好,世界", "好"]),
        ("a.wav,你好,,\n", ["你好"]),
    ],
)
def test_every_row_keeps_its_whole_text(tmp_path, content, texts):
    build(tmp_path, {"list.csv": content, "a.wav": ""})
    corpus = read_corpus(tmp_path / "list.csv")
    assert ([utterance.text for utterance in corpus.utterances], corpus.skipped) == (texts, [])


def test_chinese_column_names(tmp_path):
    rows = "文件名,性别,开始时间,结束时间,内容\na.wav,女,1,2.5,好"
    build(tmp_path, {"list.csv": rows, "a.wav": ""})
    expected = Utterance(tmp_path / "a.wav", "好", "", "high", 1, 2.5)
    assert read_corpus(tmp_path / "list.csv").utterances == [expected]


def test_bad_rows_are_listed_and_the_rest_kept(tmp_path):
    rows = "path,text,start\na.wav,好,soon\n,好\na.wav,。\nb.wav,好\na.wav,好,0,多\na.wav,好\n"
    build(tmp_path, {"list.csv": rows, "a.wav": ""})
    corpus = read_corpus(tmp_path / "list.csv")
    assert (len(corpus.utterances), len(corpus.skipped)) == (1, 5)
    assert "line 2: a time must be in seconds" in str(corpus.skipped[0])


@pytest.mark.parametrize(
    ("content", "message"),
    [("", "header"), ("a.wav\ts1\t你好", "header"), ("b.wav\t你好", "b.wav: no such file")],
)
def test_unusable_tables(tmp_path, content, message):
    build(tmp_path, {"list.tsv": content, "a.wav": ""})
    with pytest.raises(InputError, match=message):
        read_corpus(tmp_path / "list.tsv")
    with pytest.raises(InputError, match="not a corpus"):
        read_corpus(tmp_path)


def test_segments_are_cut_from_their_recording(tmp_path):
    path, ramp = tmp_path / "a.wav", np.arange(16000, dtype=np.int16)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(ramp.tobytes())
    np.testing.assert_array_equal(
        Utterance(path, "", start=0.25, end=0.5).read() * 32768, ramp[4000:8000]
    )
    assert len(Utterance(path, "", start=0.5, end=1.4).read()) == 8000
    for start, end in ((2, None), (0.5, 1.6)):
        with pytest.raises(InputError, match="ends before"):
            Utterance(path, "", start=start, end=end).read()


def test_a_kaldi_segment_may_name_its_channel(tmp_path):
    segments = "a call 0 0.5 0\nb call 0 -1 1\n"
    build(tmp_path, {"wav.scp": "call call.wav", "text": "a 喂\nb 你好", "segments": segments})
    with wave.open(str(tmp_path / "call.wav"), "wb") as file:
        file.setparams((2, 2, 16000, 0, "NONE", ""))
        file.writeframes(np.tile(np.int16([100, 200]), 16000).tobytes())
    sides = [set(utterance.read() * 32768) for utterance in read_corpus(tmp_path).utterances]
    assert sides == [{100}, {200}]
