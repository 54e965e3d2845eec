# cython: infer_types=True
"""Aligned tokens as Python lists."""

import cython
from cython import cast, size_t, sizeof
from cython.cimports.cpython.list import PyList_New
from cython.cimports.libc.stdlib import calloc
from cython.cimports.tokenloom.kernels.base import Span, Text, U8s, U32s, u32
from cython.cimports.tokenloom.kernels.cpu import prefetch
from cython.cimports.tokenloom.kernels.decoding.names import Names
from cython.cimports.tokenloom.kernels.encoding.id_lists import (
    Object,
    Objects,
    items_of,
    keep,
    list_of_ids,
)
from cython.cimports.tokenloom.kernels.inputs.aligner import (
    Aligned,
    count_of,
    spelling_size,
    spelling_text,
    tokens_of,
)
from cython.cimports.tokenloom.kernels.inputs.lists import (
    NO_PLACE,
    SHARED_SIZES,
    SHARED_STARTS,
    untrack,
)
from cython.cimports.tokenloom.kernels.inputs.walker import NO_WORD, TokenRef, trimmed
from cython.cimports.tokenloom.kernels.interpreter import FREE_THREADED

_PAIRS = cython.declare(Objects, cast(Objects, calloc(NO_PLACE + 1, sizeof(Objects))))
if not _PAIRS:
    raise MemoryError
_INTS = cython.declare(tuple, tuple(range(SHARED_STARTS + SHARED_SIZES)))


@cython.cfunc
def ids_of(aligned: Aligned) -> list:  # type: ignore[type-arg]
    tokens: TokenRef = tokens_of(aligned)
    storage: bytearray = bytearray(4 * count_of(aligned))
    ids: U32s = cast(U32s, cast(U8s, storage))
    for i in range(count_of(aligned)):
        ids[i] = tokens[i].id
    return list_of_ids(cast(Text, ids), count_of(aligned), 4)


@cython.cfunc
def pieces_of(aligned: Aligned, names: Names) -> list:  # type: ignore[type-arg]
    return pieces_among(aligned, tokens_of(aligned), count_of(aligned), names)


@cython.cfunc
def pieces_among(aligned: Aligned, tokens: TokenRef, count: size_t, names: Names) -> list:  # type: ignore[type-arg]
    pieces: list[str] = [""] * count
    for i in range(count):
        if tokens[i].spelling:
            text: Text = spelling_text(aligned, tokens + i)
            size: size_t = spelling_size(aligned, tokens + i)
            pieces[i] = cast(cython.p_char, text)[:size].decode("utf-8", "replace")
        else:
            pieces[i] = names.name(tokens[i].id)
    return pieces


@cython.cfunc
def offsets_of(tokens: TokenRef, count: size_t, keeps_prefix_space: cython.bint) -> list:  # type: ignore[type-arg]
    offsets: list[tuple[int, int]] = PyList_New(count)
    items: Objects = items_of(offsets)
    last: u32 = 0
    end: object = 0
    for i in range(count):
        if i + 16 < count:  # first the place in the table, and later the tuple that is there
            prefetch(_PAIRS + _place(tokens[i + 16].span))
            prefetch(_PAIRS[_place(tokens[i + 8].span)])
        is_first: cython.bint = (i == 0) | (tokens[i - (i > 0)].slot != tokens[i].slot)
        span: Span = trimmed(tokens + i, is_first, keeps_prefix_space)
        item: Object = _PAIRS[_place(span)]
        if not item:
            if span.start <= span.end < len(_INTS):
                pair: object = (_INTS[span.start], _INTS[span.end])
            else:
                # Most tokens start where the last one ended, and can share its int.
                start: object = end if span.start == last else cast(object, span.start)
                end = last = span.end
                pair = (start, end)
            untrack(cast(cython.p_void, pair))  # two ints can be in no cycle
            item = cast(Object, pair)
            if _place(span) != NO_PLACE and not FREE_THREADED:  # only the GIL guards the table
                _PAIRS[_place(span)] = item
                keep(item)
        keep(item)
        items[i] = item
    return offsets


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _place(span: Span) -> size_t:
    size: u32 = span.end - span.start
    is_shared: cython.bint = (span.start < SHARED_STARTS) & (size < SHARED_SIZES)
    return size * SHARED_STARTS + span.start if is_shared else NO_PLACE


@cython.cfunc
def word_ids_of(tokens: TokenRef, count: size_t) -> list:  # type: ignore[type-arg]
    return [None if tokens[i].word == NO_WORD else tokens[i].word for i in range(count)]
