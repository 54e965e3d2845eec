"""What all samplers do: cut a text into pieces, and hand back the encodings."""

from typing import Any

import cython
from cython import address, cast, double, size_t, sizeof
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.tokenloom.kernels.base import (
    MAX_UNCUT_BYTES,
    NO_MEMORY,
    NO_TOKEN,
    OK,
    SEGMENT_END,
    SEGMENT_START,
    TEXT_START,
    TOO_LONG,
    UNSPELLABLE,
    Piece,
    Pieces,
    Span,
    Spans,
    Status,
    Text,
    U32s,
    append,
    reserve,
    u32,
    u64,
)
from cython.cimports.tokenloom.kernels.encoding.added import edges_of
from cython.cimports.tokenloom.kernels.encoding.encoder import LONGEST_WITH_GIL, Encoder, raise_for
from cython.cimports.tokenloom.kernels.encoding.id_lists import list_of_ids
from cython.cimports.tokenloom.kernels.encoding.parts import next_cut
from cython.cimports.tokenloom.kernels.encoding.source import (
    UNCHECKED_UTF8,
    Source,
    SourceRef,
    read_utf8,
)
from cython.cimports.tokenloom.kernels.encoding.workspace import Workspace
from cython.cimports.tokenloom.kernels.hashing import hash_text, mix
from cython.cimports.tokenloom.kernels.inputs.aligner import Aligned, tokens_of
from cython.cimports.tokenloom.kernels.inputs.walker import Token, keep_spelling
from cython.cimports.tokenloom.kernels.models.model import ModelRunRef
from cython.cimports.tokenloom.kernels.models.spelling import emit, reserve_tokens
from cython.cimports.tokenloom.kernels.sampling.sampler import PART, Request, RequestRef, Row, Rows
from cython.cimports.tokenloom.kernels.signals import note_progress


