import gzip

import pytest

from asrhmm.errors import InputError
from asrhmm.text.user_words import UserWord, read_user_words
from asrhmm.textfiles import read_lines


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("lines", [["安全!"], ["李铭"], ["联通", "", "a b"]])
def test_files_as_people_save_them(tmp_path, encoding, ending, lines):
    path = tmp_path / "a.txt"
    path.write_bytes((ending.join(lines) + ending).encode(encoding))
    assert read_lines(path) == lines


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
        ("李铭 nr li3 ming2", UserWord("李铭", None, "nr", ("li3", "ming2"))),
        ("桌子 zhuōzi", UserWord("桌子", None, None, ("zhuo1", "zi5"))),
        ("桌子 zhuo1 zi", UserWord("桌子", None, None, ("zhuo1", "zi5"))),
    ],
)
def test_word_list_lines(line, entry):
    assert read_user_words(["", "# a comment", line]) == [entry]


def test_a_bad_word_list_line_is_named():
    with pytest.raises(InputError, match=r"words:2: 'li ming'"):
        read_user_words(["好", "李铭 li ming"])
