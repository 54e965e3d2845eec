"""Run what no automaton can on the `regex` library, spelled with the pinned classes."""

import math
from array import array
from collections.abc import Iterator
from functools import partial
from itertools import accumulate, chain, pairwise
from time import process_time, thread_time

import regex

from tokenloom import limits
from tokenloom.engine.patterns.automaton import build_automaton, suits_automata
from tokenloom.engine.patterns.links import find_links
from tokenloom.engine.patterns.tree import (
    Atomic,
    Backreference,
    Capture,
    Choice,
    Edge,
    Look,
    Node,
    Repeat,
    SearchStart,
    Sequence,
    choice,
    may_be_empty,
)
from tokenloom.engine.sets import NOTHING
from tokenloom.errors import LimitError
from tokenloom.kernels.charsets import ASCII, EVERYTHING, CharSet
from tokenloom.kernels.splitting.matcher import CallbackMatcher, Matcher, TableMatcher

_CALL_BYTES = 20  # a call costs as much as so many bytes of text
_MAX_BRANCHES = 32  # sorting more would slow loading


def build_backtracker(tree: Node, *, like_python: bool) -> Matcher:
    """Text in which none of the branches that need backtracking can start is spared it."""
    find = _Backtracker(tree, like_python=like_python)
    branches = tree.items if isinstance(tree, Choice) else (tree,)
    easy: list[Node] = []
    hard: list[Node] = []
    for branch in branches:
        suits = len(branches) <= _MAX_BRANCHES and not may_be_empty(branch)
        (easy if suits and suits_automata(branch) else hard).append(branch)
    links = find_links(choice(*hard)) if hard else None
    if links and (automaton := build_automaton(choice(*easy, NOTHING))):
        return CallbackMatcher(find, links.first, TableMatcher(*automaton))
    return CallbackMatcher(find, EVERYTHING, Matcher())


class _Backtracker:
    """Given UTF-8 text that is not empty, returns each match's bounds in bytes, as u32."""

    def __init__(self, tree: Node, *, like_python: bool) -> None:
        if _unrolled_size(tree) > limits.MAX_PATTERN_PARTS:
            raise LimitError(
                f"a pattern's repeats and classes come to over {limits.MAX_PATTERN_PARTS:,} parts"
            )
        # `regex` tries a class's ranges one by one, so ASCII text gets classes cut down to it.
        self._for_ascii, self._for_any = (
            regex.compile(_spell(tree, alphabet), regex.V0, cache_pattern=False)
            for alphabet in (ASCII, EVERYTHING)
        )
        self._skips_touching = may_be_empty(tree) and not like_python
        # Time taken beyond what sizes allow. Many slow pieces must not each start afresh.
        self._overrun = 0.0

    def __call__(self, data: bytes) -> bytes:
        text = data.decode()
        earned = limits.PATTERN_SECONDS_PER_MB * (len(data) + _CALL_BYTES) / 1e6
        seconds = limits.PATTERN_SECONDS + earned
        start = thread_time()
        try:
            bounds = array("I", chain.from_iterable(self._spans(text, seconds)))
            overrun = max(self._overrun + thread_time() - start - earned, 0)
        except TimeoutError:
            overrun = math.inf
        if overrun > limits.PATTERN_SECONDS:
            self._overrun = 0
            raise LimitError(
                f"a pattern backtracked for over {seconds:.0f} s, last on {len(data):,} bytes"
            )
        self._overrun = overrun
        if not text.isascii():
            sizes = (len(text[a:b].encode()) for a, b in pairwise(chain([0], bounds)))
            bounds = array("I", accumulate(sizes))
        return bounds.tobytes()

    def _spans(self, text: str, seconds: float) -> Iterator[tuple[int, int]]:
        compiled = self._for_ascii if text.isascii() else self._for_any
        if self._skips_touching:
            return _spans_apart(compiled, text, process_time() + seconds)
        return map(regex.Match.span, compiled.finditer(text, timeout=seconds))


def _spans_apart(
    compiled: "regex.Pattern[str]", text: str, deadline: float
) -> Iterator[tuple[int, int]]:
    """Unlike Python, the other dialects skip an empty match that touches the match before it."""
    at, last_end, empty_at = 0, -1, -1
    while True:
        for found in compiled.finditer(text, at, timeout=max(deadline - process_time(), 1e-6)):
            start, end = found.span()
            if start == empty_at:
                at = start + 1  # Nor do they try a place again for a longer match.
                break
            if end != last_end:
                yield start, end
            last_end, empty_at = end, start if start == end else -1
        else:
            return


def _unrolled_size(node: Node) -> int:
    """`regex` copies a repeat's item for each round that it must match."""
    match node:
        case CharSet():
            return 1 + len(node.bounds) // 16
        case Sequence(items) | Choice(items):
            return sum(map(_unrolled_size, items)) or 1
        case Repeat(item, least, most):
            return (least + (least != most) or 1) * _unrolled_size(item)
        case Atomic(item) | Capture(item) | Look(item):
            return _unrolled_size(item)
    return 1


def _spell(node: Node, alphabet: CharSet) -> str:
    """The pattern for a text that has no characters but those of `alphabet`."""
    spell = partial(_spell, alphabet=alphabet)
    match node:
        case CharSet():
            ranges = [rf"\U{first:08x}-\U{last:08x}" for first, last in (node & alphabet).ranges()]
            return f"[{''.join(ranges)}]" if ranges else "(?!)"
        case Sequence(items):
            return "".join(map(spell, items))
        case Choice(items):
            return f"(?:{'|'.join(map(spell, items))})"
        case Repeat(item, least, most, lazy):
            return f"(?:{spell(item)}){{{least},{'' if most is None else most}}}{'?' * lazy}"
        case Atomic(item):
            return f"(?>{spell(item)})"
        case Look(item, negated, behind):
            return f"(?{'<' * behind}{'!' if negated else '='}{spell(item)})"
        case Capture(item):
            return f"({spell(item)})"
        case Backreference(number):
            return rf"\g<{number}>"
        case Edge(end):
            return r"\Z" if end else r"\A"
        case SearchStart():
            return r"\G"