@cython.cclass
class Sampler:
    """`amount`, `best` and `draws` are as in Request. The caller has checked them."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder, self.unknown = encoder, NO_TOKEN

    def sample(
        self, text: object, amount: double, best: u32, seed: u64, with_template: cython.bint
    ) -> Any:
        """The ids of one random encoding."""
        return self.run(text, Request(amount, best, True, seed), with_template, False)[0]

    def nbest(self, text: object, best: u32, with_template: cython.bint) -> Any:
        """The ids of each of the best encodings."""
        return self.run(text, Request(0, best, False, 0), with_template, False)

    def sample_path(self, text: object, amount: double, best: u32, seed: u64) -> Any:
        """One random encoding as `Aligned`. The text must hold no added token."""
        return self.run(text, Request(amount, best, True, seed), False, True)[0][0]

    def nbest_paths(self, text: object, best: u32) -> Any:
        """Each of the best encodings in that form, with its score."""
        return self.run(text, Request(0, best, False, 0), False, True)

    @cython.cfunc
    def run(
        self, text: object, request: Request, with_template: cython.bint, with_spans: cython.bint
    ) -> list:  # type: ignore[type-arg]
        source = cython.declare(Source)
        text = self.encoder.view(text, address(source))
        work: Workspace = self.encoder.program.acquire()
        work.model.wants_spans = work.pipeline.steps.tracks_origins = with_spans
        status: Status
        try:
            if source.length * (request.best + 1) <= LONGEST_WITH_GIL:
                status = self.answer(address(source), address(request), work)
            else:
                with cython.nogil:
                    status = self.answer(address(source), address(request), work)
            if status:
                raise_for(status, work, address(source), "")
            rows: Rows = cast(Rows, work.results.data)
            found: list[Any] = []
            i: size_t
            for i in range(work.results.size // sizeof(Row)):
                PyErr_CheckSignals()
                if with_spans:
                    found.append((_aligned(rows[i], self.unknown, work), rows[i].score))
                else:
                    found.append(self.ids_of(rows[i], with_template, work))
            return found
        finally:
            work.model.wants_spans = work.pipeline.steps.tracks_origins = False
            self.encoder.program.release(work)

    @cython.cfunc
    def ids_of(self, row: Row, with_template: cython.bint, work: Workspace) -> list:  # type: ignore[type-arg]
        encoder: Encoder = self.encoder
        work.ids.size = 0
        if not (
            append(address(work.ids), encoder.opening, 4 * encoder.opening_count * with_template)
            and append(
                address(work.ids), work.model.ids.data + 4 * row.start, 4 * (row.end - row.start)
            )
            and append(
                address(work.ids), encoder.closing, 4 * encoder.closing_count * with_template
            )
        ):
            raise MemoryError
        return list_of_ids(work.ids.data, work.ids.size // 4, 4)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def answer(self, source: SourceRef, request: RequestRef, work: Workspace) -> Status:
        work.pipeline.out.text.size = work.pipeline.pieces.size = 0
        work.pipeline.out.origins.size = 0
        work.model.ids.size = work.model.spans.size = work.results.size = work.text.size = 0
        if source.length > MAX_UNCUT_BYTES:
            return TOO_LONG
        status: Status = read_utf8(source, address(work.text)) if source.length else OK
        if not status and work.text.size:
            # With one seed for a whole epoch, texts must not all make the same choices.
            request.state = mix(hash_text(work.text.data, work.text.size), request.state)
            status = self.prepare(work)
        return status or self.search(request, work)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def prepare(self, work: Workspace) -> Status:
        """Turn `work.text` into pieces, in parts between which Ctrl-C is heeded."""
        whole: Source = Source(work.text.data, work.text.size, UNCHECKED_UTF8)
        status: Status = OK
        start: size_t = 0
        while not status and start < whole.length:
            end: size_t = whole.length
            # Origins would be counted from the start of each part.
            if end - start > 2 * PART and not work.model.wants_spans:
                end = next_cut(address(self.encoder.part_cuts.table), address(whole), start + PART)
            edges: u32 = 0 if start else SEGMENT_START | TEXT_START
            edges |= SEGMENT_END if end == whole.length else 0
            status = self.prepare_part(whole.data + start, end - start, edges, work)
            status = status or note_progress(address(work.model.watch), end - start)
            start = end
        return status

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def prepare_part(self, text: Text, size: size_t, edges: u32, work: Workspace) -> Status:
        segment: Piece = Piece(0, size, NO_TOKEN)
        status: Status = OK
        work.segments.size = 0
        if self.encoder.added is not None:
            status = self.encoder.added.split(text, size, address(work.segments))
        elif not append(address(work.segments), address(segment), sizeof(Piece)):
            return NO_MEMORY
        i: size_t
        for i in range(work.segments.size // sizeof(Piece)):
            segment = cast(Pieces, work.segments.data)[i]
            if segment.token == NO_TOKEN:
                own: u32 = edges_of(segment, size, edges)
                status = status or self.encoder.program.pipeline.prepare(
                    text + segment.start, segment.end - segment.start, own, address(work.pipeline)
                )
            elif not append(address(work.pipeline.pieces), address(segment), sizeof(Piece)):
                return NO_MEMORY
        return status

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def search(self, request: RequestRef, work: Workspace) -> Status:
        run: ModelRunRef = address(work.model)
        pieces: Pieces = cast(Pieces, work.pipeline.pieces.data)
        i: size_t
        for i in range(work.pipeline.pieces.size // sizeof(Piece)):
            if pieces[i].token == NO_TOKEN:
                status: Status = self.draw(work.pipeline.out.text.data, pieces[i], request, run)
                if status:
                    return status
            elif reserve_tokens(run, 1):
                emit(run, pieces[i].token, 0, 0)
            else:
                return NO_MEMORY
        row: Row = Row(0, run.ids.size // 4, 0)
        return OK if append(address(work.results), address(row), sizeof(Row)) else NO_MEMORY

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def draw(self, text: Text, piece: Piece, request: RequestRef, run: ModelRunRef) -> Status:
        return UNSPELLABLE


@cython.cfunc
def _aligned(row: Row, unknown: u32, work: Workspace) -> Aligned:
    """Spans are bytes of the text, and an unknown token is spelled as it was normalized."""
    out: Aligned = Aligned.__new__(Aligned)
    if not reserve(address(out.tokens), (row.end - row.start) * sizeof(Token)):
        raise MemoryError
    i: size_t
    for i in range(row.start, row.end):
        span: Span = cast(Spans, work.model.spans.data)[i]
        source: Span = Span(_origin(span.start, work), _origin(span.end, work))
        token: Token = Token(cast(U32s, work.model.ids.data)[i], source, 0, 0, 0, 0, 0)
        if token.id == unknown:
            text: Text = work.pipeline.out.text.data + span.start
            token.spelling = keep_spelling(address(out.spellings), text, span.end - span.start)
            if not token.spelling:
                raise MemoryError
        tokens_of(out)[i - row.start] = token
    out.tokens.size = (row.end - row.start) * sizeof(Token)
    return out


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _origin(at: size_t, work: Workspace) -> u32:
    """Where in the text a place in the normalized text is."""
    origins: Spans = cast(Spans, work.pipeline.out.origins.data)
    count: size_t = work.pipeline.out.origins.size // sizeof(Span)
    if at < count:
        return origins[at].start
    return origins[count - 1].end if count else 0
