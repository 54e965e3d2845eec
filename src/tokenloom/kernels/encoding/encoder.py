"""From a user's text to ids: parts, added tokens, segments and the template."""

from array import array
from collections.abc import Sequence

import cython
from cython import address, cast, size_t
from cython.cimports.libc.string import memcmp, memmove
from cython.cimports.tokenloom.kernels.base import (
    ALL_EDGES,
    NO_MEMORY,
    NO_TOKEN,
    NOT_UTF8,
    OK,
    RAISED,
    SEGMENT_END,
    SEGMENT_START,
    TEXT_START,
    TOO_LONG,
    BufferRef,
    Piece,
    Pieces,
    Status,
    Text,
    U32s,
    reserve,
    u32,
)
from cython.cimports.tokenloom.kernels.cpu import prefetch
from cython.cimports.tokenloom.kernels.encoding.added import AddedTokens, edges_of
from cython.cimports.tokenloom.kernels.encoding.encoder import (
    LONGEST_WITH_GIL,
    NO_LIMIT,
    ONLY_COUNT,
    PART,
    WITH_TEMPLATE,
)
from cython.cimports.tokenloom.kernels.encoding.id_lists import list_of_ids
from cython.cimports.tokenloom.kernels.encoding.misses import append_ids
from cython.cimports.tokenloom.kernels.encoding.parts import end_of_part
from cython.cimports.tokenloom.kernels.encoding.program import Program
from cython.cimports.tokenloom.kernels.encoding.scan import Cuts
from cython.cimports.tokenloom.kernels.encoding.source import (
    UNCHECKED_UTF8,
    Source,
    SourceRef,
    SourceSlot,
    read_utf8,
    slice_of,
    source_of_str,
)
from cython.cimports.tokenloom.kernels.encoding.workspace import Workspace
from cython.cimports.tokenloom.kernels.normalizers.cleanup import Cleanup
from cython.cimports.tokenloom.kernels.signals import note_progress

from tokenloom import limits
from tokenloom.errors import ArgumentTypeError, LimitError, TextError


