"""Unigram: the path through the lattice whose scores have the highest sum."""

from collections.abc import Iterable

import cython
from cython import address, cast, double, p_double, size_t
from cython.cimports.libc.math import INFINITY, fabs
from cython.cimports.libc.string import memcpy, memmove
from cython.cimports.tokenloom.kernels.base import (
    NO_MEMORY,
    NO_TOKEN,
    OK,
    RAISED,
    UNSPELLABLE,
    BufferRef,
    Status,
    Text,
    U8s,
    U32s,
    reserve,
    u8,
    u32,
)
from cython.cimports.tokenloom.kernels.models.lattice import (
    CELLS,
    EDGES,
    WINDOW,
    Edges,
    Lattice,
    edge_end,
    edge_start,
    edge_token,
)
from cython.cimports.tokenloom.kernels.models.model import Model, ModelRunRef
from cython.cimports.tokenloom.kernels.models.spelling import emit, emit_bytes, reserve_tokens
from cython.cimports.tokenloom.kernels.models.unigram import (
    REBASE_AT,
    rounded,
)
from cython.cimports.tokenloom.kernels.signals import note_progress
from cython.cimports.tokenloom.kernels.tokens import (
    ABSENT,
    NORMAL,
    USER_DEFINED,
    Tokens,
    TokenTableRef,
    token_size,
)
from cython.cimports.tokenloom.kernels.trie import TrieNodeRef, trie_longest
from cython.cimports.tokenloom.kernels.utf8 import char_size, continues

from tokenloom.definition import Unigram
from tokenloom.errors import DefinitionError
from tokenloom.kernels.models.spelling import checked_unknown_id, fallback_ids, matchable

# Sums of scores within these bounds cannot overflow, so every position is reached.
MAX_SINGLE_SCORE = 1e30
MAX_DOUBLE_SCORE = 1e290


