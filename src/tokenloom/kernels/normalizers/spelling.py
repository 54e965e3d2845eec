"""The two respellings that no table of characters can do: of bytes, and of the final sigma."""

import cython
from cython import size_t
from cython.cimports.tokenloom.kernels.base import (
    OK,
    Spans,
    Status,
    Text,
    u32,
)
from cython.cimports.tokenloom.kernels.charsets import CharSet
from cython.cimports.tokenloom.kernels.normalizers.output import (
    failure,
    make_room,
    put_origin,
    put_unchanged,
    tracked,
)
from cython.cimports.tokenloom.kernels.normalizers.step import Rewriter, StepRunRef, StrandRef
from cython.cimports.tokenloom.kernels.normalizers.tables import (
    char_before,
)
from cython.cimports.tokenloom.kernels.utf8 import char_size, read_char, write_char

from tokenloom.definition.alphabet import BYTE_ALPHABET


@cython.final
@cython.cclass
class ByteSpeller(Rewriter):
    """Spells each byte as its character of GPT-2's alphabet."""

    codes: u32[256]

    def __init__(self) -> None:
        self.codes = [ord(character) for character in BYTE_ALPHABET]

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def rewrite(
        self, text: Text, size: size_t, origins: Spans, edges: u32, out: StrandRef, run: StepRunRef
    ) -> Status:
        origins = tracked(origins, run)
        if not make_room(out, 2 * size, origins):
            return failure(out, 2 * size)
        at: size_t
        for at in range(size):
            length: size_t = write_char(out.text.data + out.text.size, self.codes[text[at]])
            out.text.size += length
            if origins:
                put_origin(out, origins[at], length)
        return OK


@cython.final
@cython.cclass
class FinalSigma(Rewriter):
    """Turns Σ into ς where a cased letter comes before it and none after, `ignorable` aside."""

    cased: CharSet
    ignorable: CharSet

    def __init__(self, cased: CharSet, ignorable: CharSet) -> None:
        self.cased = cased
        self.ignorable = ignorable

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def keeps(self, text: Text, size: size_t, edges: u32) -> cython.bint:
        return _next_sigma(text, 0, size) == size

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def rewrite(
        self, text: Text, size: size_t, origins: Spans, edges: u32, out: StrandRef, run: StepRunRef
    ) -> Status:
        origins = tracked(origins, run)
        if not make_room(out, size, origins):
            return failure(out, size)
        if size:
            put_unchanged(out, text, 0, size, origins)
        at: size_t = _next_sigma(text, 0, size)
        while at < size:
            if self.is_final(text, at, size):
                write_char(out.text.data + out.text.size - size + at, ord("ς"))
            at = _next_sigma(text, at + 2, size)
        return OK

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def is_final(self, text: Text, at: size_t, size: size_t) -> cython.bint:
        after: size_t = at + 2
        while after < size and self.ignorable.has(read_char(text + after)):
            after += char_size(text[after])
        while at and self.ignorable.has(read_char(text + char_before(text, at))):
            at = char_before(text, at)
        if not at or not self.cased.has(read_char(text + char_before(text, at))):
            return False
        return after == size or not self.cased.has(read_char(text + after))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _next_sigma(text: Text, at: size_t, size: size_t) -> size_t:
    while at < size and not (text[at] == 0xCE and text[at + 1] == 0xA3):
        at += 1
    return at
