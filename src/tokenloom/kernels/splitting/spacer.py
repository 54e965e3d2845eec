"""The rewriting that `PrefixSpace` and `Metaspace` do."""

import cython
from cython import address, cast, size_t
from cython.cimports.tokenloom.kernels.base import (
    NO_MEMORY,
    OK,
    SEGMENT_START,
    Span,
    Spans,
    Status,
    Text,
    U8s,
    reserve,
    u32,
    u64,
)
from cython.cimports.tokenloom.kernels.cpu import load64, lowest_bit, store32, store64
from cython.cimports.tokenloom.kernels.normalizers.step import Rewriter, StepRunRef, StrandRef
from cython.cimports.tokenloom.kernels.utf8 import read_char


@cython.final
@cython.cclass
class Spacer(Rewriter):
    """Writes each space as `mark`. At SEGMENT_START, may put one before text that lacks it."""

    code: u32
    spelling: u32
    width: u32

    def __init__(self, mark: str, *, prepends: bool) -> None:
        self.code = ord(mark)
        self.spelling = int.from_bytes(mark.encode(), "little")
        self.width = len(mark.encode())
        self.edges_used = SEGMENT_START if prepends else 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _prepends(self, text: Text, size: size_t, edges: u32) -> cython.bint:
        wanted: cython.bint = (edges & self.edges_used) != 0 and size > 0
        return wanted and text[0] != 0x20 and read_char(text) != self.code

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def keeps(self, text: Text, size: size_t, edges: u32) -> cython.bint:
        return self.code == 0x20 and not self._prepends(text, size, edges)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def rewrite(
        self, text: Text, size: size_t, origins: Spans, edges: u32, out: StrandRef, run: StepRunRef
    ) -> Status:
        if not reserve(address(out.text), (size + 1) * self.width):
            return NO_MEMORY
        spelling: u32 = self.spelling
        width: size_t = self.width
        prefix: size_t = width if self._prepends(text, size, edges) else 0
        written: U8s = out.text.data + out.text.size
        store32(written, spelling)
        count: size_t = prefix
        i: size_t = 0
        while True:
            # Copy eight bytes, and keep those before the first space.
            word: u64 = load64(text + i)
            store64(written + count, word)
            plain: size_t = min(_bytes_before_space(word), size - i)
            count += plain
            i += plain
            if i == size:
                break
            if plain < 8:
                store32(written + count, spelling)
                count += width
                i += 1
        out.text.size += count
        if not run.tracks_origins:
            return OK
        if not reserve(address(out.origins), count * cython.sizeof(Span)):
            return NO_MEMORY
        spans: Spans = cast(Spans, out.origins.data + out.origins.size)
        out.origins.size += count * cython.sizeof(Span)
        for i in range(size):
            for _ in range((width if text[i] == 0x20 else 1) + (0 if i else prefix)):
                spans[0] = origins[i]
                spans += 1
        return OK


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _bytes_before_space(word: u64) -> size_t:
    ones: u64 = ~cast(u64, 0) // 255
    others: u64 = word ^ ones * 0x20
    spaces: u64 = (others - ones) & ~others & ones * 0x80
    return lowest_bit(spaces) >> 3 if spaces else 8
