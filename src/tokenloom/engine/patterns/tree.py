"""What a pattern means, with nothing left of its dialect or its flags."""

from collections.abc import Iterator
from typing import NamedTuple

from tokenloom.kernels.charsets import CharSet


class Sequence(NamedTuple):
    items: tuple["Node", ...]


class Choice(NamedTuple):
    """The first item that leads to a match wins."""

    items: tuple["Node", ...]


class Repeat(NamedTuple):
    item: "Node"
    least: int
    most: int | None = None
    lazy: bool = False


class Atomic(NamedTuple):
    """Gives back nothing of what its item first matched."""

    item: "Node"


class Look(NamedTuple):
    item: "Node"
    negated: bool = False
    behind: bool = False


class Capture(NamedTuple):
    item: "Node"


class Backreference(NamedTuple):
    number: int


class Edge(NamedTuple):
    """The start or the end of the text."""

    end: bool


class SearchStart:
    """Where the match before this one ended, or else the start of the text."""


Position = Look | Edge | SearchStart
"""These test a position, and read nothing."""

Node = CharSet | Sequence | Choice | Repeat | Atomic | Capture | Backreference | Position


def sequence(*items: Node) -> Node:
    return items[0] if len(items) == 1 else Sequence(items)


def choice(*items: Node) -> Node:
    return items[0] if len(items) == 1 else Choice(items)


def walk(node: Node) -> Iterator[Node]:
    """The node and everything in it."""
    waiting = [node]
    while waiting:
        yield (node := waiting.pop())
        if isinstance(node, Sequence | Choice):
            waiting += node.items
        elif isinstance(node, Repeat | Atomic | Look | Capture):
            waiting.append(node.item)


def may_be_empty(node: Node) -> bool:
    match node:
        case CharSet():
            return False
        case Sequence(items):
            return all(map(may_be_empty, items))
        case Choice(items):
            return any(map(may_be_empty, items))
        case Repeat(item, least):
            return least == 0 or may_be_empty(item)
        case Atomic(item) | Capture(item):
            return may_be_empty(item)
    return True


def may_prefer_empty(node: Node) -> bool:
    """Whether it may try to match nothing before it tries to match something."""
    match node:
        case Sequence(items):
            return may_be_empty(node) and any(map(may_prefer_empty, items))
        case Choice(items):
            return any(map(may_be_empty, items[:-1])) or may_prefer_empty(items[-1])
        case Repeat(item, least, _, lazy):
            return (lazy and least == 0) or may_prefer_empty(item)
        case Capture(item):
            return may_prefer_empty(item)
    return False
