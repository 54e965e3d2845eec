"""WordPiece: the longest token from the left, again and again."""

from collections.abc import Iterable

import cython
from cython import address, size_t
from cython.cimports.tokenloom.kernels.base import (
    MAX_UNCUT_BYTES,
    NO_MEMORY,
    NO_TOKEN,
    OK,
    UNSPELLABLE,
    Status,
    Text,
    u32,
)
from cython.cimports.tokenloom.kernels.models.model import Model, ModelRunRef
from cython.cimports.tokenloom.kernels.models.spelling import emit, reserve_tokens
from cython.cimports.tokenloom.kernels.tokens import Tokens
from cython.cimports.tokenloom.kernels.trie import Trie, TrieNodeRef, trie_longest, trie_step
from cython.cimports.tokenloom.kernels.utf8 import continues

from tokenloom.definition import WordPiece
from tokenloom.errors import DefinitionError
from tokenloom.kernels.models.spelling import checked_unknown_id, matchable


@cython.final
@cython.cclass
class WordPieceModel(Model):
    trie: Trie
    continuation: TrieNodeRef  # where the prefix leads; NULL if no token has it
    unknown_id: u32
    max_chars: size_t

    def __init__(self, model: WordPiece, tokens: Tokens, hidden: Iterable[int]) -> None:
        super().__init__(tokens, hidden)
        if model.max_word_chars < 0:
            raise DefinitionError(f"max_word_chars is negative: {model.max_word_chars}")
        self.max_chars = min(model.max_word_chars, MAX_UNCUT_BYTES)
        self.unknown_id = checked_unknown_id(tokens, model.unknown_id)
        self.trie = Trie.of_tokens(tokens, matchable(self))
        self.continuation = self.trie.nodes
        for byte in model.prefix.encode():
            if self.continuation:
                self.continuation = trie_step(self.trie.nodes, self.continuation, byte)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def encode(self, text: Text, start: u32, end: u32, run: ModelRunRef) -> Status:
        fits: cython.bint = _has_at_most(text + start, end - start, self.max_chars)
        if not reserve_tokens(run, end - start if fits else 1):
            return NO_MEMORY
        ids_size: size_t = run.ids.size
        spans_size: size_t = run.spans.size
        node: TrieNodeRef = self.trie.nodes
        token: u32 = NO_TOKEN
        at: u32 = start
        while fits and node:
            size: u32 = trie_longest(self.trie.nodes, node, text + at, end - at, address(token))
            if not size:
                break
            emit(run, token, at, at + size)
            at += size
            if at == end:
                return OK
            node = self.continuation
        run.ids.size, run.spans.size = ids_size, spans_size
        if self.unknown_id == NO_TOKEN:
            return UNSPELLABLE
        emit(run, self.unknown_id, start, end)
        return OK


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _has_at_most(text: Text, size: size_t, max_chars: size_t) -> cython.bint:
    if size <= max_chars or size > 4 * max_chars:
        return size <= max_chars
    chars: size_t = 0
    at: size_t
    for at in range(size):
        chars += not continues(text[at])
    return chars <= max_chars
