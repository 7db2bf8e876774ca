"""The labels that tokens have written: a tree of links, with rivals that make it a lattice.

Link 0 is the root. A link's rivals reached the same state and history in the same frame at a higher
cost, so any path may take one of them in its place. Whatever they follow comes before the link.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from asrhmm.compiled import kernel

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

    def posteriors(self, scale: float) -> np.ndarray:
        """Each link's share of all paths, with costs multiplied by `scale`."""
        weights = np.exp(-scale * (self.costs - self.costs[0]))
        forward, backward, posteriors = np.zeros((3, len(self.links)))
        np.add.at(backward, self.ends, weights)
        _forward_backward(self.links, scale, forward, backward, posteriors)
        return posteriors / backward[0]

    def paths(self) -> Iterator[tuple[float, np.ndarray]]:
        """Every path with its cost above the best, cheapest first."""
        _, previous, rival, cost, *_ = zip(*self.links.tolist(), strict=True)
        extras = (self.costs - self.costs[0]).tolist()
        queue: list[tuple[float, int, tuple[int, ...]]] = [
            (extra, end, ()) for extra, end in zip(extras, self.ends.tolist(), strict=True)
        ]
        while queue:
            extra, head, suffix = heapq.heappop(queue)
            while head > 0:
                other = rival[head]
                while other != NONE:
                    detour = extra + cost[other] - cost[head]
                    heapq.heappush(queue, (detour, previous[other], (other, *suffix)))
                    other = rival[other]
                head, suffix = previous[head], (head, *suffix)
            yield extra, self.links[list(suffix)]


@kernel
def _mark(links: np.ndarray, alive: np.ndarray) -> None:
    for head in range(len(links) - 1, 0, -1):
        index = head if alive[head] else NONE
        while index != NONE:
            alive[index] = alive[links[index].previous] = True
            index = links[index].rival


@kernel
def _forward_backward(
    links: np.ndarray, scale: float, forward: np.ndarray, backward: np.ndarray, joint: np.ndarray
) -> None:
    forward[0] = 1
    for head in range(1, len(links)):
        index = head
        while index != NONE:
            link = links[index]
            forward[head] += forward[link.previous] * np.exp(scale * (links[head].cost - link.cost))
            index = link.rival
    for head in range(len(links) - 1, 0, -1):
        index = head if backward[head] else NONE
        while index != NONE:
            link = links[index]
            weight = backward[head] * np.exp(scale * (links[head].cost - link.cost))
            backward[link.previous] += weight
            joint[index] += forward[link.previous] * weight
            index = link.rival
