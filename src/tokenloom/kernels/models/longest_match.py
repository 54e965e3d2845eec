"""The model that takes the longest token anywhere in a word, then does the same on either side.

That is the same as trying all matches, best first, and keeping each one that is still free.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import cython
from cython import cast, size_t
from cython.cimports.libc.stdlib import qsort
from cython.cimports.libc.string import memset
from cython.cimports.tokenloom.kernels.base import (
    NO_MEMORY,
    NO_TOKEN,
    OK,
    RAISED,
    UNSPELLABLE,
    Status,
    Text,
    U8s,
    U32s,
    push32,
    reserve,
    u32,
)
from cython.cimports.tokenloom.kernels.models.longest_match import (
    Item,
    Match,
    Matches,
    Word,
    WordRef,
)
from cython.cimports.tokenloom.kernels.models.model import Model, ModelRunRef
from cython.cimports.tokenloom.kernels.signals import note_progress
from cython.cimports.tokenloom.kernels.tokens import (
    Tokens,
    TokenTableRef,
    find_token,
    token_size,
    token_text,
)
from cython.cimports.tokenloom.kernels.utf8 import continues

if TYPE_CHECKING:
    from tokenloom.definition import LongestMatch


@cython.final
@cython.cclass
class LongestMatchModel(Model):
    def __init__(self, model: "LongestMatch", tokens: Tokens, hidden: Iterable[int]) -> None:
        super().__init__(tokens, hidden)
        self.unknown = NO_TOKEN if model.unknown_id is None else model.unknown_id
        self.is_hidden = self.hidden
        self.lengths = _lengths(cython.address(tokens.table))
        self.has_length = self.lengths

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def encode(self, text: Text, start: u32, end: u32, run: ModelRunRef) -> Status:
        room: size_t = end - start + 1
        i: u32
        for i in range(4):
            run.scratch[i].size = 0
        if not (
            reserve(cython.address(run.scratch[0]), 4 * room)
            and reserve(cython.address(run.scratch[1]), 4 * room)
            and reserve(cython.address(run.scratch[2]), room)
            and reserve(cython.address(run.scratch[3]), cython.sizeof(Match) * room)
            and reserve(cython.address(run.ids), 4 * room)
            and reserve(cython.address(run.spans), 8 * room * run.wants_spans)
        ):
            return NO_MEMORY
        word: Word = Word(
            text,
            0,
            cast(U32s, run.scratch[0].data),
            cast(U32s, run.scratch[1].data),
            run.scratch[2].data,
        )
        for i in range(start, end):
            word.offsets[word.count] = i
            word.tokens[word.count] = NO_TOKEN
            word.count += not continues(text[i])
        word.offsets[word.count] = end
        memset(word.taken, 0, word.count)
        length: u32 = min(word.count, self.tokens.table.longest)
        while length:
            if self.has_length[length]:
                self.take(cython.address(word), length, cast(Matches, run.scratch[3].data))
                if note_progress(cython.address(run.watch), word.count):
                    return RAISED
            length -= 1
        return _emit(cython.address(word), self.unknown, run)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def take(self, word: WordRef, length: u32, matches: Matches) -> cython.void:
        """Take the free matches of `length` characters: the highest score, then the rightmost."""
        table: TokenTableRef = cython.address(self.tokens.table)
        count: size_t = 0
        free: u32 = 0
        i: u32
        for i in range(word.count):
            free = 0 if word.taken[i] else free + 1
            if free >= length:
                first: u32 = i + 1 - length
                at: u32 = word.offsets[first]
                token: u32 = find_token(table, word.text + at, word.offsets[i + 1] - at)
                if token != NO_TOKEN and not self.is_hidden[token]:
                    matches[count] = Match(table.scores[token] if table.scores else 0, first, token)
                    count += 1
        qsort(matches, count, cython.sizeof(Match), _best_first)
        for i in range(count):
            # Whatever is taken is at least as long, so it cannot lie strictly inside.
            taken: U8s = word.taken + matches[i].first
            if not taken[0] and not taken[length - 1]:
                memset(taken, 1, length)
                word.tokens[matches[i].first] = matches[i].token


@cython.cfunc
def _lengths(table: TokenTableRef) -> bytes:
    """A byte for each number of characters: 1 if some token has so many."""
    lengths = bytearray(table.longest + 1)
    token: u32
    i: u32
    for token in range(table.count):
        length: u32 = 0
        for i in range(token_size(table, token)):
            length += not continues(token_text(table, token)[i])
        lengths[length] = 1
    return bytes(lengths)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _best_first(left: Item, right: Item) -> cython.int:
    one: Matches = cast(Matches, left)
    other: Matches = cast(Matches, right)
    if one.score != other.score:
        return -1 if one.score > other.score else 1
    return -1 if one.first > other.first else 1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _emit(word: WordRef, unknown: u32, run: ModelRunRef) -> Status:
    """Append the tokens taken, and one unknown for each stretch between them."""
    first: u32 = 0
    while first < word.count:
        last: u32 = first + 1
        while (
            last < word.count
            and word.taken[last] == word.taken[first]
            and word.tokens[last] == NO_TOKEN
        ):
            last += 1
        token: u32 = word.tokens[first] if word.taken[first] else unknown
        if token == NO_TOKEN:
            return UNSPELLABLE
        push32(cython.address(run.ids), token)
        if run.wants_spans:
            push32(cython.address(run.spans), word.offsets[first])
            push32(cython.address(run.spans), word.offsets[last])
        first = last
    return OK
