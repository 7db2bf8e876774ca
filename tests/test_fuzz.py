"""However a file is mangled, its reader gives a result or an error that a user can act on."""

import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from asrhmm import AsrhmmError
from asrhmm.grammar.grammar import read_grammar
from asrhmm.text.user_words import read_user_words
from asrhmm.training import corpora
from asrhmm.training.text import corpus

READERS = {
    "words.txt": ("云计算 5 n\n李铭 nr li3 ming2\niPhone ài fèng\n", read_user_words),
    "order.jsgf": (
        "#JSGF V1.0;\npublic <o> = [我要|来] (<s>|2) {n} 杯+;\n<s> = /5/ 大 {s=l} | /1/ 3.5;",
        lambda path: read_grammar(path).markers,
    ),
    "phrases.txt": ("打开 灯\n7:30起床\n50%\n", lambda path: read_grammar(path).markers),
    "clips.csv": ('path,text,start,end\nhello.wav,"你好",0,1\n', corpora.read_corpus),
    "tagged.txt": (
        "王/nr 明/nr 在/p [北京/ns 大学/n]nt\n",
        lambda path: list(corpus.read_corpus(path)),
    ),
}
SCRAPS = st.text('<>|[]()*+{}=;/"\\#.,:%-\t\r\n \0\ufeff09９Az儿𠀀🙂', max_size=3)
EDITS = st.lists(st.tuples(st.integers(0, 90), st.integers(0, 3), SCRAPS), min_size=1, max_size=4)


@pytest.mark.parametrize("name", READERS)
@settings(
    derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(edits=EDITS)
def test_a_mangled_file_never_brings_a_traceback(samples, tmp_path, name, edits):
    text, read = READERS[name]
    for start, length, scrap in edits:
        text = text[:start] + scrap + text[start + length :]
    shutil.copy(samples / "hello.wav", tmp_path)
    (tmp_path / name).write_bytes(text.encode())
    try:
        read(tmp_path / name)
    except AsrhmmError as error:
        assert name in str(error)
