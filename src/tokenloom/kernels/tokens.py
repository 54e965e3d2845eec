"""The vocabulary as the kernels see it: checked once, and indexed by content."""

import cython
from cython import cast, size_t
from cython.cimports.libc.stdlib import free
from cython.cimports.tokenloom.kernels.base import (
    NO_MEMORY,
    NO_TOKEN,
    PADDING,
    Buffer,
    Status,
    Text,
    U8s,
    U32s,
    release,
    u32,
    u64,
)
from cython.cimports.tokenloom.kernels.cpu import highest_bit, prefetch
from cython.cimports.tokenloom.kernels.encoding.source import UNCHECKED_UTF8, Source, read_utf8
from cython.cimports.tokenloom.kernels.hashing import hash_text, same_text
from cython.cimports.tokenloom.kernels.tables import allocate_table
from cython.cimports.tokenloom.kernels.tokens import (
    ABSENT,
    LITERAL,
    MILE,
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
        self.milestones = bytearray(4 * (count // MILE + 2))
        self.table.milestones = cast(U32s, cast(U8s, self.milestones))
        _index(cython.address(self.table))

    def __dealloc__(self) -> None:
        free(self.block)

    @property
    def longest(self) -> int:
        """The size of the longest token, in bytes."""
        return self.table.longest

    def require_text(self) -> None:
        """Raise unless every token is UTF-8, as the kernels that go by character assume."""
        table: TokenTableRef = cython.address(self.table)
        first: u32
        token: u32
        for first in range(0, table.count, 1024):
            last: u32 = min(first + 1024, table.count)
            is_text: cython.bint = _is_text(table, first, last)
            for token in range(first, last):
                is_text &= not continues(token_text(table, token)[0])
            for token in range(first, first if is_text else last):
                if not _is_text(table, token, token + 1):
                    raise DefinitionError(f"the token with id {token} is not UTF-8")

    def find(self, token: bytes) -> int | None:
        """The id of the token with these bytes."""
        padded: bytes = token + bytes(16)
        found: u32 = find_token(cython.address(self.table), padded, len(token))
        return None if found == NO_TOKEN else found


@cython.cfunc
@cython.exceptval(-1, check=False)
def _is_text(table: TokenTableRef, first: u32, last: u32) -> cython.bint:
    """Whether these tokens' bytes, taken together, are UTF-8."""
    size: size_t = table.starts[last] - table.starts[first]
    source: Source = Source(token_text(table, first), size, UNCHECKED_UTF8)
    copy: Buffer = Buffer(cython.NULL, 0, 0)
    status: Status = read_utf8(cython.address(source), cython.address(copy))
    release(cython.address(copy))
    if status == NO_MEMORY:
        raise MemoryError
    return not status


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
            # Guessing where its text is spares waiting for its start first.
            near: U32s = table.milestones + token // MILE
            prefetch(table.data + near[0] + (near[1] - near[0]) * (token % MILE) // MILE + 4)
            if token_size(table, token) == size and same_text(token_text(table, token), text, size):
                break
        at = (at + 1) & last
    return table.slots + at


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _index(table: TokenTableRef) -> cython.void:
    digests = cython.declare(u64[64])
    first: u32
    token: u32
    for first in range(table.count // MILE + 2):
        table.milestones[first] = table.starts[min(MILE * first, table.count)]
    for first in range(0, table.count, 64):
        last: u32 = min(first + 64, table.count)
        for token in range(first, last):
            digest: u64 = hash_text(token_text(table, token), token_size(table, token))
            prefetch(table.slots + (digest >> table.slot_shift))
            digests[token - first] = digest
        for token in range(first, last):
            if table.kinds[token] != ABSENT and table.kinds[token] != LITERAL:
                digest = digests[token - first]
                slot: U32s = _slot_of(
                    table, token_text(table, token), token_size(table, token), digest
                )
                slot[0] = (cast(u32, digest) & ~ID_MASK) | (token + 1)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def find_token(table: TokenTableRef, text: Text, size: size_t) -> u32:
    if size > table.longest:
        return NO_TOKEN
    slot: u32 = _slot_of(table, text, size, hash_text(text, size))[0]
    return (slot & ID_MASK) - 1 if slot else NO_TOKEN


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def expect_token(table: TokenTableRef, text: Text, size: size_t) -> cython.void:
    if size <= table.longest:
        prefetch(table.slots + (hash_text(text, size) >> table.slot_shift))
