"""Running a converted Whisper's text decoder, a token at a time for a beam of hypotheses."""

import json
import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from asrhmm.acoustic.whisper.encoder import open_part
from asrhmm.acoustic.whisper.inputs import HIDDEN

_TASK = ("<|startoftranscript|>", "<|zh|>", "<|transcribe|>", "<|notimestamps|>")
_RUN = re.compile(r" ?[^\W\d_]+| ?\d+| ?(?:[^\w\s]|_)+|\s")  # no token spans two of these
# Tokens are spelled in printable characters, each of which stands for a byte.
_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_SUBSTITUTES = dict(enumerate((byte for byte in range(256) if byte not in _PRINTABLE), 0x100))


class Decoder:
    """Read-only and shared. `pieces` are the bytes of the tokens that write text."""

    def __init__(self, folder: Path, threads: int = 1) -> None:
        self._memory = open_part(folder, "memory", threads=threads)[0]
        self._step, arrays = open_part(folder, "decoder", threads=threads, may_share=False)
        self._tokens, self._positions = arrays["token_embeddings"], arrays["position_embeddings"]
        definition = json.loads((folder / "tokenizer.json").read_bytes())
        self._special = {token["content"]: token["id"] for token in definition["added_tokens"]}
        self.end_token: int = self._special["<|endoftext|>"]
        vocabulary = definition["model"]["vocab"]
        names = sorted(vocabulary, key=vocabulary.get)[: self.end_token]
        self.pieces = [name.translate(_SUBSTITUTES).encode("latin-1") for name in names]
        self._numbers = {piece: token for token, piece in enumerate(self.pieces)}
        self.longest, self.width = self._positions.shape  # in tokens, the prompt included

    def tokenize(self, text: str) -> list[int]:
        """By byte-pair encoding, in which a token's number is the rank of its merge."""
        tokens = []
        for run in _RUN.findall(text):
            parts = [bytes([byte]) for byte in run.encode()]
            while merges := [
                (self._numbers[a + b], place)
                for place, (a, b) in enumerate(pairwise(parts))
                if a + b in self._numbers
            ]:
                token, place = min(merges)
                parts[place : place + 2] = [self.pieces[token]]
            tokens += [self._numbers[part] for part in parts]
        return tokens

    def prompt(self, context: Sequence[int]) -> list[int]:
        """The tokens that ask for Mandarin which follows `context`."""
        return [self._special["<|startofprev|>"], *context, *map(self._special.__getitem__, _TASK)]

    def mandarin(self, tree: "Tree") -> float:
        """The probability that a window's language is Chinese."""
        start, chinese, *_ = map(self._special.__getitem__, _TASK)
        languages = tree.start([start])[1][start + 1 : self._special["<|translate|>"]]
        return float(np.exp(languages[chinese - start - 1] - np.logaddexp.reduce(languages)))

    def tree(self, encoded: np.ndarray) -> "Tree":
        """An empty tree of tokens for the encoder's output on one window."""
        return Tree(self, self._memory.run(None, {"encoded": encoded[None]}))

    def run(
        self,
        tokens: Sequence[int],
        positions: Sequence[int],
        visible: np.ndarray,
        wanted: int,
        past: np.ndarray,
        memory: list[np.ndarray],
    ) -> tuple[np.ndarray, np.ndarray]:
        """Log probabilities after the last `wanted` tokens, and all their keys and values."""
        inputs = {
            "embedded": (self._tokens[list(tokens)] + self._positions[list(positions)])[None],
            "mask": np.where(visible, np.float32(0), HIDDEN)[None, None],
            "wanted": np.arange(len(tokens) - wanted, len(tokens)),
        }
        for index, (own, heard) in enumerate(zip(past, memory, strict=True)):
            inputs |= {f"past_{index}": own[None], f"memory_{index}": heard}
        following, *new = self._step.run(None, inputs)
        return following[0], np.concatenate(new)


Node = tuple[int, ...]  # the rows that hold a hypothesis's tokens, in order


class Tree:
    """Hypotheses share their prefixes, whose keys and values are computed once."""

    def __init__(self, decoder: Decoder, memory: list[np.ndarray]) -> None:
        self._decoder, self._memory = decoder, memory
        _, heads, _, size = memory[0].shape
        self._rows = np.empty((len(memory), decoder.longest, heads * size), np.float32)
        self._used = 0

    def start(self, prompt: Sequence[int]) -> tuple[Node, np.ndarray]:
        """The node for `prompt`, and the log probability of each token after it."""
        visible = np.tri(len(prompt), dtype=bool)
        following, rows = self._add(prompt, range(len(prompt)), visible, 1, [])
        return tuple(rows), following[0]

    def extend(self, nodes: Sequence[Node], tokens: Sequence[int]) -> tuple[list[Node], np.ndarray]:
        """Each node with its token added, and a row of log probabilities for each."""
        past = sorted(set().union(*nodes))
        visible = np.eye(len(nodes), len(past) + len(nodes), len(past), bool)
        for row, node in zip(visible, nodes, strict=True):
            row[np.searchsorted(past, node)] = True
        following, rows = self._add(tokens, list(map(len, nodes)), visible, len(nodes), past)
        return [(*node, row) for node, row in zip(nodes, rows, strict=True)], following

    def _add(
        self,
        tokens: Sequence[int],
        positions: Sequence[int],
        visible: np.ndarray,
        wanted: int,
        past: list[int],
    ) -> tuple[np.ndarray, range]:
        following, new = self._decoder.run(
            tokens, positions, visible, wanted, self._rows.take(past, axis=1), self._memory
        )
        rows = range(self._used, self._used + len(tokens))
        if rows.stop > self._rows.shape[1]:
            self._rows = np.pad(self._rows, [(0, 0), (0, rows.stop // 2), (0, 0)])
        self._rows[:, rows.start : rows.stop], self._used = new, rows.stop
        return following, rows
