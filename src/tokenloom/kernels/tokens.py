"""The vocabulary as the kernels see it: checked once, and indexed by content."""

import cython
from cython import cast, size_t
from cython.cimports.libc.stdlib import free
from cython.cimports.tokenloom.kernels.base import NO_TOKEN, PADDING, Text, U32s, u32, u64
from cython.cimports.tokenloom.kernels.cpu import highest_bit, prefetch
from cython.cimports.tokenloom.kernels.hashing import hash_text, same_text
from cython.cimports.tokenloom.kernels.tables import allocate_table
from cython.cimports.tokenloom.kernels.tokens import (
    ABSENT,
    LITERAL,
    TokenTableRef,
    token_size,
    token_text,
)
from cython.cimports.tokenloom.kernels.utf8 import continues

from tokenloom import limits
from tokenloom.definition import Vocabulary
from tokenloom.errors import DefinitionError, LimitError

# A slot is 0 if empty, or else nine bits of the hash above the id plus one.
ID_MASK = cython.declare(u32, 0x7FFFFF)


@cython.final
@cython.cclass
class Tokens:
    """Owns a `TokenTable`. Raises if the vocabulary's arrays disagree with each other."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        count = len(vocabulary.kinds)
        if count > limits.MAX_IDS:
            raise LimitError(f"the vocabulary has {count:,} ids; the limit is {limits.MAX_IDS:,}")
        starts: bytes = vocabulary.starts
        kinds: bytes = vocabulary.kinds
        scores: bytes = vocabulary.scores
        if len(starts) != 4 * (count + 1) or len(scores) not in (0, 8 * count):
            raise DefinitionError("the vocabulary's starts, kinds and scores differ in length")
        self.padded = vocabulary.data + bytes(PADDING)
        self.table.data = self.padded
        self.table.starts = cast(U32s, cast(Text, starts))
        self.table.kinds = kinds
        self.table.scores = cast(cython.p_double, cast(Text, scores)) if scores else cython.NULL
        self.table.count = count
        self.table.longest = _check(cython.address(self.table), len(vocabulary.data))
        bits: u32 = highest_bit(2 * self.table.count + 8) + 1
        self.table.slot_shift = 64 - bits
        self.table.slots = cast(
            U32s, allocate_table(cast(size_t, 4) << bits, cython.address(self.block))
        )
        if not self.table.slots:
            raise MemoryError
        _index(cython.address(self.table))

    def __dealloc__(self) -> None:
        free(self.block)

    def require_text(self) -> None:
        """Raise unless every token is UTF-8, as the kernels that go by character assume."""
        try:
            self.vocabulary.data.decode()
        except UnicodeDecodeError as error:
            raise DefinitionError(
                f"the vocabulary has a token that is not UTF-8: {error}"
            ) from None
        token: u32
        for token in range(self.table.count):
            if continues(token_text(cython.address(self.table), token)[0]):
                raise DefinitionError(f"the token with id {token} is not UTF-8")

    def find(self, token: bytes) -> int | None:
        """The id of the token with these bytes."""
        padded: bytes = token + bytes(16)
        found: u32 = find_token(cython.address(self.table), padded, len(token))
        return None if found == NO_TOKEN else found


@cython.cfunc
def _check(table: TokenTableRef, data_size: size_t) -> u32:
    """Return the longest token's size."""
    longest: u32 = 0
    token: u32
    for token in range(table.count):
        if table.starts[token] > table.starts[token + 1] or table.kinds[token] > LITERAL:
            raise DefinitionError(f"the vocabulary's entry for id {token} is malformed")
        longest = max(longest, token_size(table, token))
    if table.starts[table.count] != data_size:
        raise DefinitionError("the vocabulary's starts do not end where its data does")
    if longest > limits.MAX_TOKEN_BYTES:
        raise LimitError(f"a token has {longest:,} bytes; the limit is {limits.MAX_TOKEN_BYTES:,}")
    return longest


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _slot_of(table: TokenTableRef, text: Text, size: size_t, digest: u64) -> U32s:
    """The slot that holds this text, or the empty one where it belongs."""
    last: size_t = ~cast(u64, 0) >> table.slot_shift
    at: size_t = digest >> table.slot_shift
    while table.slots[at]:
        if (table.slots[at] ^ cast(u32, digest)) <= ID_MASK:
            token: u32 = (table.slots[at] & ID_MASK) - 1
            if token_size(table, token) == size and same_text(token_text(table, token), text, size):
                break
        at = (at + 1) & last
    return table.slots + at


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _index(table: TokenTableRef) -> cython.void:
    token: u32
    for token in range(table.count):
        ahead: u32 = min(token + 8, table.count - 1)
        digest: u64 = hash_text(token_text(table, ahead), token_size(table, ahead))
        prefetch(table.slots + (digest >> table.slot_shift))
        if table.kinds[token] != ABSENT and table.kinds[token] != LITERAL:
            text: Text = token_text(table, token)
            digest = hash_text(text, token_size(table, token))
            slot: U32s = _slot_of(table, text, token_size(table, token), digest)
            slot[0] = (cast(u32, digest) & ~ID_MASK) | (token + 1)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def find_token(table: TokenTableRef, text: Text, size: size_t) -> u32:
    if size > table.longest:
        return NO_TOKEN
    slot: u32 = _slot_of(table, text, size, hash_text(text, size))[0]
    return (slot & ID_MASK) - 1 if slot else NO_TOKEN
