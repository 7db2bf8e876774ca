"""The graph for any Mandarin, in which G holds the text model's likeliest n-grams.

Each arc that writes a label remembers what G charged for it, so that the search can add exactly
what the full model knows beyond G, whichever way a path took through the back-off arcs.
"""

import numpy as np

from asrhmm.acoustic.topology import Topology
from asrhmm.graph.arrays import SYLLABLE_LABELS, DictationGraph, syllable_number
from asrhmm.graph.compiler import Stages, compile_graph, lexicon_transducer, spell_out, syllables_of
from asrhmm.graph.context import phone_transducer
from asrhmm.graph.inputs import GraphInputs
from asrhmm.graph.language import BACK_OFF, backoff_acceptor, unigram_costs
from asrhmm.graph.openfst import flatten, unflatten
from asrhmm.phonetics.lexicon import Pronunciations
from asrhmm.phonetics.phones import PHONES, TONES, syllable_phones
from asrhmm.text.model import TextModel
from asrhmm.text.normalize.spoken import MARKS

# A grammar is judged against free speech, in which a character pays this share of its unigram cost.
_FREE_SPEECH_SHARE = np.float32(0.35)


class DictationCompiler:
    """Compiles a text model and phone HMMs. G also offers every bare syllable, for hotwords."""

    def __init__(self, text: TextModel, topology: Topology, inputs: GraphInputs) -> None:
        self._topology, self._inputs = topology, inputs
        lexicon, unigrams = text.lexicon(inputs.tone_variants), unigram_costs(text)
        self._marks = [text.symbol(mark, text.bmes_tags.single) for mark in MARKS]
        symbols = np.array([*lexicon, *self._marks])
        bare: dict[int, Pronunciations] = {
            SYLLABLE_LABELS + syllable_number(toneless + tone): {(toneless + tone,): 0.0}
            for toneless in sorted({syllable[:-1] for syllable in syllables_of(lexicon)})
            for tone in TONES
        }
        self._lexicon, bare_cost = lexicon | bare, float(np.median(unigrams[symbols]))
        self._acceptor = backoff_acceptor(
            text, symbols, dict.fromkeys(bare, bare_cost), inputs.order, inputs.ngrams
        )
        self._unigrams = np.zeros(SYLLABLE_LABELS + len(PHONES) ** 2, np.float32)
        self._unigrams[symbols], self._unigrams[SYLLABLE_LABELS:] = unigrams[symbols], bare_cost

    def graph(self) -> DictationGraph:
        """H∘C∘L∘G as arrays.

        Determinising moves costs but not labels, so each pair of a label and its cost in G is
        compiled as a label of its own. That also saves back-off arcs from removal as epsilons.
        Only the look-ahead share of G's costs is there to be moved; the rest joins the labels.
        """
        share, lexicon = self._inputs.lookahead_share, self._lexicon
        pairs, numbers = np.unique(self._acceptor.arcs[["label", "cost"]], return_inverse=True)
        labels, costs = np.append(0, pairs["label"]), np.append(np.float32(0), pairs["cost"])
        stages = compile_graph(
            self._acceptor.fst(numbers + 1, share),
            {n: lexicon[label] for n, label in enumerate(labels.tolist()) if label in lexicon},
            self._topology,
            self._inputs.acoustic_scale,
            marks=np.flatnonzero(np.isin(labels, self._marks)).tolist(),
            markers=np.flatnonzero(labels == BACK_OFF)[1:].tolist(),
        )
        numbered = flatten(stages.HCLG)
        g_costs = costs[numbered.labels]
        hclg = numbered._replace(
            labels=labels[numbered.labels].astype(np.uint32),
            label_costs=numbered.label_costs + np.float32(1 - share) * g_costs,
        )
        return DictationGraph(hclg, g_costs, self._unigrams * _FREE_SPEECH_SHARE)

    def stages(self) -> Stages:
        """The same graph and its parts as transducers, in which back-off arcs are epsilons."""
        words, grammar = lexicon_transducer(self._lexicon, self._marks, ()), self._acceptor.fst()
        syllables = map(syllable_phones, syllables_of(self._lexicon))
        sounds = phone_transducer(self._topology, syllables, self._inputs.acoustic_scale)
        hclg = unflatten(self.graph().hclg)
        return Stages(grammar, words, spell_out(words, grammar), sounds, hclg)
