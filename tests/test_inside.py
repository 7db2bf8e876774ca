import itertools

import numpy as np
import pytest

import asrhmm
from asrhmm import inside, storage
from asrhmm.errors import InputError
from asrhmm.hmm import HMM
from asrhmm.lm.ngram import sequence_costs
from asrhmm.text.model import TextModel

PATIENT = HMM([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], [[0.5, 0.4, 0.1], [0.1, 0.3, 0.6]])


def rows(table):
    return [line.split() for line in table.splitlines()[1:]]


def test_a_textbook_hmms_probabilities():
    table = inside.describe_hmm(PATIENT, ["well", "ill"], ["normal", "cold", "dizzy"])
    assert " ".join(rows(table)[1]) == "ill 0.4 0.4 0.6 dizzy 0.6, cold 0.3, normal 0.1"


def test_each_cell_of_a_trellis_is_the_best_path_into_it():
    sequence = [0, 2, 1, 1]
    cells = [row[1:] for row in rows(inside.describe_trellis(PATIENT, sequence))]
    for step, state in np.ndindex(4, 2):
        best = max(
            PATIENT.start[path[0]]
            * PATIENT.transitions[path[:-1], path[1:]].prod()
            * PATIENT.emissions[path, sequence[: step + 1]].prod()
            for before in itertools.product(range(2), repeat=step)
            for path in [np.array([*before, state])]
        )
        assert float(cells[step][state].rstrip("*")) == pytest.approx(np.log(best), abs=0.006)
    assert [int("*" in row[1]) for row in cells] == PATIENT.viterbi(sequence)[1].tolist()


def test_a_sentences_trellis_and_transitions_agree_with_the_model():
    words, model = asrhmm.segment("研究生命起源"), TextModel.load(storage.text_folder("hybrid"))
    costs = sequence_costs(model.ngrams, model.start_state, model.word_symbols(*words))
    trellis = inside.describe_sentence_trellis("研究生命起源")
    starred = [float(cell[:-1]) for cell in trellis.split() if "*" in cell]
    assert starred == pytest.approx(-costs.cumsum(), abs=0.01)
    states = rows(inside.describe_text_hmm(words))[1:]
    assert [float(row[1]) for row in states] == pytest.approx(np.exp(-costs), rel=0.01)
    assert (states[0][0], states[0][2]) == ("研/B", "yan2")


@pytest.mark.parametrize(("model", "count"), [("classic", 3), ("hybrid", 1)])
def test_a_phones_states(model, count):
    states, mixtures = map(rows, inside.describe_phone_hmm("ong1", model, left="zh").split("\n\n"))
    assert len(states) == len({row[0] for row in mixtures}) == count
    if model == "classic":
        assert [float(r[3]) + float(r[4]) for r in states] == pytest.approx([1] * 3, abs=0.01)


def test_bad_arguments_are_refused():
    for show in (
        lambda: inside.describe_phone_hmm("ong"),
        lambda: inside.describe_sentence_trellis(""),
        lambda: inside.describe_hmm(PATIENT, ["well"]),
        lambda: inside.describe_trellis(PATIENT, [7]),
    ):
        with pytest.raises(InputError):
            show()
