import pytest

from asrhmm.errors import InputError
from asrhmm.training.text.corpus import Sentence, read_corpus, read_raw
from asrhmm.training.text.options import CorpusFormat

TEXT, WORDS, TAGS = (
    "王明去北京大学",
    ["王", "明", "去", "北京", "大学"],
    ["nr", "nr", "v", "ns", "n"],
)
NAMES = [(0, 2, "PER"), (3, 7, "ORG")]
CONLLU = (
    "# text = 王明去北京大学\n1-2\t王明"
    + "\t_" * 8
    + "\n"
    + "".join(
        f"{n}\t{word}\t_\tX\t{tag}\t_\t0\tdep\t_\t_\n"
        for n, (word, tag) in enumerate(zip(WORDS, TAGS, strict=True), 1)
    )
)


def columns(labels):
    return "".join(f"{c} {label}\n" for c, label in zip(TEXT, labels.split(), strict=True))


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "c.txt").write_text(content, "utf-8")
        return tmp_path / "c.txt"

    return save


@pytest.mark.parametrize(
    ("content", "sentence"),
    [
        ("王  明\u3000去\t北京 大学\n", Sentence(TEXT, WORDS)),
        ("王/nr 明/nr 去/v [北京/ns 大学/n]nt\n", Sentence(TEXT, WORDS, TAGS, NAMES)),
        (
            "19980101-01-001-001/m 王/nr 明/nr 去/v [北京/ns 大学/n]nt\n",
            Sentence(TEXT, WORDS, TAGS, NAMES),
        ),
        ("王/nr 明/nr 去/v [北京/ns 大学/n]/nt\n", Sentence(TEXT, WORDS, TAGS, NAMES)),
        ("[/w 1/2/m ]/w\n", Sentence("[1/2]", ["[", "1/2", "]"], ["w", "m", "w"], [])),
        (columns("S S S B E B E"), Sentence(TEXT, WORDS)),
        (columns("B B B B I B I"), Sentence(TEXT, WORDS)),
        (columns("S-nr S-nr S-v B-ns E-ns B-n E-n"), Sentence(TEXT, WORDS, TAGS)),
        (columns("B-PER I-PER O B-ORG I-ORG I-ORG I-ORG"), Sentence(TEXT, None, None, NAMES)),
        (columns("B-NR E-NR O B-NT M-NT M-NT E-NT"), Sentence(TEXT, None, None, NAMES)),
        (
            "-DOCSTART- O\n\n王明 B-NAME\n  O\n去 O\n北京 B-ORG.NAM\n大学 I-ORG.NAM\n",
            Sentence(TEXT, None, None, NAMES),
        ),
        (CONLLU, Sentence(TEXT, WORDS, TAGS)),
    ],
)
def test_formats(saved, content, sentence):
    path = saved(f"{content}\n{content}")
    assert read_corpus(path) == [sentence] * 2
    assert read_raw(path) == [sentence.text] * 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("我/r 来/v\n\n我/r 来\n", "c.txt:3: '来' is not word/tag"),
        ("我/r\n[北京/ns 大学/n\n", "c.txt:2: the bracket"),
        ("我/r\n北京/ns 大学/n]nt\n", "c.txt:2: .* closes a bracket"),
        (columns("S S S B E B X"), "c.txt:7: "),
        (columns("S S S E E B E"), "c.txt:4: E continues nothing"),
        (CONLLU + "6\t了\n", "c.txt:8: "),
        ("\n\n", "no sentences"),
        ("这一行文字没有切分，所以不能用来训练。\n", "--raw"),
        ("我们_PN 喜欢_VV\n", "--format words"),
        ("我们/ 喜欢/ 电影\n", "--format words"),
        ("我们\tr\n喜欢\tv\n", "--format words"),
        ("王,B-PER\n来,O\n", "--format words"),
    ],
)
def test_malformed_lines_are_named(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_corpus(saved(content))


def test_a_named_format_is_believed(saved):
    assert read_corpus(saved("TCP / IP 协议"), CorpusFormat.WORDS)[0].words == [
        "TCP",
        "/",
        "IP",
        "协议",
    ]


def test_raw_text_keeps_its_spaces(saved):
    assert read_raw(saved("他说我应该待在这里 领导他的人\n\n")) == ["他说我应该待在这里 领导他的人"]
    assert read_raw(saved("hello world\n")) == ["hello world"]
