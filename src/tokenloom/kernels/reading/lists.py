"""Plain lists of tokens: one a line, or each after its length."""

from array import array

import cython
from cython import cast, size_t
from cython.cimports.cpython.buffer import PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from cython.cimports.libc.math import isfinite
from cython.cimports.libc.string import memchr, memcpy
from cython.cimports.tokenloom.kernels.base import Text, U32s, U64s, u32, u64
from cython.cimports.tokenloom.kernels.cpu import load64
from cython.cimports.tokenloom.kernels.reading.entries import Entries
from cython.cimports.tokenloom.kernels.utf8 import continues, read_char

from tokenloom import limits
from tokenloom.definition import Vocabulary
from tokenloom.kernels.reading.entries import EntryError


@cython.cfunc
@cython.exceptval(check=False)
def _line_end(at: Text, end: Text) -> Text:
    return cast(Text, memchr(at, ord("\n"), end - at)) or end


@cython.cfunc
@cython.exceptval(check=False)
def _trim_end(start: Text, end: Text) -> Text:
    """Step back over Unicode whitespace, in valid UTF-8."""
    while end > start:
        last: Text = end - 1
        while continues(last[0]):
            last -= 1
        code: u32 = read_char(last)
        if not cast(cython.Py_UCS4, code).isspace() or 0x1C <= code <= 0x1F:  # type: ignore
            break
        end = last
    return end


def read_lines(text: str) -> Vocabulary:
    """A token a line, less the whitespace at its end. An `EntryError` has the line's number."""
    data: bytes = text.encode()
    entries: Entries = Entries(len(data))
    at: Text = data
    end: Text = at + len(data)
    while at < end:
        line_end: Text = _line_end(at, end)
        size: size_t = _trim_end(at, line_end) - at
        memcpy(entries.tail(), at, size)
        entries.add(entries.count, size, entries.count + 1)
        at = line_end + 1
    return entries.vocabulary()


def first_out_of_order(merges: bytes, first_id: u32) -> int | None:
    """The index of the first merge that does not make the next id out of lower ones."""
    triples: U32s = cast(U32s, cast(Text, merges))
    index: u32
    for index in range(len(merges) // 12):
        triple: U32s = triples + 3 * index
        if not max(triple[0], triple[1]) < triple[2] == first_id + index:
            return index
    return None


def read_scored_lines(data: bytes) -> Vocabulary:
    """A token, a tab and a score on each line that is not blank."""
    entries: Entries = Entries(len(data))
    scores: bytearray = bytearray(8 * min(data.count(b"\t"), limits.MAX_IDS + 1))
    at: Text = data
    end: Text = at + len(data)
    line: size_t = 0
    while at < end:
        line += 1
        start: Text = at
        line_end: Text = _line_end(at, end)
        at = line_end + 1
        while line_end > start and (line_end - 1)[0] in b" \t\r":
            line_end -= 1
        if line_end == start:
            continue
        tab: Text = cast(Text, memchr(start, ord("\t"), line_end - start))
        if not tab or tab == start:
            raise EntryError(line, "expected a token, a tab and a score")
        score: cython.double = _score(tab + 1, line_end, line)
        memcpy(cast(cython.p_char, scores) + 8 * entries.count, cython.address(score), 8)
        memcpy(entries.tail(), start, tab - start)
        entries.add(entries.count, tab - start, line)
    return entries.vocabulary(scores=bytes(scores[: 8 * entries.count]))


@cython.cfunc
def _score(start: Text, end: Text, line: size_t) -> cython.double:
    # Small whole numbers are the rule, and need no Python object.
    at: Text = start + (start[0] == ord("-"))
    score: cython.double = 0
    while at < end and ord("0") <= at[0] <= ord("9") and at - start < 15:
        score = 10 * score + (at[0] - ord("0"))
        at += 1
    if at == end and (end - 1)[0] != ord("-"):
        return -score if start[0] == ord("-") else score
    try:
        score = float(start[: end - start])
        if isfinite(score):
            return score
    except ValueError:
        pass
    shown = start[: end - start][:40].decode(errors="replace")
    raise EntryError(line, f"the score {shown!r} is not a number")


def read_counted(
    source: object, start: size_t, count: u64, ending: bytes
) -> tuple[Vocabulary, int]:
    """`count` strings, each after its size as a uint64, and where they end in the buffer `source`.

    Each token gets `ending` after it. An `EntryError` has the string's index.
    """
    view = cython.declare(cython.Py_buffer)
    PyObject_GetBuffer(source, cython.address(view), PyBUF_SIMPLE)
    try:
        data: Text = cast(Text, view.buf)
        end: size_t = _counted_end(data, start, view.len, count)
        extra: size_t = len(ending)
        entries: Entries = Entries(end - start + count * extra)
        while start < end:
            size: size_t = load64(data + start)
            memcpy(entries.tail(), data + start + 8, size)
            memcpy(entries.tail() + size, cast(Text, ending), extra)
            entries.add(entries.count, size + extra, entries.count)
            start += 8 + size
        return entries.vocabulary(), end
    finally:
        PyBuffer_Release(cython.address(view))


@cython.cfunc
def _counted_end(data: Text, at: size_t, size: size_t, count: u64) -> size_t:
    index: u64
    for index in range(count):
        if at + 8 > size or load64(data + at) > size - at - 8:
            raise EntryError(index, "the file is truncated or damaged")
        at += 8 + load64(data + at)
    return at


@cython.cfunc
def _varint(data: Text, at: U64s, size: size_t, index: size_t) -> u64:
    value: u64 = 0
    shift: u32
    for shift in range(0, 35, 7):
        if at[0] >= size:
            break
        at[0] += 1
        value |= cast(u64, data[at[0] - 1] & 0x7F) << shift
        if data[at[0] - 1] < 0x80:
            return value
    raise EntryError(index, "the file is truncated or damaged")


def read_numbered(data: bytes, start: u64, count: size_t) -> tuple[Vocabulary, "array[int]", int]:
    """`count` times an id, a size and so many bytes, with LEB128 numbers.

    Also returns the ids in the order of the file, and where the list ends.
    """
    entries: Entries = Entries(len(data))
    order = array("I")
    index: size_t
    for index in range(count):
        token: u64 = _varint(data, cython.address(start), len(data), index)
        size: u64 = _varint(data, cython.address(start), len(data), index)
        if size > len(data) - start:
            raise EntryError(index, "the file is truncated or damaged")
        memcpy(entries.tail(), cast(Text, data) + start, size)
        entries.add(token, size, index)
        order.append(token)
        start += size
    return entries.vocabulary(), order, start
