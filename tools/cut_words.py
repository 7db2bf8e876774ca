"""List the words inside a corpus's sentences as a corpus of their own.

    python tools/cut_words.py DATA/speech/train.tsv --every 8 > cut-words.tsv

Recordings of lone words have few speakers, and a head that has heard only sentences mishears a
word with nothing around it. Words that `hybrid` recognises rightly are listed with their times.
"""

import argparse
from pathlib import Path

from asrhmm import Recognizer
from asrhmm.audio.samples import SAMPLE_RATE
from asrhmm.training.corpora import read_corpus

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--every", type=int, default=1, help="use one sentence in so many")
    arguments, recognizer = parser.parse_args(), Recognizer()
    print("path", "speaker", "voice", "start", "end", "text", sep="\t")
    for said in read_corpus(arguments.corpus).utterances[:: arguments.every]:
        for word in recognizer.transcribe(said.read(), SAMPLE_RATE, verbatim=True).words:
            if 2 <= len(word.text) <= 4 and word.text in said.text:
                times = f"{said.start + word.start:.2f}", f"{said.start + word.end:.2f}"
                print(said.path.resolve(), said.speaker, said.voice, *times, word.text, sep="\t")
