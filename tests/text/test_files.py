import gzip
import sys
from types import SimpleNamespace

import pytest

from asrhmm.errors import InputError
from asrhmm.text.user_words import UserWord, read_user_words
from asrhmm.textfiles import decode, read_blocks, read_lines


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("lines", [["安全!"], ["李铭"], ["联通", "", "a b"]])
def test_files_as_people_save_them(tmp_path, encoding, ending, lines):
    path = tmp_path / "a.txt"
    path.write_bytes((ending.join(lines) + ending).encode(encoding))
    assert read_lines(path) == lines


def test_a_word_list_whose_gbk_is_valid_utf8_is_refused(tmp_path):
    (tmp_path / "words.txt").write_bytes("学习 5 n\n".encode("gbk"))
    with pytest.raises(InputError, match="saved as UTF-8, not GBK"):
        read_user_words(tmp_path / "words.txt")


def test_files_joined_end_to_end():
    assert decode("你好\r\n".encode("utf-8-sig") * 2, "text") == "你好\n你好\n"


def test_big5_is_not_taken_for_gbk():
    with pytest.raises(InputError, match="not UTF-8, UTF-16 or GBK"):
        decode("我喜歡看電影，今天天氣很好。".encode("big5"), "text")


def test_compressed_and_named_encodings(tmp_path):
    path = tmp_path / "a.TXT.GZ"
    path.write_bytes(gzip.compress("電影".encode("big5")))
    assert read_lines(path, "big5") == ["電影"]


@pytest.mark.parametrize("name", ["missing.txt", "noise.txt", "noise.xz"])
def test_unreadable_files_are_named(tmp_path, name):
    if "noise" in name:
        (tmp_path / name).write_bytes(bytes(range(255, 0, -1)))
    with pytest.raises(InputError, match=name):
        read_lines(tmp_path / name)


@pytest.mark.parametrize(
    ("line", "entry"),
    [
        ("云计算", UserWord("云计算")),
        ("云计算\t5\tn", UserWord("云计算", 5, "n")),
        ("云计算 n 5", UserWord("云计算", 5, "n")),
        ("Edu Trust认证 2000", UserWord("Edu Trust认证", 2000)),
        ("machine learning 3 n", UserWord("machine learning", 3, "n")),
        *(
            (line, UserWord("云计算", 5, "n"))
            for line in ("云计算,5,n,", "云计算; 5; n", '"云计算","5","n"', "云计算\u200b ５ n")
        ),
        ("云计算,,n", UserWord("云计算", None, "n")),
        ("iPhone 15 100 nz", UserWord("iPhone 15", 100, "nz")),
        ("deep mind 3 n", UserWord("deep mind", 3, "n")),
        ("Python n 5", UserWord("Python", 5, "n")),
        *((word, UserWord(word)) for word in ("1,000", "1,000元", "公里/小时", "word count", ",")),
        ("小爱 同学 1", UserWord("小爱 同学", 1)),
        ("一不做，二不休，三 7", UserWord("一不做，二不休，三", 7)),
        ("李铭 nr li3 ming2", UserWord("李铭", None, "nr", ("li3", "ming2"))),
        ("桌子 zhuōzi", UserWord("桌子", None, None, ("zhuo1", "zi5"))),
        ("桌子 zhuo1 zi", UserWord("桌子", None, None, ("zhuo1", "zi5"))),
    ],
)
def test_word_list_lines(line, entry):
    assert read_user_words(["", "# a comment", ",,", line]) == [entry]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("李铭 li ming", "'li ming' is not"),
        ("云计算\t词频", "'词频' is not"),
        ("云计算\t1,200\tn", "'1 200 n' is not"),
        ("云计算、区块链", ".*one word a line"),
        *((f"张三{sign}李四", ".*one word a line") for sign in " \u3000,，;；|"),
        *((line, ".*one word a line") for line in ("Tom,Jerry", "iPad、iPod", "1. 张三", "- 张三")),
        *((line, ".*start a heading with") for line in ("人名：", "【人名】")),
        ("words.txt", ".*a file's name alone"),
    ],
)
def test_a_bad_word_list_line_is_named(line, message):
    with pytest.raises(InputError, match=f"words:2: {message}"):
        read_user_words(["好", line])