@cython.cclass
class UnigramModel(Model):
    def __init__(self, model: Unigram, tokens: Tokens, hidden: Iterable[int]) -> None:
        super().__init__(tokens, hidden)
        if model.dialect not in ("tokenizers", "sentencepiece"):
            raise DefinitionError(f"{model.dialect!r} is not a dialect of Unigram")
        if tokens.table.count and not tokens.table.scores:
            raise DefinitionError("a Unigram vocabulary needs scores")
        self.single_precision = model.dialect == "sentencepiece"
        self.unknown_id = checked_unknown_id(tokens, model.unknown_id)
        self.byte_fallback = model.byte_fallback
        byte_ids = fallback_ids(tokens, model.byte_fallback)
        self.byte_ids = byte_ids
        self.lattice = Lattice(tokens, matchable(self))
        unknown_score: double = self.read_scores()
        # In tokenizers, a run of unknowns is looked up once more: with scores this high it can
        # beat the token that spells it.
        self.plain_unknowns = (
            self.unknown_id != NO_TOKEN
            and not (self.byte_fallback and NO_TOKEN in byte_ids)
            and unknown_score < 0
        )

    @cython.cfunc
    @cython.exceptval(check=True)
    def read_scores(self) -> double:
        """Fill the tables, and return an unknown character's score."""
        table: TokenTableRef = address(self.tokens.table)
        self.score_storage = bytearray(16 * (table.count + 1))
        edge_scores: p_double = cast(p_double, cast(U8s, self.score_storage))
        bound: double = MAX_SINGLE_SCORE if self.single_precision else MAX_DOUBLE_SCORE
        lowest: double = bound
        largest: double = 0
        token: u32
        for token in range(table.count):
            kind: u8 = table.kinds[token]
            score: double = 0 if kind == ABSENT else table.scores[token]
            if not fabs(score) <= bound:
                raise DefinitionError(f"the score of id {token}, {score}, is out of range")
            if self.single_precision and kind == USER_DEFINED:
                score = 0.1 * (token_size(table, token) - 1.0)
            edge_scores[token] = score = rounded(score, self.single_precision)
            if kind == NORMAL or (kind != ABSENT and not self.single_precision):
                lowest = min(lowest, score)
            largest = max(largest, fabs(score))
        unknown_score: double = rounded(lowest - 10, self.single_precision)
        self.largest_score = max(largest, fabs(unknown_score))
        edge_scores[table.count] = unknown_score
        scores: p_double = edge_scores + table.count + 1
        memcpy(scores, edge_scores, 8 * table.count)
        if self.unknown_id != NO_TOKEN:
            scores[self.unknown_id] = unknown_score
        for token in range(256):
            if self.byte_ids[token] != NO_TOKEN:
                scores[self.byte_ids[token]] = 0 if continues(token) else unknown_score
        self.edge_scores, self.scores = edge_scores, scores
        return unknown_score

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def encode(self, text: Text, start: u32, end: u32, run: ModelRunRef) -> Status:
        # The room for the output first holds, for each byte, the best token that ends with it.
        size: u32 = end - start
        if not reserve_tokens(run, size):
            return NO_MEMORY
        tokens: U32s = cast(U32s, run.ids.data + run.ids.size)
        status: Status = self.relax(text + start, size, tokens, run)
        if status:
            return status
        at: u32
        if self.unknown_id == NO_TOKEN and not self.single_precision:
            # tokenizers gives up wherever an unknown edge wins, on the best path or not.
            at = 0
            while at < size:
                at += char_size(text[start + at])
                if tokens[at - 1] == self.lattice.unknown:
                    return UNSPELLABLE
        return self.spell_back(text, start, end, run)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def spell_back(self, text: Text, start: u32, end: u32, run: ModelRunRef) -> Status:
        tokens: U32s = cast(U32s, run.ids.data + run.ids.size)
        size: u32 = end - start
        count: u32 = 0
        at: u32 = size
        while at:
            token: u32 = tokens[at - 1]
            count += 1
            tokens[size - count] = token
            at -= (
                1
                if token == self.lattice.unknown
                else token_size(address(self.tokens.table), token)
            )
            while continues(text[start + at]):
                at -= 1
        return self.spell(text, start, end, count, run)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def relax(self, text: Text, size: u32, last_tokens: U32s, run: ModelRunRef) -> Status:
        """Viterbi's forward pass, rounded as the origin rounds it."""
        longest: u32 = max(self.lattice.longest, 4)
        cells: BufferRef = address(run.scratch[CELLS])
        cells.size = 0
        if not reserve(cells, 8 * (WINDOW + longest + 1)):
            return NO_MEMORY
        best: p_double = cast(p_double, cells.data)
        best[0] = run.score
        ready: u32 = 1
        i: size_t
        while size:
            window: u32 = self.lattice.find_window(text, size, run)
            if not window:
                return NO_MEMORY
            if note_progress(address(run.watch), run.scratch[EDGES].size // 8):
                return RAISED
            reach: u32 = min(size, window + longest) + 1
            for i in range(ready, reach):
                best[i] = -INFINITY
            edges: Edges = cast(Edges, run.scratch[EDGES].data)
            for i in range(run.scratch[EDGES].size // 8):
                at: u32 = edge_start(edges[i])
                end: u32 = edge_end(edges[i])
                token: u32 = edge_token(edges[i])
                if self.single_precision and fabs(best[at]) > REBASE_AT:
                    _rebase(best + at, min(reach - at, longest + 1))
                score: double = rounded(best[at] + self.edge_scores[token], self.single_precision)
                if score > best[end]:
                    best[end] = score
                    last_tokens[end - 1] = token
            ready = reach - window
            memmove(best, best + window, 8 * ready)
            text, last_tokens, size = text + window, last_tokens + window, size - window
        run.score = best[0]
        return OK

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def spell(self, text: Text, start: u32, end: u32, count: u32, run: ModelRunRef) -> Status:
        # No text has more ids than bytes, so the output never overtakes the path.
        path: U32s = cast(U32s, run.ids.data + run.ids.size) + (end - start - count)
        table: TokenTableRef = address(self.tokens.table)
        unknown: u32 = self.lattice.unknown
        fuses: cython.bint = not (self.single_precision and self.byte_fallback)
        i: u32 = 0
        while i < count:
            stop: u32 = start
            while i < count and path[i] in (unknown, self.unknown_id) and (fuses or stop == start):
                stop += char_size(text[stop]) if path[i] == unknown else token_size(table, path[i])
                i += 1
            if stop == start:
                stop += token_size(table, path[i])
                emit(run, path[i], start, stop)
                i += 1
            elif self.spell_unknown(text, start, stop, run):
                return UNSPELLABLE
            start = stop
        return OK

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def spell_unknown(self, text: Text, start: u32, end: u32, run: ModelRunRef) -> Status:
        nodes: TrieNodeRef = self.lattice.trie.nodes
        token: u32 = NO_TOKEN
        size: u32 = end - start
        if (
            self.single_precision
            or trie_longest(nodes, nodes, text + start, size, address(token)) < size
        ):
            if emit_bytes(run, self.byte_ids, text, start, end, self.single_precision):
                return OK
            token = self.unknown_id
        if token == NO_TOKEN:
            return UNSPELLABLE
        emit(run, token, start, end)
        return OK


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _rebase(best: p_double, count: u32) -> cython.void:
    offset: double = best[0]
    i: u32
    for i in range(count):
        best[i] = rounded(best[i] - offset, True)
