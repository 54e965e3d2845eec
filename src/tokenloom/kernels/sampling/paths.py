"""Unigram sampling: a path through the lattice, drawn in proportion to exp(alpha * its score)."""

import cython
from cython import address, cast, double, p_double, size_t, sizeof
from cython.cimports.libc.math import INFINITY, expf, fabs, log
from cython.cimports.libc.string import memcpy
from cython.cimports.tokenloom.kernels.base import (
    NO_MEMORY,
    NO_TOKEN,
    RAISED,
    BufferRef,
    Piece,
    Status,
    Text,
    U8s,
    U32s,
    reserve,
    u32,
    u64,
)
from cython.cimports.tokenloom.kernels.cpu import rarely
from cython.cimports.tokenloom.kernels.encoding.encoder import Encoder
from cython.cimports.tokenloom.kernels.models.lattice import (
    CELLS,
    EDGES,
    Edges,
    edge_end,
    edge_start,
    edge_token,
)
from cython.cimports.tokenloom.kernels.models.model import ModelRunRef
from cython.cimports.tokenloom.kernels.models.spelling import reserve_tokens
from cython.cimports.tokenloom.kernels.models.unigram import UnigramModel, rounded
from cython.cimports.tokenloom.kernels.sampling.chance import uniform
from cython.cimports.tokenloom.kernels.sampling.paths import Mass, Masses
from cython.cimports.tokenloom.kernels.sampling.sampler import RequestRef, Sampler
from cython.cimports.tokenloom.kernels.signals import note_progress

from tokenloom.definition import TokenKind


@cython.cclass
class PathSampler(Sampler):
    def __init__(self, encoder: Encoder) -> None:
        super().__init__(encoder)
        model: UnigramModel = encoder.program.model
        self.model, self.score_storage = model, bytearray(8 * (model.lattice.unknown + 1))
        scores: p_double = cast(p_double, cast(U8s, self.score_storage))
        memcpy(scores, model.edge_scores, len(self.score_storage))
        vocabulary = model.tokens.vocabulary
        if model.single_precision:
            # SentencePiece scores these by their bytes when it encodes, but here by characters.
            for token in vocabulary.ids_of_kind(TokenKind.USER_DEFINED):
                scores[token] = rounded(0.1 * (len(vocabulary[token].decode()) - 1), True)
        if model.unknown_id == NO_TOKEN and not model.byte_fallback:
            scores[model.lattice.unknown] = -1e9 * (model.largest_score + 1)
        self.scores = scores

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def draw(self, text: Text, piece: Piece, request: RequestRef, run: ModelRunRef) -> Status:
        # Each position draws the edge that ends there, by the mass that comes through it. Read
        # backwards from the end, those edges are a fair sample.
        size: u32 = piece.end - piece.start
        room: BufferRef = address(run.scratch[CELLS])
        room.size = 0
        if not reserve_tokens(run, size) or not reserve(room, (size + 1) * sizeof(Mass)):
            return NO_MEMORY
        masses: Masses = cast(Masses, room.data)
        last_tokens: U32s = cast(U32s, run.ids.data + run.ids.size)
        at: u32
        for at in range(size):
            masses[at + 1] = Mass(-INFINITY, 0)
        masses[0] = Mass(0, 1)
        at = 0
        while at < size:
            window: u32 = self.model.lattice.find_window(text + piece.start + at, size - at, run)
            if not window:
                return NO_MEMORY
            _spread(run.scratch + EDGES, self.scores, request, masses + at, last_tokens + at)
            at += window
            if note_progress(address(run.watch), window):
                return RAISED
        return self.model.spell_back(text, piece.start, piece.end, run)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _spread(
    found: BufferRef,
    scores: cython.p_const_double,
    request: RequestRef,
    masses: Masses,
    last_tokens: U32s,
) -> cython.void:
    edges: Edges = cast(Edges, found.data)
    alpha: double = request.amount
    state: u64 = request.state
    shares = cython.declare(double[2])  # type: ignore[misc,valid-type]
    i: size_t
    for i in range(found.size // 8):
        token: u32 = edge_token(edges[i])
        end: u32 = edge_end(edges[i])
        new: Mass = masses[edge_start(edges[i])]
        old: Mass = masses[end]
        new.power += alpha * scores[token]
        if rarely(new.factor > 1e9):
            new = Mass(new.power + log(new.factor), 1)
        # Indexing and masks, because these are choices that no branch predictor can learn.
        leads: size_t = new.power > old.power
        shares[0] = expf(-min(fabs(new.power - old.power), 80))
        shares[1] = 1
        arriving: double = new.factor * shares[leads]
        total: double = arriving + old.factor * shares[1 - leads]
        masses[end] = Mass(max(new.power, old.power), total)
        wins: u32 = -cast(u32, uniform(address(state)) * total <= arriving)
        last_tokens[end - 1] = (token & wins) | (last_tokens[end - 1] & ~wins)
    request.state = state
