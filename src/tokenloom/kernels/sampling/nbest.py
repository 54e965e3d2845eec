"""Unigram's n best paths: an A* search from the end, guided by the best scores from the start.

Paths often tie, as "!", "!!" does with "!!", "!". To list them in SentencePiece's order, the sums
are rounded as its are, and the heap moves its entries as the GNU C++ library's does.
"""

import cython
from cython import address, cast, double, size_t, sizeof
from cython.cimports.libc.math import INFINITY, exp
from cython.cimports.libc.string import memmove
from cython.cimports.tokenloom.kernels.base import (
    NO_MEMORY,
    NO_TOKEN,
    OK,
    RAISED,
    Piece,
    Pieces,
    Status,
    Text,
    U32s,
    append,
    reserve,
    u32,
)
from cython.cimports.tokenloom.kernels.encoding.workspace import Workspace
from cython.cimports.tokenloom.kernels.models.lattice import (
    CELLS,
    EDGES,
    Edges,
    edge_end,
    edge_start,
    edge_token,
)
from cython.cimports.tokenloom.kernels.models.model import ModelRunRef
from cython.cimports.tokenloom.kernels.models.spelling import emit, reserve_tokens
from cython.cimports.tokenloom.kernels.models.unigram import rounded
from cython.cimports.tokenloom.kernels.sampling.chance import uniform
from cython.cimports.tokenloom.kernels.sampling.nbest import (
    KEPT_AGENDA,
    LARGEST_AGENDA,
    MOST_ROUNDS,
    MOST_TAILS,
    TAILS_A_ROUND,
    Arc,
    Arcs,
    Lead,
    Leads,
    Position,
    Positions,
    Search,
    SearchRef,
    Tail,
    Tails,
)
from cython.cimports.tokenloom.kernels.sampling.paths import PathSampler
from cython.cimports.tokenloom.kernels.sampling.sampler import RequestRef, Row, Sampler
from cython.cimports.tokenloom.kernels.signals import note_progress


