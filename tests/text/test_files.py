import gzip

import pytest

from asrhmm.errors import InputError
from asrhmm.text.user_words import UserWord, read_user_words
from asrhmm.textfiles import decode, read_lines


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
        *((word, UserWord(word)) for word in ("1,000", "1,000元", "你好，小智", "小爱 同学", ",")),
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
        ("词语\t词频", "'词频' is not"),
        ("云计算\t1,200\tn", "'1 200 n' is not"),
        ("云计算、区块链", ".*one word a line"),
        ("云计算 区块链 大数据", ".*one word a line"),
    ],
)
def test_a_bad_word_list_line_is_named(line, message):
    with pytest.raises(InputError, match=f"words:2: {message}"):
        read_user_words(["好", line])
