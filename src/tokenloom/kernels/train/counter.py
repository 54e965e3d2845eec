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
    Piece,
    Pieces,
    Status,
    Text,
    U32s,
    U64s,
    append,
    release,
    u32,
    u64,
)
from cython.cimports.tokenloom.kernels.encoder import Encoder, raise_for
from cython.cimports.tokenloom.kernels.model import Model
from cython.cimports.tokenloom.kernels.pipeline import PipelineRunRef
from cython.cimports.tokenloom.kernels.rows import Jobs, Rows
from cython.cimports.tokenloom.kernels.scan import find_cuts
from cython.cimports.tokenloom.kernels.source import read_utf8
from cython.cimports.tokenloom.kernels.train.common import breathe
from cython.cimports.tokenloom.kernels.train.words import (
    SIGHTINGS_AT_ONCE,
    Sighting,
    WordCounts,
    WordRef,
    first_word,
    next_word,
    step,
    word_text,
)
from cython.cimports.tokenloom.kernels.workspace import Workspace

# A thread hands its chunks on once they take this much room, whatever the corpus is like.
CHUNK_BYTES = cython.declare(size_t, 8 << 20)


@cython.final
@cython.cclass
class WordCounter:
    """One thread's share of counting into `words`, which `lock` guards. Ends with `flush`.

    It counts raw chunks, and normalizes and splits only the distinct ones.
    """

    encoder: Encoder
    work: Workspace
    chunks: WordCounts
    words: WordCounts
    lock: object
    piece_counts: Buffer
    added_tokens = cython.declare(u64, visibility="readonly")

    def __init__(
        self, encoder: Encoder, words: WordCounts, lock: AbstractContextManager[object]
    ) -> None:
        self.encoder, self.words, self.lock = encoder, words, lock
        self.work = encoder.program.acquire()
        self.chunks = WordCounts()

    def __dealloc__(self) -> None:
        release(address(self.piece_counts))

    def count(self, rows: Rows, share: tuple[int, int]) -> None:
        """Count one of `rows.shares()`."""
        at: size_t = share[0]
        last: size_t = share[1]
        status: cython.int = OK
        with cython.nogil:
            while not status and at < last:
                status = self.count_job(cast(Jobs, rows.jobs.data) + at)
                at += 1
        if status:
            rows.fail(at - 1, status, self.work)
        if self.chunks.arena.size > CHUNK_BYTES:
            self.flush()

    def flush(self) -> None:
        chunk: WordRef = first_word(address(self.chunks.arena))
        while chunk:
            chunk = self.prepare(chunk)
            with self.lock, cython.nogil:
                self.hand_on()
            breathe()
        self.chunks.clear()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def count_job(self, job: Jobs) -> cython.int:
        status: cython.int = read_utf8(address(job.source), address(self.work.text))
        text: Text = self.work.text.data
        size: size_t = self.work.text.size
        edges: u32 = job.flags & ALL_EDGES
        if status or not size:
            return status
        if self.encoder.added is None:
            return self.count_segment(text, size, edges)
        self.work.segments.size = 0
        status = self.encoder.added.split(text, size, address(self.work.segments))
        i: size_t
        for i in range(self.work.segments.size // sizeof(Piece)):
            segment: Piece = cast(Pieces, self.work.segments.data)[i]
            if segment.token != NO_TOKEN:
                self.added_tokens += 1
            elif not status:
                own: u32 = SEGMENT_START if segment.start else edges & ~SEGMENT_END
                own |= SEGMENT_END if segment.end < size else edges & SEGMENT_END
                status = self.count_segment(text + segment.start, segment.end - segment.start, own)
        return status

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def count_segment(self, text: Text, size: size_t, edges: u32) -> cython.int:
        batch = cython.declare(Sighting[SIGHTINGS_AT_ONCE])
        status: cython.int = find_cuts(
            address(self.encoder.program.cuts.table),
            text,
            size,
            address(self.work.kinds),
            address(self.work.cuts),
        )
        edges &= self.encoder.program.edges_used
        cuts: U32s = cast(U32s, self.work.cuts.data)
        left: size_t = 0 if status else self.work.cuts.size // 4 - 1
        i: size_t
        while left:
            count: size_t = min(left, cast(size_t, SIGHTINGS_AT_ONCE))
            for i in range(count):
                batch[i] = Sighting(text + cuts[i], 1, cuts[i + 1] - cuts[i], 0)
            batch[0].tag = 0 if cuts[0] else edges & ~SEGMENT_END
            cuts += count
            left -= count
            batch[count - 1].tag |= 0 if left else edges & SEGMENT_END
            self.chunks.add_all(batch, count)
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
                chunk = next_word(address(self.chunks.arena), chunk)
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


def encode_words(words: WordCounts, encoder: Encoder, out: WordCounts | None = None) -> int:
    """How many tokens the encoder's model makes of the words. `out` gets their ids, as uint32."""
    model: Model = encoder.program.model
    work: Workspace = encoder.program.acquire()
    total: u64 = 0
    word: WordRef = first_word(address(words.arena))
    while word:
        work.model.ids.size, work.model.score = 0, 0
        status: cython.int = model.encode(word_text(word), 0, word.size, address(work.model))
        if status and word.count:
            raise_for(cast(Status, status), work, cython.NULL, "")
        total += word.count * (work.model.ids.size // 4)
        if out is not None and work.model.ids.size:
            ids: Sighting = Sighting(work.model.ids.data, word.count, work.model.ids.size, 0)
            out.add_all(address(ids), 1)
        word = step(address(words.arena), word)
    encoder.program.release(work)
    return total