@cython.final
@cython.cclass
class NBestSampler(PathSampler):
    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def search(self, request: RequestRef, work: Workspace) -> Status:
        if not request.best:
            return Sampler.search(self, request, work)
        # The workspace's buffers for the cache are idle.
        search: Search = Search(
            address(work.staged),
            address(work.model.scratch[CELLS]),
            address(work.fragment_list),
            address(work.fragment_ends),
            address(work.cuts),
            self.model.single_precision,
        )
        search.arcs.size = search.positions.size = search.agenda.size = search.found.size = 0
        status: Status = self.find_arcs(address(search), work) or _explore(
            address(search), request.best
        )
        if not status and not search.found.size:
            status = _follow_best(address(search))
        found: Leads = cast(Leads, search.found.data)
        count: size_t = search.found.size // sizeof(Lead)
        if not status and request.draws:
            return self.add_row(address(search), _choose(found, count, request), work)
        i: size_t
        for i in range(count):
            status = status or self.add_row(address(search), found[i], work)
        return status

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def find_arcs(self, search: SearchRef, work: Workspace) -> Status:
        pieces: Pieces = cast(Pieces, work.pipeline.pieces.data)
        count: size_t = work.pipeline.pieces.size // sizeof(Piece)
        room: size_t = work.pipeline.out.text.size + count + 2
        if not reserve(search.positions, room * sizeof(Position)):
            return NO_MEMORY
        i: size_t
        for i in range(room):
            cast(Positions, search.positions.data)[i] = Position(-INFINITY, NO_TOKEN, 0)
        cast(Positions, search.positions.data)[0].best = 0
        fits: cython.bint = _add_arc(search, NO_TOKEN, 0, 0, 0)
        at: u32 = 0
        for i in range(count):
            text: Text = work.pipeline.out.text.data + pieces[i].start
            size: u32 = pieces[i].end - pieces[i].start
            if pieces[i].token != NO_TOKEN:
                fits &= _add_arc(search, pieces[i].token, at, at + 1, 0)
                at, size = at + 1, 0
            while size and fits:
                window: u32 = self.model.lattice.find_window(text, size, address(work.model))
                fits = window != 0
                edges: Edges = cast(Edges, work.model.scratch[EDGES].data)
                k: size_t
                for k in range(work.model.scratch[EDGES].size // 8 if fits else 0):
                    token: u32 = edge_token(edges[k])
                    start: u32 = at + edge_start(edges[k])
                    fits &= _add_arc(
                        search, token, start, at + edge_end(edges[k]), self.scores[token]
                    )
                text, size, at = text + window, size - window, at + window
                # Arcs take several times as long as a text's other work.
                if note_progress(address(work.model.watch), 4 * window):
                    return RAISED
        return OK if fits and _add_arc(search, NO_TOKEN, at, at + 1, 0) else NO_MEMORY

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def add_row(self, search: SearchRef, lead: Lead, work: Workspace) -> Status:
        run: ModelRunRef = address(work.model)
        arcs: Arcs = cast(Arcs, search.arcs.data)
        tails: Tails = cast(Tails, search.tails.data)
        tail: Tail = tails[tails[lead.tail].rest]
        row: Row = Row(run.ids.size // 4, 0, lead.score)
        i: size_t
        for i in range(work.pipeline.pieces.size // sizeof(Piece)):
            piece: Piece = cast(Pieces, work.pipeline.pieces.data)[i]
            size: u32 = piece.end - piece.start if piece.token == NO_TOKEN else 1
            if not reserve_tokens(run, size):
                return NO_MEMORY
            slots: U32s = cast(U32s, run.ids.data + run.ids.size)
            end: u32 = arcs[tail.arc].start + size
            count: u32 = 0
            while arcs[tail.arc].start < end:
                slots[count] = arcs[tail.arc].token
                count += 1
                tail = tails[tail.rest]
            if piece.token != NO_TOKEN:
                emit(run, piece.token, 0, 0)
                continue
            memmove(slots + size - count, slots, 4 * cast(size_t, count))
            text: Text = work.pipeline.out.text.data
            status: Status = self.model.spell(text, piece.start, piece.end, count, run)
            status = status or note_progress(address(run.watch), size)
            if status:
                return status
        row.end = run.ids.size // 4
        return OK if append(address(work.results), address(row), sizeof(Row)) else NO_MEMORY


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add_arc(search: SearchRef, token: u32, start: u32, end: u32, score: double) -> cython.bint:
    """Arcs come in the order of their starts."""
    number: size_t = search.arcs.size // sizeof(Arc)
    if number == NO_TOKEN or not reserve(search.arcs, sizeof(Arc)):
        return False
    search.arcs.size += sizeof(Arc)
    arcs: Arcs = cast(Arcs, search.arcs.data)
    positions: Positions = cast(Positions, search.positions.data)
    best: double = rounded(positions[start].best + score, search.single_precision)
    last: u32 = number if positions[end].first == NO_TOKEN else positions[end].last
    arcs[last].sibling = number
    arcs[number] = Arc(score, best, token, start, NO_TOKEN)
    first: u32 = min(positions[end].first, number)
    positions[end] = Position(max(positions[end].best, best), first, number)
    return True


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _explore(search: SearchRef, wanted: size_t) -> Status:
    """Fill `found`, or leave it empty if the search passes its bounds."""
    arcs: Arcs = cast(Arcs, search.arcs.data)
    positions: Positions = cast(Positions, search.positions.data)
    # One step adds at most an arc for each byte of the longest token.
    step: size_t = min(search.arcs.size // sizeof(Arc), 0x10001)
    kept: size_t = min(KEPT_AGENDA, 10 * wanted)
    search.tails.size = 0
    if not reserve(search.agenda, (LARGEST_AGENDA + KEPT_AGENDA + step) * sizeof(Lead)):
        return NO_MEMORY
    agenda: Leads = cast(Leads, search.agenda.data)
    last: u32 = search.arcs.size // sizeof(Arc) - 1
    tail: Tail = Tail(0, last, 0)
    if not append(search.tails, address(tail), sizeof(Tail)):
        return NO_MEMORY
    agenda[0] = Lead(arcs[last].best, 0)
    size: size_t = 1
    made: size_t = 1
    round_start: size_t = 0
    rounds: size_t = 0
    while size and search.found.size < wanted * sizeof(Lead):
        if not reserve(search.tails, step * sizeof(Tail)):
            return NO_MEMORY
        tails: Tails = cast(Tails, search.tails.data)
        top: Lead = _pop(agenda, size)
        size, tail = size - 1, tails[top.tail]
        if not tail.arc:
            if not append(search.found, address(top), sizeof(Lead)):
                return NO_MEMORY
            continue
        arc: u32 = positions[arcs[tail.arc].start].first
        while arc != NO_TOKEN:
            score: double = rounded(arcs[arc].score + tail.score, search.single_precision)
            tails[made] = Tail(score, arc, top.tail)
            score = rounded(arcs[arc].best + tail.score, search.single_precision)
            _raise(agenda, size, Lead(score, made))
            size, made, arc = size + 1, made + 1, arcs[arc].sibling
        search.tails.size = made * sizeof(Tail)
        if size >= LARGEST_AGENDA or (size > kept and made - round_start >= TAILS_A_ROUND):
            size, round_start, rounds = _keep_best(agenda, size, kept), made, rounds + 1
        if made >= MOST_TAILS or rounds > MOST_ROUNDS:
            search.found.size = size = 0
    return OK


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _follow_best(search: SearchRef) -> Status:
    """Put the best path alone in `found`."""
    arcs: Arcs = cast(Arcs, search.arcs.data)
    tail: Tail = Tail(0, search.arcs.size // sizeof(Arc) - 1, 0)
    lead: Lead = Lead(arcs[tail.arc].best, 0)
    search.tails.size = 0
    while append(search.tails, address(tail), sizeof(Tail)):
        if not tail.arc:
            return OK if append(search.found, address(lead), sizeof(Lead)) else NO_MEMORY
        right: Arc = arcs[tail.arc]
        arc: u32 = cast(Positions, search.positions.data)[right.start].first
        while rounded(arcs[arc].best + right.score, search.single_precision) < right.best:
            arc = arcs[arc].sibling
        tail = Tail(0, arc, lead.tail)
        lead.tail += 1
    return NO_MEMORY


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _choose(found: Leads, count: size_t, request: RequestRef) -> Lead:
    chosen: Lead = found[0]
    total: double = 1
    i: size_t
    for i in range(1, count):
        weight: double = exp(min(request.amount * (found[i].score - found[0].score), 600))
        total += weight
        if uniform(address(request.state)) * total < weight:
            chosen = found[i]
    return chosen


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _keep_best(heap: Leads, size: size_t, kept: size_t) -> size_t:
    """Leads in falling order are a heap."""
    i: size_t
    for i in range(kept):
        lead: Lead = _pop(heap, size - i)
        heap[size + i] = lead
    memmove(heap, heap + size, kept * sizeof(Lead))
    return kept


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _raise(heap: Leads, hole: size_t, lead: Lead) -> cython.void:
    while hole and heap[(hole - 1) // 2].score < lead.score:
        heap[hole] = heap[(hole - 1) // 2]
        hole = (hole - 1) // 2
    heap[hole] = lead


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _pop(heap: Leads, size: size_t) -> Lead:
    top: Lead = heap[0]
    hole: size_t = 0
    while 2 * hole + 3 < size:
        child: size_t = 2 * hole + 2 - (heap[2 * hole + 2].score < heap[2 * hole + 1].score)
        heap[hole] = heap[child]
        hole = child
    if 2 * hole + 3 == size:
        heap[hole] = heap[2 * hole + 1]
        hole = 2 * hole + 1
    _raise(heap, hole, heap[size - 1])
    return top
