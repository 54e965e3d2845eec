"""`Normalize`, whose offsets say where in the input each unit of the output starts."""

from collections.abc import Sequence
from typing import Any

import cython
from cython import address, cast, size_t, sizeof
from cython.cimports.tokenloom.kernels.base import (
    ALL_EDGES,
    NO_MEMORY,
    NOT_UTF8,
    SEGMENT_END,
    TOO_LONG,
    Span,
    Spans,
    Status,
    Text,
    U32s,
    release,
    reserve,
    u32,
)
from cython.cimports.tokenloom.kernels.decoding.text import make_str
from cython.cimports.tokenloom.kernels.encoding.id_lists import list_of_ids
from cython.cimports.tokenloom.kernels.encoding.source import (
    UNCHECKED_UTF8,
    Source,
    read_utf8,
    source_of_str,
)
from cython.cimports.tokenloom.kernels.normalizers.step import (
    STEP_SCRATCH_BUFFERS,
    Rewriter,
    StrandRef,
)
from cython.cimports.tokenloom.kernels.utf8 import char_size, continues

from tokenloom import limits
from tokenloom.errors import ArgumentTypeError, LimitError, TextError


@cython.final
@cython.cclass
class Normalized:
    """Owns the buffers of one run."""

    def __dealloc__(self) -> None:
        release(address(self.given.text))
        release(address(self.given.origins))
        release(address(self.out.text))
        release(address(self.out.origins))
        for i in range(STEP_SCRATCH_BUFFERS):
            release(address(self.run.scratch[i]))


@cython.final
@cython.cclass
class Normalizer:
    def __init__(self, rewriters: Sequence[Rewriter]) -> None:
        """Those of one `SentencePieceNormalizer`, which runs no Python code."""
        (self.rewriter,) = rewriters

    @cython.ccall
    def normalize(self, given: Any, with_offsets: Any = None) -> Any:
        """`str` gives `str` and offsets in characters, and `bytes` gives bytes."""
        if isinstance(given, list):
            return [self.normalize(item, with_offsets) for item in given]
        found: Normalized = self.run(given, with_offsets, ALL_EDGES)
        out: StrandRef = address(found.out)
        is_str: cython.bint = isinstance(given, str)
        text: Any
        if is_str:
            text = make_str(out.text.data, out.text.size, False)
        else:
            text = cast(cython.p_char, out.text.data)[: out.text.size]
        if not with_offsets:
            return text
        if out.text.size:
            return text, _offsets(out, is_str)
        # The one offset is where the spaces that were trimmed from the end began, if any were.
        found = self.run(given, True, ALL_EDGES & ~SEGMENT_END)
        if found.out.text.size:
            return text, _offsets(address(found.out), is_str)[:1]
        if found.is_blank:
            return text, [0] if is_str else []
        return text, [len(given)]

    @cython.cfunc
    def run(self, text: Any, with_origins: cython.bint, edges: u32) -> Normalized:
        source = cython.declare(Source)
        is_str: cython.bint = isinstance(text, str)
        if is_str and not with_origins:
            source = source_of_str(text)
        else:
            # A lone surrogate has no offsets, so `encode` refuses it.
            data: bytes = text if type(text) is bytes else as_text(text).encode()
            source = Source(data, len(data), UNCHECKED_UTF8)
        found: Normalized = Normalized.__new__(Normalized)
        given: StrandRef = address(found.given)
        status: Status = read_utf8(address(source), address(given.text))
        if not status and with_origins and not _number(given, is_str):
            status = NO_MEMORY
        found.run.tracks_origins = with_origins
        status = status or self.rewriter.rewrite(
            given.text.data,
            given.text.size,
            cast(Spans, given.origins.data),
            edges,
            address(found.out),
            address(found.run),
        )
        if status == NOT_UTF8:
            as_text(text)
        if status == TOO_LONG:
            raise LimitError(f"the normalized text is over {limits.MAX_UNCUT_BYTES:,} bytes")
        found.is_blank = not found.out.text.capacity  # the rewriter makes no room for spaces alone
        if status or not reserve(address(found.out.text), 0):
            raise MemoryError
        return found


@cython.cfunc
def as_text(text: object) -> str:
    if isinstance(text, str):
        return text if type(text) is str else str.__str__(text)
    if not isinstance(text, (bytes, bytearray)):
        raise ArgumentTypeError(f"expected str or bytes, not {type(text).__name__}")
    try:
        return text.decode()
    except UnicodeDecodeError as error:
        raise TextError(f"not UTF-8 at byte offset {error.start}: {error.reason}") from None


@cython.cfunc
@cython.exceptval(check=False)
def _number(given: StrandRef, in_characters: cython.bint) -> cython.bint:
    """Give each byte its character's span as its origin. False if memory ran out."""
    if not reserve(address(given.origins), given.text.size * sizeof(Span)):
        return False
    text: Text = given.text.data
    start: u32 = 0
    end: u32 = 0
    at: size_t
    for at in range(given.text.size):
        if not continues(text[at]):
            start, end = end, end + (1 if in_characters else char_size(text[at]))
        cast(Spans, given.origins.data)[at] = Span(start, end)
    return True


@cython.cfunc
def _offsets(out: StrandRef, in_characters: cython.bint) -> list[int]:
    origins: Spans = cast(Spans, out.origins.data)
    last: u32 = origins[out.text.size - 1].end
    offsets: U32s = cast(U32s, origins)  # each takes the place of an origin that has been read
    count: size_t = 0
    at: size_t
    for at in range(out.text.size):
        offsets[count] = origins[at].start
        count += not (in_characters & continues(out.text.data[at]))
    offsets[count] = last
    return list_of_ids(cast(Text, offsets), count + 1, 4)
