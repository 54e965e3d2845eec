"""Counts the words of texts: the pieces that the engine would hand to a model."""

from contextlib import AbstractContextManager

import cython
from cython import address, cast, size_t, sizeof
from cython.cimports.tokenloom.kernels.base import (
    ALL_EDGES,
    NO_MEMORY,
    NO_TOKEN,
    OK,
    SEGMENT_END,
    SEGMENT_START,
    Buffer,
    BufferRef,
    Piece,
    Pieces,
    Status,
    Text,
    U32s,
    U64s,
    append,
    push32,
    release,
    reserve,
    u32,
    u64,
)
from cython.cimports.tokenloom.kernels.encoding.encoder import Encoder, raise_for
from cython.cimports.tokenloom.kernels.encoding.rows import Jobs, Rows
from cython.cimports.tokenloom.kernels.encoding.scan import CutTableRef, find_cuts
from cython.cimports.tokenloom.kernels.encoding.source import read_utf8
from cython.cimports.tokenloom.kernels.encoding.workspace import Workspace
from cython.cimports.tokenloom.kernels.splitting.pipeline import PipelineRunRef
from cython.cimports.tokenloom.kernels.train.chunks import ChunkCounts
from cython.cimports.tokenloom.kernels.train.common import breathe
from cython.cimports.tokenloom.kernels.train.words import (
    SIGHTINGS_AT_ONCE,
    Sighting,
    WordCounts,
    WordRef,
    first_word,
    next_word,
    word_text,
)

# A thread hands its chunks on once they take this much room, whatever the corpus is like.
CHUNK_BYTES = cython.declare(size_t, 8 << 20)
# Short texts are scanned together, about so many bytes at a time.
SCAN_BYTES = cython.declare(size_t, 8 << 10)


