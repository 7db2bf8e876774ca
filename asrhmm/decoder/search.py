"""One Viterbi beam search. It sees the acoustic model only as a matrix of costs."""

from collections.abc import Mapping

import numpy as np

from asrhmm.compiled import kernel
from asrhmm.decoder.rescoring import Rescorer, step_cache
from asrhmm.decoder.token_passing import Pruning, pass_tokens, workspace
from asrhmm.decoder.traceback import LINK, NONE, ROOT, Traceback, collect, path_to
from asrhmm.graph.arrays import Graph
from asrhmm.lm.ngram import Ngrams, advance

NEVER = 1 << 62


class Search:
    """The search of one graph, an utterance at a time."""

    def __init__(
        self, graph: Graph, rescorer: Rescorer, pruning: Pruning, onsets: np.ndarray
    ) -> None:
        """`onsets` is true for the pdfs with which a label's sound begins."""
        # One set of types, or numba would compile the search again for `beam=12`.
        kinds = Pruning.__annotations__.values()
        self._pruning = Pruning(*(kind(value) for kind, value in zip(kinds, pruning, strict=True)))
        if not len(rescorer.bonuses):
            self._pruning = self._pruning._replace(max_histories=1, label_margin=0.0)
        self._graph, self._rescorer, self._onsets = graph, rescorer, onsets
        size = 1 << min(pruning.max_tokens, 1 << 13).bit_length()
        self._cache = step_cache(graph, rescorer, 2 * size)
        self._work = workspace(graph, self._pruning)
        self._progress = self._work.progress[0]
        self._links = np.empty(16 * size, LINK)
        self.start({0: 0.0})

    @property
    def frames(self) -> int:
        """How many have been consumed since the start."""
        return int(self._progress["frame"])

    def frames_since_speech_began(self) -> int:
        starts = self.best_path()["start"]
        return self.frames - int(starts[starts != NONE].min(initial=self.frames))

    def frames_since_speech_ended(self) -> int:
        return self.frames - int(self.best_path()["end"].max(initial=0))

    def start(self, histories: Mapping[int, float]) -> None:
        """Begin an utterance from each of these language-model states, at its cost."""
        seeds = sorted((cost, history) for history, cost in histories.items())
        seeds = seeds[: self._pruning.max_histories]
        self._work.active[0, 0] = (0, len(seeds), seeds[0][0], False)
        self._work.tokens[0, 0, : len(seeds)] = [(state, cost, 0, NONE) for cost, state in seeds]
        self._work.slots[0] = 0
        self._work.progress[0] = (0, 0, 1, 1, 0, 0, 1, 0.0)
        self._links[0] = ROOT
        self._pass(np.zeros((0, 1), np.float32), NEVER, is_fresh=True)

    def advance(self, costs: np.ndarray, pause: int = NEVER) -> int | None:
        """Consume float32 `costs` (frames, pdfs). If a pause stops it, return the frames consumed.

        `pause` is in frames of silence after speech, on the best path.
        """
        done = 0
        while done < len(costs):
            if 2 * self._progress["links"] > len(self._links):
                self._collect_garbage()
            consumed, has_paused = self._pass(costs[done:], pause, is_fresh=False)
            done += consumed
            if has_paused:
                return done
        return None

    def best_path(self) -> np.ndarray:
        """The links of the best token, wherever in the graph it is."""
        if not self._progress["states"]:
            return self._links[:0]
        return path_to(self._links, self._work.tokens[self._best()]["link"])

    def lattice(self, end_symbol: int = NONE, end_cap: float = np.inf) -> Traceback | None:
        """The paths that may end here. Closing a sentence costs at most `end_cap`."""
        states, tokens = self._live()
        costs = tokens["cost"].astype(np.float64) + self._graph.final_costs[states]
        tokens, costs = tokens[costs < np.inf], costs[costs < np.inf]
        if end_symbol != NONE:
            _add_ends(self._rescorer.ngrams, tokens["history"].copy(), end_symbol, end_cap, costs)
        return self._lattice(tokens, costs) if (costs < np.inf).any() else None

    def unfinished_lattice(self) -> Traceback:
        """The paths of all tokens, for audio that breaks off in the middle of a word."""
        tokens = self._live()[1]
        return self._lattice(tokens, tokens["cost"].astype(np.float64))

    def cut(self) -> Traceback:
        """Settle on the best token, and carry on from it with an empty traceback."""
        side, slot, _ = best = self._best()
        token = self._work.tokens[best].copy()
        lattice = self._lattice(np.array([token]), np.array([token["cost"]], np.float64))
        token["link"] = 0
        self._work.active[side, 0] = (self._work.active[side, slot]["state"], 1, token["cost"], 0)
        self._work.tokens[side, 0, 0] = token
        self._work.progress[0] = (0, side, 1, 1, 0, 0, 1, 0.0)
        return lattice

    def _pass(self, costs: np.ndarray, pause: int, is_fresh: bool) -> tuple[int, bool]:
        search = self._graph, self._rescorer, self._cache, self._work, self._links, self._pruning
        return pass_tokens(*search, self._onsets, costs, pause, is_fresh)

    def _best(self) -> tuple[int, int, int]:
        return self._progress["side"], self._progress["best_slot"], self._progress["best_token"]

    def _live_indices(self) -> tuple[int, np.ndarray, np.ndarray]:
        side = self._progress["side"]
        sizes = self._work.active[side, : self._progress["states"]]["held"]
        slots, positions = np.nonzero(np.arange(self._pruning.max_histories) < sizes[:, None])
        return side, slots, positions

    def _live(self) -> tuple[np.ndarray, np.ndarray]:
        side, slots, _ = live = self._live_indices()
        return self._work.active["state"][side, slots], self._work.tokens[live]

    def _lattice(self, tokens: np.ndarray, costs: np.ndarray) -> Traceback:
        order = np.argsort(costs, kind="stable")[: np.isfinite(costs).sum()]
        links, ends = collect(self._links[: self._progress["links"]], tokens["link"][order])
        return Traceback(links, ends, costs[order] + self._progress["cost"])

    def _collect_garbage(self) -> None:
        live, owners = self._live_indices(), self._work.tokens["link"]
        kept, owners[live] = collect(self._links[: self._progress["links"]], owners[live])
        if 4 * len(kept) > len(self._links):
            self._links = np.empty(2 * len(self._links), LINK)
        self._links[: len(kept)] = kept
        self._progress["links"] = len(kept)


@kernel
def _add_ends(
    ngrams: Ngrams, histories: np.ndarray, end_symbol: int, cap: float, costs: np.ndarray
) -> None:
    for index in range(len(costs)):
        if histories[index] < 0:  # part of the way through a hotword
            costs[index] = np.inf
        else:
            costs[index] += min(advance(ngrams, np.int64(histories[index]), end_symbol)[0], cap)
