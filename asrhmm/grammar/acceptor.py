"""A grammar's rules unfolded into a finite acceptor of characters and markers.

Every step is counted, and nothing is determinised, so a grammar that would explode is refused in
about the time that the largest allowed one takes. grammar/slots.py describes the labels.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from asrhmm.errors import InputError
from asrhmm.grammar.jsgf import (
    Alternatives,
    Expansion,
    Reference,
    Repeated,
    Series,
    Tagged,
    Terminal,
)
from asrhmm.grammar.rules import Module
from asrhmm.grammar.slots import FIRST_MARKER, TAG_END, TAG_START, WORD_END
from asrhmm.grammar.wordings import wordings

MOST_STEPS = 1_000_000  # about 80,000 phrases of eight characters
START, END = 0, 1

Arc = tuple[int, float, int]  # a label, a cost in nats and the next state
_Parts = Iterator["_Parts"]  # a generator that yields its sub-tasks, in place of recursion


@dataclass(frozen=True)
class Acceptor:
    """Free of epsilons. It starts at START; states that lead nowhere are not yet removed."""

    arcs: list[list[Arc]]  # by state
    final_costs: dict[int, float]
    markers: tuple[str, ...]


def unfold(module: Module) -> Acceptor:
    """The acceptor of all the module's public rules."""
    if not module.document.public:
        raise InputError(f"{module.source}: no rule is marked public")
    builder = _AcceptorBuilder(module.source)
    # Rules may nest deeper than Python's stack allows, so the parts wait on a stack of our own.
    stack: list[_Parts] = [
        (builder.add_rule(module, r, START, END) for r in module.document.public)
    ]
    while stack:
        if part := next(stack[-1], None):
            stack.append(part)
        else:
            stack.pop()
    return builder.finish()


class _AcceptorBuilder:
    """Each `add` makes paths from one state to another, with no arc back into the first."""

    def __init__(self, source: str) -> None:
        self._source, self._steps = source, 0
        self._arcs: list[list[Arc]] = [[], []]
        self._epsilons: dict[int, list[tuple[float, int]]] = {}
        self._markers: dict[str, int] = {}
        self._tag_ends: dict[int, tuple[Module, Tagged]] = {}  # by the state before the marker
        self._inside_words: dict[tuple[int, str], int] = {}  # so that words share their prefixes
        self._entries: dict[tuple[Module, str, int], int] = {}  # of a rule that ends at a state
        self._open_rules: set[tuple[Module, str]] = set()
        self._wordings: dict[str, list[str]] = {}

    def add_rule(self, module: Module, rule: str, start: int, end: int) -> _Parts:
        """Uses of a rule that end at the same state share it, which also closes right recursion."""
        if (module, rule, end) not in self._entries:
            entry = self._entries[module, rule, end] = self._state()
            self._open_rules.add((module, rule))
            yield self._add(module, module.document.rules[rule], entry, end)
            self._open_rules.remove((module, rule))
        self._epsilon(start, self._entries[module, rule, end])

    def _add(self, module: Module, expansion: Expansion, start: int, end: int) -> _Parts:
        self._count(1)
        match expansion:
            case Terminal():
                self._add_word(module, expansion, start, end)
            case Series(()):
                self._epsilon(start, end)
            case Series((*items, last)):
                for item in items:
                    yield self._add(module, item, start, start := self._state())
                yield self._add(module, last, start, end)
            case Alternatives(options):
                for cost, item in options:
                    if cost:
                        self._epsilon(start, weighted := self._state(), cost)
                    yield self._add(module, item, weighted if cost else start, end)
            case Reference(name, line):
                rule = module.links[name]
                if rule in self._open_rules and (*rule, end) not in self._entries:
                    cause = f"<{name}> refers to itself other than at its very end; use + or *"
                    raise module.error(line, cause)
                yield self.add_rule(*rule, start, end)
            case Repeated(item):
                first, last_state = self._state(), self._state()
                yield self._add(module, item, first, last_state)
                for source, target in ((start, first), (last_state, first), (last_state, end)):
                    self._epsilon(source, target)
            case Tagged(item, tag):
                first, last_state = self._state(), self._state()
                self._mark(start, TAG_START, first)
                yield self._add(module, item, first, last_state)
                self._mark(last_state, TAG_END + tag, end)
                self._tag_ends[last_state] = module, expansion

    def _add_word(self, module: Module, word: Terminal, start: int, end: int) -> None:
        if word.text not in self._wordings:
            try:
                self._wordings[word.text] = wordings(word.text)
            except ValueError as error:
                raise module.error(word.line, str(error)) from None
        written = word.text.strip("，。？！、；：,.?!;:")
        for spoken in self._wordings[word.text]:
            self._count(len(spoken))
            state = start
            for character in spoken:
                if (state, character) not in self._inside_words:
                    self._inside_words[state, character] = target = self._state()
                    self._arcs[state].append((ord(character), 0.0, target))
                state = self._inside_words[state, character]
            if spoken:
                self._mark(state, WORD_END + ("" if written == spoken else written), end)
            else:
                self._epsilon(start, end)

    def finish(self) -> Acceptor:
        self._refuse_silent_loops()
        arcs, final_costs = list(self._arcs), {END: 0.0}
        arrivals = {START, *(target for state in self._arcs for _, _, target in state)}
        for state in sorted(arrivals & self._epsilons.keys()):
            closure = self._closure(state)
            self._count(sum(1 + len(self._arcs[reached]) for reached in closure))
            arcs[state] = [
                (label, closure[reached] + cost, target)
                for reached in closure
                for label, cost, target in self._arcs[reached]
            ]
            if END in closure:
                final_costs[state] = closure[END]
        return Acceptor(arcs, final_costs, tuple(self._markers))

    def _closure(self, state: int) -> dict[int, float]:
        """The least cost of each state that epsilons lead to."""
        costs: dict[int, float] = {}
        heap = [(0.0, state)]
        while heap:
            cost, state = heapq.heappop(heap)
            if state not in costs:
                costs[state] = cost
                for step, target in self._epsilons.get(state, ()):
                    heapq.heappush(heap, (cost + step, target))
        return costs

    def _refuse_silent_loops(self) -> None:
        """A tag that repeats with nothing said would trap the search."""
        if not self._tag_ends:
            return
        labels = {label for marker, label in self._markers.items() if marker[0] != WORD_END}
        tags = {
            s: [t for label, _, t in arcs if label in labels] for s, arcs in enumerate(self._arcs)
        }
        silent = {}
        for state in {target for targets in tags.values() for target in targets}:
            closure = self._closure(state)
            self._count(len(closure))
            silent[state] = [target for reached in closure for target in tags[reached]]
        try:
            TopologicalSorter(silent).prepare()
        except CycleError as error:
            reached = (r for state in error.args[1] for r in self._closure(state))
            module, tagged = next(self._tag_ends[r] for r in reached if r in self._tag_ends)
            cause = f"{{{tagged.tag}}} can repeat while nothing is said"
            raise module.error(tagged.line, cause) from None

    def _state(self) -> int:
        self._arcs.append([])
        return len(self._arcs) - 1

    def _epsilon(self, start: int, end: int, cost: float = 0.0) -> None:
        self._epsilons.setdefault(start, []).append((cost, end))

    def _mark(self, start: int, marker: str, end: int) -> None:
        label = self._markers.setdefault(marker, FIRST_MARKER + len(self._markers))
        self._arcs[start].append((label, 0.0, end))

    def _count(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MOST_STEPS:
            raise InputError(f"{self._source}: too large: it unfolds to over {MOST_STEPS:,} arcs")