@cython.final
@cython.cclass
class Encoder:
    def __init__(
        self,
        program: Program,
        added: AddedTokens | None,
        part_cuts: Cuts,
        cleanup: Cleanup | None,
        opening: Sequence[int],
        closing: Sequence[int],
    ) -> None:
        self.program, self.added, self.part_cuts, self.cleanup = program, added, part_cuts, cleanup
        self.template = array("I", [*opening, *closing]).tobytes()
        self.opening_count, self.closing_count = len(opening), len(closing)
        self.opening = cast(U32s, cast(Text, self.template))
        self.closing = self.opening + self.opening_count

    @cython.ccall
    def to_list(self, text: object, with_template: cython.bint, limit: size_t = NO_LIMIT) -> list:  # type: ignore[type-arg]
        """The first `limit` ids."""
        work: Workspace = self.program.acquire()
        try:
            self.encode_text(text, WITH_TEMPLATE * with_template, limit, work)
            width: size_t = self.program.width
            return list_of_ids(work.ids.data, min(work.ids.size >> width // 2, limit), width)
        finally:
            self.program.release(work)

    @cython.ccall
    @cython.exceptval(0, check=True)
    def count(self, text: object, with_template: cython.bint, limit: size_t = NO_LIMIT) -> size_t:
        """The number of ids or, if that is over `limit`, some number over it."""
        work: Workspace = self.program.acquire()
        try:
            self.encode_text(text, WITH_TEMPLATE * with_template | ONLY_COUNT, limit, work)
            return work.counted + work.ids.size // self.program.width
        finally:
            self.program.release(work)

    @cython.cfunc
    def view(self, text: object, source: SourceSlot) -> object:
        if not isinstance(text, str):
            if not isinstance(text, (bytes, bytearray, memoryview)):
                raise ArgumentTypeError(f"a text must be str or bytes, not {type(text).__name__}")
            data: bytes = bytes(text)
            source[0] = Source(data, len(data), UNCHECKED_UTF8)
            if self.cleanup is None:
                return data
            text = _decode(source, "")
        if self.cleanup is not None:
            text = self.cleanup.clean(str.__str__(text) if type(text) is not str else text)
        source[0] = source_of_str(text)
        return text

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def encode_text(self, text: object, flags: u32, limit: size_t, work: Workspace) -> cython.int:
        source = cython.declare(Source)
        text = self.view(text, address(source))
        work.ids.size = 0
        status: Status
        line: size_t
        if source.length <= LONGEST_WITH_GIL:
            # Short strings that are encoded in turn were mostly made in turn, and lie side by side.
            beyond: Text = source.data + source.length * (source.form & 7)
            for line in range(1, 9):
                prefetch(beyond + 64 * line)
            status = self.encode(address(source), flags | ALL_EDGES, limit, work, address(work.ids))
        else:
            with cython.nogil:
                status = self.encode(
                    address(source), flags | ALL_EDGES, limit, work, address(work.ids)
                )
        return raise_for(status, work, address(source), "") if status else 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def encode(
        self, source: SourceRef, flags: u32, limit: size_t, work: Workspace, out: BufferRef
    ) -> Status:
        first: size_t = out.size
        width: size_t = self.program.width
        status: Status = OK
        if flags & WITH_TEMPLATE and flags & TEXT_START and self.opening_count:
            status = append_ids(out, self.opening, self.opening_count, width)
        work.counted = 0
        start: size_t = 0
        # The latest part with no real end, and its ids. A long run gives it again and again.
        last: Source = slice_of(source, 0, 0)
        last_start: size_t = 0
        last_size: size_t = 0
        while not status and start < source.length:
            made: size_t = work.counted + ((out.size - first) >> width // 2)
            if made > limit:
                return OK
            if flags & ONLY_COUNT:
                work.counted, out.size = made, first
            # Take what a limit should need at the rate so far, which starts at 1.5 units a token.
            step: size_t = PART
            if limit - made < PART:
                step = min((limit - made) * (start + 12) // (made + 8) + 32, PART)
            end: size_t = source.length
            if end - start > step + step // 2:
                end = end_of_part(address(self.part_cuts.table), source, start, start + step)
            edges: u32 = 0 if start else flags & (SEGMENT_START | TEXT_START)
            edges |= flags & SEGMENT_END if end == source.length else 0
            part: Source = slice_of(source, start, end)
            ids_start: size_t = out.size
            if not edges and _same_source(address(part), address(last)):
                status = _repeat_ids(out, last_start, last_size)
            else:
                status = self.encode_part(address(part), edges, work, out)
            if not edges and not self.program.carries_score:
                last, last_start, last_size = part, ids_start, out.size - ids_start
            if end < source.length:
                status = status or note_progress(address(work.model.watch), end - start)
            start = end
        if not status and flags & WITH_TEMPLATE and flags & SEGMENT_END and self.closing_count:
            status = append_ids(out, self.closing, self.closing_count, width)
        return status

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def encode_part(self, source: SourceRef, edges: u32, work: Workspace, out: BufferRef) -> Status:
        status: Status = read_utf8(source, address(work.text))
        if status or self.added is None:
            return status or self.program.encode_segment(
                work.text.data, work.text.size, edges, work, out
            )
        work.segments.size = 0
        status = self.added.split(work.text.data, work.text.size, address(work.segments))
        i: size_t
        for i in range(work.segments.size // cython.sizeof(Piece)):
            segment: Piece = cast(Pieces, work.segments.data)[i]
            if segment.token != NO_TOKEN:
                work.score = 0
                status = status or append_ids(out, address(segment.token), 1, self.program.width)
                continue
            own: u32 = edges_of(segment, work.text.size, edges)
            status = status or self.program.encode_segment(
                work.text.data + segment.start, segment.end - segment.start, own, work, out
            )
        return status


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _same_source(one: SourceRef, other: SourceRef) -> cython.bint:
    size: size_t = one.length * (one.form & 7)
    return one.length == other.length and not memcmp(one.data, other.data, size)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _repeat_ids(out: BufferRef, start: size_t, size: size_t) -> Status:
    if not reserve(out, size):
        return NO_MEMORY
    # Ids that are only counted lie where the last ones did.
    memmove(out.data + out.size, out.data + start, size)
    out.size += size
    return OK


@cython.cfunc
def _decode(source: SourceRef, where: str) -> str:
    try:
        return cast(cython.p_char, source.data)[: source.length].decode("utf-8")
    except UnicodeDecodeError as error:
        raise TextError(f"{where}not UTF-8 at byte offset {error.start}: {error.reason}") from None


@cython.cfunc
@cython.exceptval(-1, check=False)
def raise_for(status: Status, work: Workspace, source: SourceRef, where: str) -> cython.int:
    if status == RAISED:
        raise work.errors.pop()
    if status == NOT_UTF8:
        _decode(source, where)
    if status == NO_MEMORY:
        raise MemoryError
    if status == TOO_LONG:
        raise LimitError(f"{where}over {limits.MAX_UNCUT_BYTES:,} bytes of text have no safe cut")
    raise TextError(f"{where}the vocabulary cannot spell this text, and has no unknown token")
