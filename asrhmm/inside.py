"""A model's probabilities and a sentence's Viterbi trellis, as tables to print."""

import os
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from rich.cells import cell_len

from asrhmm import storage
from asrhmm.acoustic.model import load_phones
from asrhmm.errors import InputError
from asrhmm.hmm import lattice, trellis
from asrhmm.hmm.discrete import HMM
from asrhmm.lm import ngram
from asrhmm.phonetics.phones import PHONE_IDS, SILENCE
from asrhmm.text.alphabet import SPECIAL_NAMES, Alphabet
from asrhmm.text.model import TextModel
from asrhmm.text.segment.segmenters import TextbookSegmenter, allowed_tags, load_segmenter
from asrhmm.text.segment.tokenizer import Tokenizer

_SHOWN = 6  # of a longer list of probabilities
_DIMENSIONS = 4  # shown of each mean and variance


def describe_hmm(hmm: HMM, states: Sequence[str] = (), symbols: Sequence[str] = ()) -> str:
    """A textbook HMM's start and transition probabilities, and each state's likeliest emissions.

    Args:
        hmm: The model.
        states: The states' names. By default, their numbers.
        symbols: The symbols' names. By default, their numbers.

    >>> from asrhmm.hmm import HMM
    >>> print(describe_hmm(HMM([1], [[1]], [[0.2, 0.8]]), ["coin"], ["heads", "tails"]))
    state  start  to coin  emissions
    coin   1      1        tails 0.8, heads 0.2
    """
    states, symbols = _names(states, len(hmm.start)), _names(symbols, hmm.emissions.shape[1])
    rows = zip(states, hmm.start, hmm.transitions, hmm.emissions, strict=True)
    return _table(
        ["state", "start", *(f"to {state}" for state in states), "emissions"],
        (
            [state, *(f"{p:.3g}" for p in (start, *moves)), _likeliest(symbols, emitted)]
            for state, start, moves, emitted in rows
        ),
    )


def describe_text_hmm(words: Sequence[str] = (), model: str | os.PathLike[str] = "hybrid") -> str:
    """The character HMM's probabilities along a sentence.

    A state is a character with its BMES tag. Its transitions depend on the states before it, so
    there is a row for the start and one for each state of the sentence. In text a state emits its
    character with probability 1; in speech it emits the syllables that are listed.

    Args:
        words: The sentence, cut into words.
        model: A bundled model's name, or a model directory. If it was trained with
            `--segmenter textbook`, that HMM's probabilities follow.

    >>> print(describe_text_hmm(["银行"]).splitlines()[3].split()[0])
    行/E
    """
    folder = storage.text_folder(model)
    text = TextModel.load(folder)
    if isinstance(words, str):
        words = words.split()
    names, said = text.symbol_names(), text.pronunciations
    everything, costs = np.arange(len(names), dtype=np.uint16), np.empty(len(names), np.float32)
    state, rows = text.start_state, []
    for symbol in [None, *text.word_symbols(*words).tolist()]:
        row = ["start", "", ""]
        if symbol is not None:
            state, own = ngram.advance(text.ngrams, state, symbol)[1], said.symbols == symbol
            syllables = _likeliest(said.syllables[own].tolist(), np.exp(-said.costs[own]))
            row = [names[symbol], f"{np.exp(-costs[symbol]):.3g}", syllables]
        ngram.costs(text.ngrams, state, everything, costs)
        rows.append([*row, _likeliest(names, np.exp(-costs))])
    tables = [_table(["state", "P(state)", "emissions", "likeliest transitions"], rows)]
    if isinstance(segmenter := load_segmenter(folder), TextbookSegmenter):
        characters = [*SPECIAL_NAMES, *text.alphabet.characters[len(SPECIAL_NAMES) :]]
        tables.append(describe_hmm(segmenter.hmm, segmenter.bmes_tags.names, characters))
    return "\n\n".join(tables)


def describe_phone_hmm(
    phone: str,
    model: str | os.PathLike[str] = "classic",
    *,
    left: str | None = None,
    right: str | None = None,
) -> str:
    """The states of a phone's left-to-right HMM: their transitions and their Gaussians.

    Args:
        phone: An initial such as "zh", or a final with its tone such as "ong1".
        model: A bundled model's name, or a model directory. One with a neural transform has one
            state a phone, with free transitions, which print as 1.
        left: The phone before it, which helps to choose the tied states. By default, silence.
        right: The phone after it.

    >>> len(describe_phone_hmm("ong1", left="zh").split("\\n\\n")[0].splitlines())  # three states
    4
    """
    for name in (phone, left, right):
        if name is not None and name not in PHONE_IDS:
            raise InputError(f"{name!r} is no initial, such as zh, nor toned final, such as ong1")
    gaussians, topology = load_phones(storage.model_folder(model) / "phones")
    context = (SILENCE if name is None else PHONE_IDS[name] for name in (left, phone, right))
    variances = np.broadcast_to(gaussians.variances, gaussians.means.shape)
    states, mixtures = [], []
    for state, pdf in enumerate(topology.phone_pdfs(*context).tolist()):
        own = np.arange(*gaussians.offsets[pdf : pdf + 2])
        moves = np.exp([-topology.stay_costs[pdf], -topology.leave_costs[pdf]])
        states.append([state, pdf, int(not state), *(f"{p:.3g}" for p in moves), len(own)])
        weights = np.exp(gaussians.log_weights[own] - gaussians.log_weights[own].max())
        for index in np.argsort(-weights)[:_SHOWN]:
            vectors = gaussians.means[own[index]], variances[own[index]]
            shown = (" ".join(f"{x:5.2f}" for x in v[:_DIMENSIONS]) + " ..." for v in vectors)
            mixtures.append([state, f"{weights[index] / weights.sum():.3f}", *shown])
    tables = (
        _table(["state", "pdf", "start", "to itself", "to the next", "Gaussians"], states),
        _table(["state", "weight", "mean", "variance"], mixtures),
    )
    return "\n\n".join(tables)