@pytest.mark.parametrize(
    "top",
    [
        ["sep=,"],
        ["```csv"],
        ['"sep=;",,'],
        ["词语,词频,词性"],
        ["word\tfreq\ttag"],
        ["sep=,", "公司 用语,,", ",,", "# 导出", '"词语","词频","词性"'],
    ],
)
def test_what_stands_above_a_table_is_no_word(top):
    assert read_user_words([*top, "云计算,5,n"]) == [UserWord("云计算", 5, "n")]


@pytest.mark.parametrize(
    "lines", [["Sales report,,", ",,", "云计算,5,n", "李铭,2,nr"], ["客户名单", "", "张三"]]
)
def test_a_title_without_a_header_is_refused(lines):
    with pytest.raises(InputError, match=r"words:1: .* looks like a title"):
        read_user_words(lines)


def test_a_word_above_a_blank_line_is_no_title():
    assert read_user_words(["张三", "", "李四", "王五 3"])[0] == UserWord("张三")


@pytest.fixture
def pipe(monkeypatch):
    """Makes standard input deliver these chunks, and gives the list of those still unread."""

    def fill(*chunks):
        unread = list(chunks)
        buffer = SimpleNamespace(read1=lambda size: unread.pop(0) if unread else b"")
        monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=buffer))
        return unread

    return fill


def test_a_pipe_keeps_the_encoding_that_its_first_chinese_shows(pipe):
    lines = ["hello\n", "我喜欢看电影\n", "谢谢\n"]
    pipe(*(line.encode("gbk") for line in lines))
    assert list(read_blocks(None)) == lines


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
@pytest.mark.parametrize("size", [1, 5])
def test_a_pipe_may_be_split_anywhere(pipe, encoding, size):
    data = "a\r\n我喜欢𠮷上\r\n\r\n谢谢\r好".encode(encoding)
    pipe(*(data[start : start + size] for start in range(0, len(data), size)))
    assert "".join(read_blocks(None)) == "a\n我喜欢𠮷上\n\n谢谢\n好\n"


@pytest.mark.parametrize(
    ("line", "encoding"), [("你\0好\n", "utf-8"), ("a\0\n", "utf-8"), ("你好\n", "utf-16")]
)
def test_a_line_with_a_nul_comes_before_more_is_read(pipe, line, encoding):
    unread = pipe(line.encode(encoding), b"more")
    assert (next(read_blocks(None)), unread) == (line, [b"more"])


def test_a_pipe_that_changes_encoding_names_the_line(pipe):
    pipe("你好\n".encode(), "ok\n我喜欢\n".encode("gbk"))
    with pytest.raises(InputError, match="standard input, line 3: not valid UTF-8"):
        list(read_blocks(None))


@pytest.mark.parametrize("length", range(2, 12))
def test_utf8_that_lost_a_byte_is_never_read_as_gbk(length):
    data = "我喜欢看电影今天天气好"[:length].encode()
    for damaged in (data[:-1], data[:-1] + b"\n", data[1:] + "，你好".encode()):
        with pytest.raises(InputError, match="text, line 1: not valid"):
            decode(damaged, "text")


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_other_encodings_that_are_cut_short(encoding):
    with pytest.raises(InputError, match=r"line 2: .* cut short"):
        decode("你好\n我喜欢看电影".encode(encoding)[:-1], "text")


@pytest.mark.parametrize("encoding", ["klingon", "hex"])
def test_a_name_that_is_no_text_encoding(encoding):
    with pytest.raises(InputError, match=encoding):
        decode(b"abcd", "text", encoding)
