"""The labels that tokens have written: a tree of links, with rivals that make it a lattice.

Link 0 is the root. A link's rivals reached the same state and history in the same frame at a higher
cost, so any path may take one of them in its place. Whatever they follow comes before the link.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from asrhmm.compiled import compiled, kernel
from asrhmm.hmm.lattice import Lattice, choice_posteriors, ranked_paths

NONE = -1
LINK = np.dtype(
    [
        ("label", "u4"),
        ("previous", "i4"),
        ("rival", "i4"),
        ("cost", "f4"),  # comparable only among rivals
        ("start", "i4"),  # the frame at which it began to sound; NONE if it is silent
        ("end", "i4"),  # the frame at which it, or the last sound before it, was written
    ],
    align=True,
)
ROOT = (0, NONE, NONE, 0.0, NONE, NONE)


def collect(links: np.ndarray, roots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The links that `roots` can reach, and the new numbers of `roots` among them."""
    alive = np.zeros(len(links), bool)
    alive[0] = alive[roots] = True
    _mark(links, alive)
    numbers = np.append(np.cumsum(alive, dtype=np.int32) - 1, np.int32(NONE))
    kept = links[alive]
    kept["previous"], kept["rival"] = numbers[kept["previous"]], numbers[kept["rival"]]
    return kept, numbers[roots]


def path_to(links: np.ndarray, last: int) -> np.ndarray:
    path, previous = [], links["previous"]
    while last > 0:
        path.append(last)
        last = previous[last]
    return links[path[::-1]]


@dataclass(frozen=True)
class Traceback:
    """An utterance's surviving paths. They end at the links `ends`, at `costs`, the best first."""

    links: np.ndarray
    ends: np.ndarray
    costs: np.ndarray

    def best_path(self) -> np.ndarray:
        return path_to(self.links, self.ends[0])

    def lattice(self, scale: float = 1.0) -> Lattice:
        """The paths, at `scale` times their costs above the best. The choices number the links.

        Each path's last arc stands for no link, and has the choice 0.
        """
        return _lattice(self.links, self.ends, self.costs - self.costs[0], scale)

    def posteriors(self, scale: float) -> np.ndarray:
        """Each link's share of all paths, with costs multiplied by `scale`."""
        return choice_posteriors(self.lattice(scale), len(self.links))

    def paths(self) -> Iterator[tuple[float, np.ndarray]]:
        """Every path with its cost above the best, cheapest first."""
        return ((extra, self.links[path[:-1]]) for extra, path in ranked_paths(self.lattice()))


@kernel
def _mark(links: np.ndarray, alive: np.ndarray) -> None:
    for head in range(len(links) - 1, 0, -1):
        index = head if alive[head] else NONE
        while index != NONE:
            alive[index] = alive[links[index].previous] = True
            index = links[index].rival


@compiled
def _lattice(links: np.ndarray, ends: np.ndarray, extras: np.ndarray, scale: float) -> Lattice:
    """A node for each link, which the link and each of its rivals enter."""
    count = len(ends)
    for head in range(1, len(links)):
        index = head
        while index != NONE:
            count, index = count + 1, links[index].rival
    arcs, costs, arc = np.zeros((3, count), np.int32), np.empty(count, np.float32), 0
    for head in range(1, len(links)):
        index = head
        while index != NONE:
            link = links[index]
            arcs[0, arc], arcs[1, arc], arcs[2, arc] = link.previous, head, index
            costs[arc] = scale * (link.cost - links[head].cost)
            arc, index = arc + 1, link.rival
    for end in range(len(ends)):
        arcs[0, arc + end], arcs[1, arc + end] = ends[end], len(links)
        costs[arc + end] = scale * extras[end]
    return Lattice(arcs[0], arcs[1], arcs[2], costs)
