"""Run what no automaton can on the `regex` library, spelled with the pinned classes."""

import math
from array import array
from collections.abc import Iterator
from time import process_time, thread_time

import regex

from tokenloom import limits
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
)
from tokenloom.errors import LimitError
from tokenloom.kernels.charsets import CharSet

_CALL_BYTES = 20  # a call costs as much as so many bytes of text


class Backtracker:
    """Called with UTF-8 text, gives each match's start and end in bytes, as u32."""

    def __init__(self, tree: Node, *, like_python: bool) -> None:
        if _unrolled_size(tree) > limits.MAX_PATTERN_PARTS:
            raise LimitError(
                f"a pattern's repeats and classes come to over {limits.MAX_PATTERN_PARTS:,} parts"
            )
        self._compiled = regex.compile(_spell(tree), regex.V0, cache_pattern=False)
        self._like_python = like_python
        # Time taken beyond what sizes allow. Many slow pieces must not each start afresh.
        self._overrun = 0.0

    def __call__(self, data: bytes) -> bytes:
        if not (text := data.decode()):
            return b""
        earned = limits.PATTERN_SECONDS_PER_MB * (len(data) + _CALL_BYTES) / 1e6
        seconds = limits.PATTERN_SECONDS + earned
        start = thread_time()
        offsets = array("I")
        characters = size = 0
        try:
            for span in self._spans(text, seconds):
                for position in span:
                    size += len(text[characters:position].encode())
                    characters = position
                    offsets.append(size)
            overrun = max(self._overrun + thread_time() - start - earned, 0)
        except TimeoutError:
            overrun = math.inf
        if overrun > limits.PATTERN_SECONDS:
            self._overrun = 0
            raise LimitError(
                f"a pattern backtracked for over {seconds:.0f} s, last on {len(data):,} bytes"
            )
        self._overrun = overrun
        return offsets.tobytes()

    def _spans(self, text: str, seconds: float) -> Iterator[tuple[int, int]]:
        if self._like_python:
            yield from (found.span() for found in self._compiled.finditer(text, timeout=seconds))
            return
        # The other dialects skip an empty match that touches the match before it.
        deadline = process_time() + seconds
        at, last_end = 0, -1
        while at <= len(text):
            left = max(deadline - process_time(), 1e-6)
            if not (found := self._compiled.search(text, at, timeout=left)):
                return
            if found.end() != last_end:
                yield found.span()
            last_end = found.end()
            at = max(last_end, found.start() + 1)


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


def _spell(node: Node) -> str:
    match node:
        case CharSet():
            ranges = "".join([rf"\U{first:08x}-\U{last:08x}" for first, last in node.ranges()])
            return f"[{ranges}]" if ranges else "(?!)"
        case Sequence(items):
            return "".join(map(_spell, items))
        case Choice(items):
            return f"(?:{'|'.join(map(_spell, items))})"
        case Repeat(item, least, most, lazy):
            return f"(?:{_spell(item)}){{{least},{'' if most is None else most}}}{'?' * lazy}"
        case Atomic(item):
            return f"(?>{_spell(item)})"
        case Look(item, negated, behind):
            return f"(?{'<' * behind}{'!' if negated else '='}{_spell(item)})"
        case Capture(item):
            return f"({_spell(item)})"
        case Backreference(number):
            return rf"\g<{number}>"
        case Edge(end):
            return r"\Z" if end else r"\A"
        case SearchStart():
            return r"\G"
