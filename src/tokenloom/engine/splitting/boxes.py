"""Cover a stage's safe cuts with a few wide rules."""

from collections.abc import Iterator
from functools import cache, reduce
from operator import and_
from typing import NamedTuple

from tokenloom.engine.patterns.automaton import Automaton, members_of
from tokenloom.engine.rules import Rule
from tokenloom.engine.splitting.boundaries import Boundaries
from tokenloom.engine.splitting.ranking import (
    MOST_RULES,
    SAMPLE_SIZE,
    greedy_cover,
    positions,
    sample_cuts,
)
from tokenloom.engine.splitting.stages import Action
from tokenloom.kernels.charsets import ASCII, CharSet

# Larger automata get no rules, or none with context: deriving them would slow loading.
_MAX_STATES = 256
_MAX_CLASSES_WITH_CONTEXT = 48
_MAX_CONTEXTS = 12

Relation = list[int]
"""For each class `a`, the classes `b` for which `a | b` is safe."""


class Box(NamedTuple):
    """A `Rule` whose sets are sets of symbols."""

    before: int
    after: int
    earlier: int | None = None
    then: int | None = None


def certain_splits(automaton: Automaton, action: Action, stop: int) -> list[Rule]:
    """Rules for where a stage splits anyway, best first. Its matches must never be empty."""
    if action == Action.ISOLATE_RUNS or len(automaton.moves) > _MAX_STATES:
        return []
    cover = _Cover(automaton, Boundaries(automaton, action, stop))
    return [cover.rule(box) for box in cover.best_boxes()]


class _Cover:
    def __init__(self, automaton: Automaton, boundaries: Boundaries) -> None:
        self.boundaries = boundaries
        self.classes = boundaries.classes
        self.characters = cache(automaton.characters)
        self.positions = [positions(members) for members in automaton.classes]
        self.thens = cache(self._thens)
        self.afters = cache(self._afters)
        self.anywhere = boundaries.safe_anywhere()
        self.plain = self._relation(self.anywhere, boundaries.any_symbol)

    def _thens(self, futures: int) -> list[int]:
        """For each `b`, the symbols `c` that may follow it."""
        width, any_symbol = self.boundaries.width, self.boundaries.any_symbol
        return [futures >> b * width & any_symbol for b in self.classes]

    def _afters(self, futures: int, then: int) -> int:
        return sum([1 << b for b, safe in enumerate(self.thens(futures)) if safe & then == then])

    def _relation(self, futures: list[int], then: int) -> Relation:
        return [self.afters(each, then) for each in futures]

    def _boxes(self) -> Iterator[Box]:
        for before, after in _rectangles(self.plain):
            yield Box(before, after)
        if len(self.classes) > _MAX_CLASSES_WITH_CONTEXT:
            return
        any_symbol = self.boundaries.any_symbol
        thens = {then for futures in self.anywhere for then in self.thens(futures)}
        for then in _widest(thens - {0, any_symbol}):
            for before, after in _rectangles(self._relation(self.anywhere, then), self.plain):
                yield Box(before, after, then=then)
        table = [self._relation(self.boundaries.safe_after(z), any_symbol) for z in self.classes]
        earliers = {
            sum([1 << z for z, afters in enumerate(column) if afters & wanted == wanted])
            for column, plain in zip(zip(*table, strict=True), self.plain, strict=True)
            for wanted in set(column) - {plain}
        }
        for earlier in _widest(earliers):
            columns = zip(*[table[z] for z in members_of(earlier)], strict=True)
            relation = [reduce(and_, column) for column in columns]
            for before, after in _rectangles(relation, self.plain):
                yield Box(before, after, earlier=earlier)

    def best_boxes(self) -> list[Box]:
        """Cuts in the sample count most. After those, pairs of classes that need no context."""
        where = cache(
            lambda symbols: sum([self.positions[c] for c in self.classes if symbols >> c & 1])
        )
        covers = {}
        for box in self._boxes():
            plain = box.earlier is None and box.then is None
            rows = members_of(box.before) if plain else []
            pairs = sum([box.after << a * len(self.classes) for a in rows])
            if bits := pairs << SAMPLE_SIZE | sample_cuts(box, where):
                covers[box] = bits
        sample = (1 << SAMPLE_SIZE) - 1
        return greedy_cover(
            covers, lambda bits: ((bits & sample).bit_count() << 16) + bits.bit_count(), MOST_RULES
        )

    def rule(self, box: Box) -> Rule:
        """Context binds only at ASCII, so other characters stay only if they need none."""
        before, after = self.characters(box.before), self.characters(box.after)
        if box.earlier is not None:
            free = self.characters(_rows_with(self.plain, box.after))
            return Rule(before & (free | ASCII), after, earlier=self.characters(box.earlier))
        if box.then is not None:
            free = self.characters(reduce(and_, [self.plain[a] for a in members_of(box.before)]))
            return Rule(before, after & (free | ASCII), then=self.characters(box.then))
        return Rule(_none_if_all(before), _none_if_all(after))


def _none_if_all(members: CharSet) -> CharSet | None:
    return members if ~members else None


def _widest(contexts: set[int]) -> list[int]:
    return sorted(contexts, key=lambda symbols: (-symbols.bit_count(), symbols))[:_MAX_CONTEXTS]


def _rows_with(relation: Relation, afters: int) -> int:
    return sum([1 << a for a, row in enumerate(relation) if row & afters == afters])


def _rectangles(relation: Relation, known: Relation | None = None) -> Iterator[tuple[int, int]]:
    """The widest (before, after) around each row and each column that adds to what is `known`."""
    rows = set(relation)
    known = known or [0] * len(relation)
    wanted = {row for row, old in zip(relation, known, strict=True) if row & ~old}
    columns = {
        b for row, old in set(zip(relation, known, strict=True)) for b in members_of(row & ~old)
    }
    wanted |= {reduce(and_, [row for row in rows if row >> b & 1]) for b in columns}
    for after in sorted(wanted):
        yield _rows_with(relation, after), after
