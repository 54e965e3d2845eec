"""Decodes ids as they come, and lets text out once no later id can change it."""

from __future__ import annotations

from collections.abc import Iterable
from operator import index
from typing import Any

import cython
from cython import address, cast, size_t
from cython.cimports.cpython.number import PyIndex_Check
from cython.cimports.libc.string import memmove
from cython.cimports.tokenloom.kernels.base import (
    NO_TOKEN,
    Buffer,
    BufferRef,
    Text,
    U32s,
    append,
    release,
    u32,
)
from cython.cimports.tokenloom.kernels.decoding.decoder import Cursor, Decoder
from cython.cimports.tokenloom.kernels.decoding.ids import read_ids
from cython.cimports.tokenloom.kernels.decoding.table import (
    Entries,
    is_gap,
    surface_size,
    surface_text,
)
from cython.cimports.tokenloom.kernels.decoding.text import make_str, unfinished_size

from tokenloom.errors import InvalidTokenError


@cython.cclass
class Stream:
    """The base of `streaming.StreamDecoder`, whose `_sift` sees all text while `_sifts` is set.

    A plan's `finish` is left to the subclass. If that cannot run it bit by bit, the stream
    `holds_all`, and no text is settled before the end.
    """

    @cython.annotation_typing(False)
    def __init__(
        self,
        decoder: Decoder,
        prompt_ids: Any = (),
        skip_special_tokens: bool | Iterable[str] = False,
        stop: str | Iterable[str] | None = (),
    ) -> None:
        if not isinstance(decoder, Decoder) or self._decoder is not None:
            raise TypeError("a stream is initialised once, with a decoder")
        cast(Decoder, decoder).begin(address(self.cursor), skip_special_tokens, True)
        self._decoder = decoder
        subclass: Any = self
        if self._decoder.finish is not None:
            self.holds_all = not subclass._start_edits()
        if type(prompt_ids) is not tuple or prompt_ids:
            self.step(prompt_ids)
            if self.pending.size or self._sifts:
                subclass.flush()
            self.count_from_here()
        if type(stop) is not tuple or stop:
            subclass._start_stops(stop)

    def __dealloc__(self) -> None:
        release(address(self.ids))
        release(address(self.pending))

    def step(self, ids: Any, /) -> str:
        """Take one id or several, and return the text that is now final. That may be "".

        A bad id raises `InvalidTokenError` and leaves the stream as it was.
        """
        if self._decoder is None:
            raise RuntimeError("the stream was not initialised")
        with cython.critical_section(self):
            ids = self.take_ids(ids)
            tokens: U32s = cast(U32s, self.ids.data)
            count: size_t = self.ids.size // 4
            i: size_t
            for i in range(count):
                if is_gap(self._decoder.body.entries + tokens[i]):
                    raise InvalidTokenError(index(ids[i]), self.position + i)
            self._decoder.write(address(self.cursor), tokens, count, address(self.pending))
            self.position += count
            text: str = "" if self.holds_all else self.take_settled()
        return self._sift(text) if self._sifts and text else text

    @cython.critical_section
    def _ending(self) -> str:
        """The text that is held back, as it would be if no more ids came."""
        cursor: Cursor = self.cursor
        out: Buffer = Buffer(cython.NULL, 0, 0)
        finish = self._decoder.finish if self.holds_all else None
        try:
            if not append(address(out), self.pending.data, self.pending.size):
                raise MemoryError
            return self._decoder.render(address(cursor), address(out), self.sent, finish)
        finally:
            release(address(out))

    def _copy_from(self, other: Stream) -> None:
        with cython.critical_section(other):
            self._decoder, self.holds_all = other._decoder, other.holds_all
            self.cursor = other.cursor
            self.sent, self.position, self._sifts = other.sent, other.position, other._sifts
            self.pending.size = 0
            if not append(address(self.pending), other.pending.data, other.pending.size):
                raise MemoryError

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def count_from_here(self) -> cython.int:
        """Forget the prompt's length, and the memory that it took."""
        self.position = 0
        release(address(self.ids))
        held: Buffer = Buffer(cython.NULL, 0, 0)
        if not append(address(held), self.pending.data, self.pending.size):
            raise MemoryError
        release(address(self.pending))
        self.pending = held
        return 0

    @cython.cfunc
    def take_ids(self, ids: Any) -> Any:
        if type(ids) is int or (PyIndex_Check(ids) and not getattr(ids, "ndim", 0)):
            ids = (ids,)
        return read_ids(ids, self._decoder.body.count, address(self.ids))

    @cython.cfunc
    def take_settled(self) -> str:
        pending: BufferRef = address(self.pending)
        if not pending.size:
            return ""
        start: size_t = self.sent + self._decoder.strip_front(address(self.cursor), pending)
        end: size_t = pending.size - self._decoder.strippable_back(pending, start)
        keep_from: size_t = end
        if self.cursor.last != NO_TOKEN:
            keep_from -= surface_size(self._decoder.body.entries + self.cursor.last)
            end = keep_from + _same_if_last(self._decoder, self.cursor.last)
        if end > start and (end == pending.size or self.cursor.last != NO_TOKEN):
            end -= unfinished_size(pending.data + start, end - start)
        text: str = make_str(pending.data + start, end - start, self._decoder.per_byte)
        keep_from = min(keep_from, end)
        self.sent = end - keep_from
        pending.size -= keep_from
        if pending.size:
            memmove(pending.data, pending.data + keep_from, pending.size)
        return text


@cython.cfunc
@cython.exceptval(check=False)
def _same_if_last(decoder: Decoder, token: u32) -> size_t:
    """How many of a token's first bytes do not depend on whether it is the last."""
    inner: Entries = decoder.body.entries + token
    last: Entries = decoder.edge.entries + token
    inner_text: Text = surface_text(inner, address(decoder.body.arena))
    last_text: Text = surface_text(last, address(decoder.edge.arena))
    same: size_t = 0
    while (
        same < min(surface_size(inner), surface_size(last)) and inner_text[same] == last_text[same]
    ):
        same += 1
    return same