@cython.final
@cython.cclass
class WordCounter:
    """One thread's share of counting into `words`, which `lock` guards. Ends with `finish`.

    It counts raw chunks, and normalizes and splits only the distinct ones.
    """

    encoder: Encoder
    work: Workspace
    chunks: ChunkCounts
    words: WordCounts
    lock: object
    joined: Buffer
    segments: Buffer  # Pieces of `joined`, with their edges for a token
    piece_counts: Buffer
    added_tokens = cython.declare(u64, visibility="readonly")

    def __init__(
        self, encoder: Encoder, words: WordCounts, lock: AbstractContextManager[object]
    ) -> None:
        self.encoder, self.words, self.lock = encoder, words, lock
        self.work = encoder.program.acquire()
        self.chunks = ChunkCounts()

    def __dealloc__(self) -> None:
        release(address(self.joined))
        release(address(self.segments))
        release(address(self.piece_counts))

    def count_rows(self, rows: Rows, share: tuple[int, int]) -> None:
        """Count one of `rows.shares()`."""
        at: size_t = share[0]
        last: size_t = share[1]
        status: cython.int = OK
        with cython.nogil:
            while not status and at < last:
                status = self.join(cast(Jobs, rows.jobs.data) + at)
                at += 1
                if not status and (self.joined.size > SCAN_BYTES or at == last):
                    status = self.count_segments(self.joined.data, self.joined.size)
                    self.joined.size = 0
        if status:
            rows.fail(at - 1, status, self.work)
        self.flush_if_full()

    def count_adjoining(self, data: bytearray, ends: bytes) -> None:
        """Count whole texts of valid UTF-8, which lie end to end with PADDING after them."""
        text: Text = data
        end: U64s = cast(U64s, cast(Text, ends))
        last: U64s = end + len(ends) // 8
        scanned: size_t = 0
        start: size_t = 0
        status: cython.int = OK
        with cython.nogil:
            while not status and end < last:
                whole: Piece = Piece(start - scanned, end[0] - scanned, ALL_EDGES)
                status = self.add_segments(text + scanned, whole)
                start = end[0]
                end += 1
                if not status and (start - scanned > SCAN_BYTES or end == last):
                    status = self.count_segments(text + scanned, start - scanned)
                    scanned = start
        if status:
            raise_for(cast(Status, status), self.work, cython.NULL, "")
        self.flush_if_full()

    def finish(self) -> None:
        self.chunks.settle()
        self.flush()

    def flush_if_full(self) -> None:
        if self.chunks.table.arena.size > CHUNK_BYTES:
            self.flush()

    def flush(self) -> None:
        chunk: WordRef = first_word(address(self.chunks.table.arena))
        while chunk:
            chunk = self.prepare(chunk)
            with self.lock, cython.nogil:
                self.hand_on()
            breathe()
        self.chunks.table.clear()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def join(self, job: Jobs) -> Status:
        status: Status = read_utf8(address(job.source), address(self.work.text))
        start: u32 = self.joined.size
        if status or not append(address(self.joined), self.work.text.data, self.work.text.size):
            return status or NO_MEMORY
        return self.add_segments(self.joined.data, Piece(start, self.joined.size, job.flags))

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def add_segments(self, text: Text, whole: Piece) -> Status:
        """Note the stretches of `whole` that lie between added tokens."""
        if self.encoder.added is None:
            return self.add_segment(whole.start, whole.end, whole.token)
        size: size_t = whole.end - whole.start
        found: BufferRef = address(self.work.segments)
        found.size = 0
        status: Status = self.encoder.added.split(text + whole.start, size, found)
        i: size_t
        for i in range(found.size // sizeof(Piece)):
            part: Piece = cast(Pieces, found.data)[i]
            edges: u32 = SEGMENT_START if part.start else whole.token & ~SEGMENT_END
            edges |= SEGMENT_END if part.end < size else whole.token & SEGMENT_END
            if part.token != NO_TOKEN:
                self.added_tokens += 1
            elif not status:
                status = self.add_segment(whole.start + part.start, whole.start + part.end, edges)
        return status

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def add_segment(self, start: u32, end: u32, edges: u32) -> Status:
        if not reserve(address(self.segments), sizeof(Piece)):
            return NO_MEMORY
        push32(address(self.segments), start)
        push32(address(self.segments), end)
        push32(address(self.segments), edges & self.encoder.program.edges_used)
        return OK

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def count_segments(self, text: Text, size: size_t) -> cython.int:
        count: size_t = self.segments.size // sizeof(Piece)
        self.segments.size = 0
        if not size:
            return OK
        table: CutTableRef = address(self.encoder.program.cuts.table)
        cuts: BufferRef = address(self.work.cuts)
        status: cython.int = find_cuts(table, text, size, address(self.work.kinds), cuts)
        if not status:
            self.chunks.count(text, cast(Pieces, self.segments.data), count, cast(U32s, cuts.data))
        return status

    @cython.cfunc
    def prepare(self, chunk: WordRef) -> WordRef:
        """Run some chunks through the pipeline, and return the first that is left."""
        run: PipelineRunRef = address(self.work.pipeline)
        run.out.text.size = run.pieces.size = self.piece_counts.size = 0
        status: cython.int = OK
        with cython.nogil:
            while chunk and not status and run.out.text.size < 1 << 16:
                status = self.encoder.program.pipeline.prepare(
                    word_text(chunk), chunk.size, chunk.tag, run
                )
                while not status and self.piece_counts.size // 8 < run.pieces.size // sizeof(Piece):
                    if not append(address(self.piece_counts), address(chunk.count), 8):
                        status = NO_MEMORY
                chunk = next_word(address(self.chunks.table.arena), chunk)
        if status:
            raise_for(cast(Status, status), self.work, cython.NULL, "")
        return chunk

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def hand_on(self) -> cython.int:
        """Add the pieces that `prepare` made to the words."""
        batch = cython.declare(Sighting[SIGHTINGS_AT_ONCE])
        size: size_t = 0
        i: size_t
        for i in range(self.piece_counts.size // 8):
            piece: Piece = cast(Pieces, self.work.pipeline.pieces.data)[i]
            count: u64 = cast(U64s, self.piece_counts.data)[i]
            if piece.token != NO_TOKEN:
                self.added_tokens += count
                continue
            text: Text = self.work.pipeline.out.text.data + piece.start
            batch[size] = Sighting(text, count, piece.end - piece.start, 0)
            size += 1
            if size == SIGHTINGS_AT_ONCE:
                self.words.add_all(batch, size)
                size = 0
        return self.words.add_all(batch, size)
