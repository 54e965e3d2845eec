"""Compile a tree to a deterministic automaton that finds the match a backtracker would.

A state lists the places in the pattern that are still in play, best first. A match is noticed on
the symbol *after* it, which settles one character of lookahead, and it drops every worse place.
"""

from typing import NamedTuple

from tokenloom.engine.patterns.tree import (
    Atomic,
    Capture,
    Choice,
    Edge,
    Look,
    Node,
    Repeat,
    Sequence,
    may_be_empty,
    walk,
)
from tokenloom.engine.sets import union
from tokenloom.kernels.charsets import EVERYTHING, CharSet

DEAD, START = 0, 1

# A pattern that needs more than these is left to the backtracking matcher.
_MAX_CLASSES = 254
_MAX_PLACES = 20_000
_MAX_STATES = 2048
_MAX_WORK = 1_000_000

_READ, _PEEK, _FORK, _MATCH = range(4)


class Automaton(NamedTuple):
    """Its symbols are the classes, then the end of the text, then the barrier.

    A set of symbols is an int with a bit for each.
    """

    classes: list[CharSet]
    moves: list[list[int]]
    """The state that follows each state on each symbol."""
    accepts: list[int]
    """For each state, the symbols just before which a match ends."""

    @property
    def end(self) -> int:
        return len(self.classes)

    @property
    def barrier(self) -> int:
        return len(self.classes) + 1

    def characters(self, symbols: int) -> CharSet:
        # The small classes come last, and are cheaper to join first.
        return union(self.classes[c] for c in reversed(range(self.end)) if symbols >> c & 1)


class _BeyondAutomata(Exception):
    pass


def build_automaton(tree: Node) -> Automaton | None:
    """None if the pattern is too large, or needs more than one character of context."""
    try:
        return _determinize(_Program(tree))
    except _BeyondAutomata:
        return None


def suits_automata(tree: Node) -> bool:
    """Quicker than building one, which may yet turn out to have too many states."""
    try:
        _Program(tree)
    except _BeyondAutomata:
        return False
    return True


def _partition(sets: list[CharSet]) -> list[CharSet]:
    """The fewest classes such that each set is a union of them."""
    if len(sets) > 4 * _MAX_CLASSES:
        raise _BeyondAutomata
    classes = [EVERYTHING]
    for members in sorted(sets, key=lambda members: -len(members.bounds)):
        for number in range(len(classes)):
            if not members:
                break
            if inside := classes[number] & members:
                members -= inside
                if inside != classes[number]:
                    classes[number] -= inside
                    classes.append(inside)
        if len(classes) > _MAX_CLASSES:
            raise _BeyondAutomata
    return sorted(classes, key=lambda members: -len(members.bounds))


class _Program:
    """The pattern as places: (_READ or _PEEK, symbols, next) and (_FORK, better, worse)."""

    def __init__(self, tree: Node) -> None:
        sets = list(dict.fromkeys(node for node in walk(tree) if isinstance(node, CharSet)))
        self.classes = _partition(sets)
        samples = [members.first() or 0 for members in self.classes]
        self.symbols = {
            members: sum(1 << symbol for symbol, code in enumerate(samples) if code in members)
            for members in sets
        }
        self.end = 1 << len(self.classes)
        self.all = 4 * self.end - 1
        self.places = [(_MATCH, 0, 0)]
        self.work = 0
        self.entry = self._emit(tree, 0)

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > _MAX_WORK or len(self.places) > _MAX_PLACES:
            raise _BeyondAutomata

    def _add(self, kind: int, first: int, second: int) -> int:
        self.places.append((kind, first, second))
        return len(self.places) - 1

    def _emit(self, node: Node, then: int) -> int:
        """The place that matches `node` and goes on to `then`."""
        self.spend(10)
        match node:
            case CharSet():
                return self._add(_READ, self.symbols[node], then)
            case Sequence(items):
                for item in reversed(items):
                    then = self._emit(item, then)
                return then
            case Choice(items):
                *better, entry = [self._emit(item, then) for item in items]
                for place in reversed(better):
                    entry = self._add(_FORK, place, entry)
                return entry
            case Capture(item):
                return self._emit(item, then)
            case Repeat():
                return self._repeat(node, then, then)
            case Atomic(Repeat(CharSet() as members, lazy=False) as repeat):
                # A possessive repeat stops early only where it could not go on.
                stop = self._add(_PEEK, self.all ^ self.symbols[members], then)
                return self._repeat(repeat, then, stop)
            case Look() | Edge():
                return self._add(_PEEK, self._next_symbols(node), then)
        raise _BeyondAutomata

    def _repeat(self, repeat: Repeat, then: int, stop: int) -> int:
        """Go on to `then` after the most rounds allowed, and to `stop` after fewer."""
        item, least, most, lazy = repeat
        if most != 1 and may_be_empty(item):
            raise _BeyondAutomata  # A backtracker leaves a loop after an empty round.
        for _ in range(1 if most is None else most - least):
            fork = self._add(_FORK, 0, 0)
            body = self._emit(item, fork if most is None else then)
            self.places[fork] = (_FORK, stop, body) if lazy else (_FORK, body, stop)
            then = fork
        for _ in range(least):
            then = self._emit(item, then)
        return then

    def _next_symbols(self, node: Node) -> int:
        """The symbols before which `node` matches, if one symbol decides that."""
        match node:
            case CharSet():
                return self.symbols[node]
            case Edge(end=True):
                return self.end
            case Look(item, negated, behind=False):
                return self._next_symbols(item) ^ (self.all if negated else 0)
            case Choice(items):
                symbols = 0
                for item in items:
                    symbols |= self._next_symbols(item)
                return symbols
        raise _BeyondAutomata

    def step(self, state: tuple[int, ...]) -> tuple[list[tuple[int, int]], int]:
        """Each (symbols, next place) from `state`, best first, and the symbols that accept."""
        reads = []
        accepts = 0
        seen: dict[int, int] = {}
        waiting = [(place, self.all) for place in reversed(state)]
        while waiting:
            place, symbols = waiting.pop()
            if symbols := symbols & ~(accepts | seen.get(place, 0)):
                seen[place] = seen.get(place, 0) | symbols
                kind, first, second = self.places[place]
                if kind == _READ:
                    reads.append((symbols & first, second))
                elif kind == _PEEK:
                    waiting.append((second, symbols & first))
                elif kind == _FORK:
                    waiting += (second, symbols), (first, symbols)
                else:
                    accepts |= symbols
        self.spend(10 * len(seen))
        return reads, accepts


def _determinize(program: _Program) -> Automaton:
    states: list[tuple[int, ...]] = [(), (program.entry,)]
    numbers = {state: number for number, state in enumerate(states)}
    automaton = Automaton(program.classes, [], [])
    for state in states:
        reads, accepts = program.step(state)
        targets: list[tuple[int, ...]] = [()] * (automaton.barrier + 1)
        for symbols, place in reads:
            program.spend(symbols.bit_count())
            for symbol in members_of(symbols):
                targets[symbol] += (place,)
        for target in targets:
            if target not in numbers:
                numbers[target] = len(states)
                states.append(target)
        if len(states) > _MAX_STATES:
            raise _BeyondAutomata
        automaton.moves.append([numbers[target] for target in targets])
        automaton.accepts.append(accepts)
    return automaton


def members_of(symbols: int) -> list[int]:
    return [symbol for symbol in range(symbols.bit_length()) if symbols >> symbol & 1]
