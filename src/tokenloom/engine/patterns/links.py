"""What can be told of a pattern that has no automaton, from which of its parts may be adjacent.

Two characters are *linked* if dividing a text between them could change a match. That takes a
scan which reads the first and then gets further for seeing the second, or one which starts at
the second and looks back. At any other place, each side searched alone has the same matches.
"""

from itertools import islice
from typing import NamedTuple

from tokenloom.engine.patterns.tree import (
    Atomic,
    Backreference,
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
from tokenloom.engine.sets import NOTHING, union
from tokenloom.kernels.charsets import EVERYTHING, CharSet

_MAX_NODES = 1000  # Larger patterns would slow loading.


class Links(NamedTuple):
    """`certain` may be too narrow, and each other set too wide."""

    pairs: list[tuple[CharSet, CharSet]]
    """Each character of the first set is linked to each of the second."""
    first: CharSet
    """Every match, even an empty one, starts just before one of these."""
    inside: CharSet
    """No match holds any other character, and no two others are linked."""
    certain: CharSet
    """A scan that starts at one of these finds a match that is not empty."""


def find_links(tree: Node) -> Links | None:
    """None if a match needs no character after its start, or looks back more than one."""
    nodes = list(islice(walk(tree), _MAX_NODES + 1))
    looks_back = [node.item for node in nodes if isinstance(node, Look) and node.behind]
    if len(nodes) > _MAX_NODES or not _needs_character(tree):
        return None
    if not all(isinstance(item, CharSet) for item in looks_back):
        return None
    captured = [part for node in nodes if isinstance(node, Capture) for part in walk(node)]
    linker = _Linker(union(part for part in captured if isinstance(part, CharSet)))
    ends = linker.ends_of(tree)
    inside = union([ends.ahead, ends.last, *(left for left, _ in linker.pairs)])
    # An empty match looks back too: it is skipped if it touches the match before it.
    empty = may_be_empty(tree)
    linker.link(EVERYTHING if empty else ends.behind, ends.ahead)
    return Links(linker.pairs, ends.ahead, inside, NOTHING if empty else _certain(tree))


class _Ends(NamedTuple):
    """`behind` and `ahead` are the characters, on either side of a node's start, that it tells
    from the edge of the text. `last` are those that it may read last."""

    behind: CharSet = NOTHING
    ahead: CharSet = NOTHING
    last: CharSet = NOTHING


class _Linker:
    """Notes the pairs within each node that it is asked about."""

    def __init__(self, captured: CharSet) -> None:
        self.captured = captured
        self.pairs: list[tuple[CharSet, CharSet]] = []

    def link(self, left: CharSet, right: CharSet) -> None:
        if left and right and (left, right) not in self.pairs:
            self.pairs.append((left, right))

    def ends_of(self, node: Node) -> _Ends:
        match node:
            case CharSet():
                return _Ends(ahead=node, last=node)
            case Sequence(items):
                return self._ends_of_sequence(items)
            case Choice(items):
                return _Ends(*map(union, zip(*map(self.ends_of, items), strict=True)))
            case Repeat(item, _, most):
                ends = self.ends_of(item)
                if most != 1:
                    self.link(ends.last, ends.ahead)
                return ends
            case Atomic(item) | Capture(item):
                return self.ends_of(item)
            case Backreference():
                return self.ends_of(Repeat(self.captured, 0))
            case Look(CharSet() as members, behind=True):
                return _Ends(behind=members)
            case Look(item):
                return self.ends_of(item)._replace(last=NOTHING)
            case Edge(end=True):
                return _Ends(ahead=EVERYTHING)
        return _Ends(behind=EVERYTHING)

    def _ends_of_sequence(self, items: tuple[Node, ...]) -> _Ends:
        behind = ahead = last = NOTHING
        at_start = True
        for item in items:
            ends = self.ends_of(item)
            self.link(last, ends.ahead)
            if at_start:
                behind, ahead = behind | ends.behind, ahead | ends.ahead
            if may_be_empty(item):
                last |= ends.last
            else:
                last, at_start = ends.last, False
        return _Ends(behind, ahead, last)


def _needs_character(node: Node) -> bool:
    """Whether it fails at the end of a text."""
    match node:
        case Sequence(items):
            return any(map(_needs_character, items))
        case Choice(items):
            return all(map(_needs_character, items))
        case Repeat(item, least):
            return least > 0 and _needs_character(item)
        case Atomic(item) | Capture(item) | Look(item, negated=False, behind=False):
            return _needs_character(item)
    return isinstance(node, CharSet)


def _certain(node: Node) -> CharSet:
    """Characters at which it matches, whatever is around them."""
    match node:
        case CharSet():
            return node
        case Sequence(items):
            needed = [item for item in items if not (isinstance(item, Repeat) and item.least == 0)]
            return _certain(needed[0]) if len(needed) == 1 else NOTHING
        case Choice(items):
            return union(map(_certain, items))
        case Repeat(item, least=1) | Atomic(item) | Capture(item):
            return _certain(item)
    return NOTHING
