"""Merges, from the text of their two tokens to ids."""

import cython
from cython import cast, size_t
from cython.cimports.libc.string import memchr, memmove
from cython.cimports.tokenloom.kernels.base import (
    NO_TOKEN,
    PADDING,
    Text,
    U8s,
    push32,
    release,
    reserve,
    u32,
)
from cython.cimports.tokenloom.kernels.tokens import Tokens, find_token

from tokenloom import limits
from tokenloom.kernels.reading.entries import EntryError


@cython.final
@cython.cclass
class Merges:
    """Collects (left, right, result). A parser writes each merge's two tokens at `text`."""

    def __init__(self, tokens: Tokens, prefix_size: size_t, most_bytes: size_t) -> None:
        self.tokens = tokens
        self.prefix_size = prefix_size
        self.most = limits.MAX_IDS
        if not reserve(cython.address(self.room), most_bytes + PADDING):
            raise MemoryError
        self.text = self.room.data

    def __dealloc__(self) -> None:
        release(cython.address(self.room))
        release(cython.address(self.triples))

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def push(self, text: Text, size: size_t, position: size_t) -> cython.int:
        token: u32 = find_token(cython.address(self.tokens.table), text, size)
        if token == NO_TOKEN:
            missing = text[:size][:200].decode(errors="replace")
            raise EntryError(
                position, f"the merge needs {missing!r}, which is not in the vocabulary"
            )
        push32(cython.address(self.triples), token)
        return 0

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def add(
        self, left_size: size_t, right: U8s, right_size: size_t, position: size_t
    ) -> cython.int:
        if self.triples.size == 12 * self.most:
            raise EntryError(position, f"past the limit of {self.most:,} merges")
        if not reserve(cython.address(self.triples), 12):
            raise MemoryError
        self.push(self.text, left_size, position)
        self.push(right, right_size, position)
        if right_size < self.prefix_size:
            raise EntryError(position, "the right token is shorter than the subword prefix")
        memmove(self.text + left_size, right + self.prefix_size, right_size - self.prefix_size)
        return self.push(self.text, left_size + right_size - self.prefix_size, position)

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def add_line(self, size: size_t, position: size_t) -> cython.int:
        if size >= 8 and self.text[0] == ord("#") and self.text[:8] == b"#version":
            return 0
        space: U8s = cast(U8s, memchr(self.text, ord(" "), size))
        right_size: size_t = self.text + size - space - 1 if space else 0
        if not space or memchr(space + 1, ord(" "), right_size):
            raise EntryError(position, "expected two tokens with one space between them")
        return self.add(space - self.text, space + 1, right_size, position)

    @cython.cfunc
    def result(self) -> bytes:
        return self.triples.data[: self.triples.size] if self.triples.size else b""


def read_merge_lines(data: bytes, tokens: Tokens) -> bytes:
    """Lines of `a b`. A position is a line number. Empty lines are skipped."""
    merges: Merges = Merges(tokens, 0, len(data))
    at: Text = data
    end: Text = at + len(data)
    line: size_t = 1
    while at < end:
        line_end: Text = cast(Text, memchr(at, ord("\n"), end - at)) or end
        size: size_t = line_end - at
        size -= size > 0 and at[size - 1] == ord("\r")
        if size:
            memmove(merges.text, at, size)
            merges.add_line(size, line)
        at = line_end + 1
        line += 1
    return merges.result()