def describe_trellis(
    hmm: HMM, sequence: ArrayLike, states: Sequence[str] = (), symbols: Sequence[str] = ()
) -> str:
    """A textbook HMM's Viterbi trellis: ln P of the best path into each state at each step.

    Args:
        hmm: The model.
        sequence: The symbols that were observed.
        states: The states' names. By default, their numbers.
        symbols: The symbols' names. By default, their numbers.

    >>> from asrhmm.hmm import HMM
    >>> model = HMM([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.5, 0.4, 0.1], [0.1, 0.3, 0.6]])
    >>> print(describe_trellis(model, [0, 2], ["well", "ill"], ["normal", "cold", "dizzy"]))
    observed  well    ill
    normal    -1.20*  -3.22
    dizzy     -3.86   -2.92*
    """
    hmm.viterbi(sequence)  # refuses an impossible sequence
    chain = trellis.with_end_state(*hmm.trellis(sequence))
    symbols = _names(symbols, hmm.emissions.shape[1])
    observed = [symbols[symbol] for symbol in np.asarray(sequence)]
    paths = lattice.from_trellis(*chain)
    return _trellis(paths, np.isfinite(chain[2]), observed, _names(states, len(hmm.start)))


def describe_sentence_trellis(text: str, model: str | os.PathLike[str] = "hybrid") -> str:
    """The segmenter's Viterbi trellis: ln P of the best path to each character with each tag.

    A star marks the best path. It is chosen once the end is known, so it need not hold the best
    score of every row. For a model with a CRF segmenter, the scores are not probabilities.

    Args:
        text: A sentence.
        model: A bundled model's name, or a model directory.

    >>> rows = describe_sentence_trellis("研究生命起源").splitlines()
    >>> [row.split()[1:].index(cell) for row in rows for cell in row.split() if "*" in cell]
    [0, 2, 0, 2, 0, 2]
    """
    if not text:
        raise InputError("an empty text has no trellis")
    folder = storage.text_folder(model)
    segmenter = load_segmenter(folder)
    characters, constraints = Tokenizer(Alphabet.load(folder), segmenter).read(text)
    allowed = allowed_tags(constraints, segmenter.bmes_tags)
    observed = [repr(c) if c.isspace() else c for c in text]
    paths = segmenter.lattice(characters, allowed)
    return _trellis(paths, allowed, observed, segmenter.bmes_tags.names)


def _trellis(
    paths: lattice.Lattice, cells: np.ndarray, observed: Sequence[str], states: Sequence[str]
) -> str:
    """The choices of `paths` are the true `cells` (steps, states), which has a closing step too."""
    # With n-grams a cell holds several nodes, one for each history. The best of them is shown.
    costs = np.full(np.count_nonzero(cells), np.inf)
    np.minimum.at(costs, paths.choices, lattice.arrival_costs(paths, False)[paths.targets])
    best, texts = set(lattice.best_path(paths).tolist()), np.full(cells.shape, "-", object)
    texts[cells] = [
        f"{-cost:.2f}{'*' * (choice in best)}" if cost < np.inf else "-"
        for choice, cost in enumerate(costs)
    ]
    rows = ([name, *row[: len(states)]] for name, row in zip(observed, texts, strict=False))
    return _table(["observed", *states], rows)


def _names(given: Sequence[str], count: int) -> Sequence[str]:
    if len(given) not in (0, count):
        raise InputError(f"{len(given)} names were given where {count} are needed")
    return given if len(given) else list(map(str, range(count)))


def _likeliest(names: Sequence[str], probabilities: np.ndarray) -> str:
    order = np.argsort(-probabilities, kind="stable")[:_SHOWN]
    return ", ".join(f"{names[i]} {probabilities[i]:.3g}" for i in order if probabilities[i])


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Columns that line up in a terminal, where a Chinese character is two cells wide."""
    lines = [list(map(str, row)) for row in (header, *rows)]
    widths = [max(map(cell_len, column)) + 2 for column in zip(*lines, strict=True)]
    padded = (
        (cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        for line in lines
    )
    return "\n".join("".join(line).rstrip() for line in padded)
