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


@cython.final
@cython.no_gc
@cython.freelist(8)
@cython.cclass
class StreamDecoder:
    """The steps and `flush()`, joined, are the text that the ids add to the decoded prompt.

    Text that a step returns is final and never holds half a character. With `stop`, the text ends
    before the first of those strings to be completed. One stream serves one thread at a time.
    """

    @cython.annotation_typing(False)
    def __init__(
        self,
        decoder: Decoder,
        prompt_ids: Iterable[int] = (),
        skip_special_tokens: bool | Iterable[str] = False,
        stop: str | Iterable[str] | None = (),
    ) -> None:
        if not isinstance(decoder, Decoder) or self.decoder is not None:
            raise TypeError("a stream is initialised once, with a decoder")
        self.open(decoder, prompt_ids, skip_special_tokens, stop)

    def __dealloc__(self) -> None:
        release(address(self.ids))
        release(address(self.pending))

    @property
    def stopped(self) -> str | None:
        """The stop string that ended the text, once one has."""
        with cython.critical_section(self):
            sieve = self.sieve
        return None if sieve is None else sieve.stopped

    def step(self, ids: Any, /) -> str:
        """Take one id or several, and return the text that is now final. That may be "".

        A bad id raises `InvalidTokenError` and leaves the stream as it was.
        """
        _require_open(self)
        with cython.critical_section(self):
            ids = self.take_ids(ids)
            tokens: U32s = cast(U32s, self.ids.data)
            count: size_t = self.ids.size // 4
            i: size_t
            for i in range(count):
                if is_gap(self.decoder.body.entries + tokens[i]):
                    raise InvalidTokenError(index(ids[i]), self.position + i)
            self.decoder.write(address(self.cursor), tokens, count, address(self.pending))
            self.position += count
            text: str = "" if self.holds_all else self.take_settled()
            sieve = self.sieve
        if sieve is not None and text:
            text, sieve = sieve.sift(text)
            _keep(self, sieve)
        return text

    def flush(self) -> str:
        """The text that was held back. Call it when the generation has ended."""
        _require_open(self)
        with cython.critical_section(self):
            text: str = self.ending()
            sieve = self.sieve
        if text or sieve is not None:
            text, sieve = (sieve or self.decoder.plan().sieve()).flush(text)
            _keep(self, sieve)
        return text

    def copy(self) -> StreamDecoder:
        """A stream that goes on from here by itself: for beams, and for rolling back."""
        twin: StreamDecoder = StreamDecoder.__new__(StreamDecoder)
        with cython.critical_section(self):
            twin.decoder, twin.cursor, twin.holds_all = self.decoder, self.cursor, self.holds_all
            twin.sent, twin.position, twin.sieve = self.sent, self.position, self.sieve
            if not append(address(twin.pending), self.pending.data, self.pending.size):
                raise MemoryError
        twin.sieve = twin.sieve and twin.sieve.copy()
        return twin

    def __copy__(self) -> StreamDecoder:
        return self.copy()

    def __deepcopy__(self, memo: object) -> StreamDecoder:
        return self.copy()

    @cython.annotation_typing(False)
    def token_bytes(self, token_id: int) -> bytes:
        """The bytes of one id in the middle of a text, as log probabilities list them."""
        _require_open(self)
        plan = self.decoder.plan()
        return bytes(plan.body[index(token_id)][plan.bare_pieces :])

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def open(self, decoder: Decoder, prompt_ids: Any, skip: object, stop: Any) -> cython.int:
        decoder.begin(address(self.cursor), skip, True)
        self.decoder = decoder
        if decoder.finish is not None:
            sieve = decoder.plan().sieve()
            self.sieve, self.holds_all = sieve, not sieve.edits
        if type(prompt_ids) is not tuple or prompt_ids:
            self.step(prompt_ids)
            if self.pending.size or self.sieve is not None:
                self.flush()
            self.count_from_here()
        if type(stop) is not tuple or stop:
            self.sieve = self.sieve or decoder.plan().sieve()
            self.sieve.stop_at(stop)
        return 0

    @cython.cfunc
    def ending(self) -> str:
        """The text that is held back, as it would be if no more ids came."""
        cursor: Cursor = self.cursor
        out: Buffer = Buffer(cython.NULL, 0, 0)
        finish = self.decoder.finish if self.holds_all else None
        try:
            if not append(address(out), self.pending.data, self.pending.size):
                raise MemoryError
            return self.decoder.render(address(cursor), address(out), self.sent, finish)
        finally:
            release(address(out))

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
        return read_ids(ids, self.decoder.body.count, address(self.ids))

    @cython.cfunc
    def take_settled(self) -> str:
        pending: BufferRef = address(self.pending)
        if not pending.size:
            return ""
        start: size_t = self.sent + self.decoder.strip_front(address(self.cursor), pending)
        end: size_t = pending.size - self.decoder.strippable_back(pending, start)
        keep_from: size_t = end
        if self.cursor.last != NO_TOKEN:
            keep_from -= surface_size(self.decoder.body.entries + self.cursor.last)
            end = keep_from + _same_if_last(self.decoder, self.cursor.last)
        if end > start and (end == pending.size or self.cursor.last != NO_TOKEN):
            end -= unfinished_size(pending.data + start, end - start)
        text: str = make_str(pending.data + start, end - start, self.decoder.per_byte)
        keep_from = min(keep_from, end)
        self.sent = end - keep_from
        pending.size -= keep_from
        if pending.size:
            memmove(pending.data, pending.data + keep_from, pending.size)
        return text


@cython.cfunc
@cython.exceptval(-1, check=False)
def _require_open(stream: StreamDecoder) -> cython.int:
    if stream.decoder is None:
        raise RuntimeError("the stream was not initialised")
    return 0


@cython.cfunc
@cython.exceptval(check=False)
def _keep(stream: StreamDecoder, sieve: object) -> cython.void:
    with cython.critical_section(stream):
        stream.sieve = sieve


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
