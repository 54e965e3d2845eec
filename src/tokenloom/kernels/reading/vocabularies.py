"""New vocabularies from indexed ones, for the readers and the writers alike."""

from collections.abc import Mapping

import cython
from cython import cast, size_t
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize
from cython.cimports.libc.string import memcpy
from cython.cimports.tokenloom.kernels.base import Text, U8s, U32s, u8, u32
from cython.cimports.tokenloom.kernels.cpu import store32
from cython.cimports.tokenloom.kernels.tokens import (
    ABSENT,
    LITERAL,
    Tokens,
    TokenTableRef,
    find_token,
    token_size,
    token_text,
)
from cython.cimports.tokenloom.kernels.utf8 import char_size, read_char

from tokenloom.definition import Vocabulary
from tokenloom.definition.alphabet import BYTE_ALPHABET, BYTE_BY_CODE


def to_raw_bytes(tokens: Tokens) -> Vocabulary:
    """Read valid UTF-8 tokens in the byte alphabet. The others stay as they are, and LITERAL."""
    byte_of = cython.declare(cython.short[0x200], BYTE_BY_CODE)  # type: ignore
    table: TokenTableRef = cython.address(tokens.table)
    data: bytearray = bytearray(table.starts[table.count])
    start_array: bytearray = bytearray(4 * (table.count + 1))
    kinds: bytearray = bytearray(tokens.vocabulary.kinds)
    out: U8s = data
    starts: U32s = cast(U32s, cast(U8s, start_array))
    size: u32 = 0
    token: u32
    for token in range(table.count):
        at: Text = token_text(table, token)
        end: Text = at + token_size(table, token)
        while at < end:
            code: u32 = read_char(at)
            if code >= 0x200 or byte_of[code] < 0:
                kinds[token] = LITERAL
                memcpy(out + starts[token], token_text(table, token), token_size(table, token))
                size = starts[token] + token_size(table, token)
                break
            out[size] = cast(u8, byte_of[code])
            size += 1
            at += char_size(at[0])
        starts[token + 1] = size
    return Vocabulary(out[:size], bytes(start_array), bytes(kinds), tokens.vocabulary.scores)


def to_alphabet(tokens: Tokens) -> Vocabulary:
    """Spell raw bytes in the byte alphabet. LITERAL tokens are text already."""
    spellings = cython.declare(u32[256])
    for byte, character in enumerate(BYTE_ALPHABET):
        spellings[byte] = int.from_bytes(character.encode(), "little")
    table: TokenTableRef = cython.address(tokens.table)
    data: bytes = PyBytes_FromStringAndSize(cython.NULL, 2 * len(tokens.vocabulary.data) + 4)
    start_array: bytes = PyBytes_FromStringAndSize(cython.NULL, 4 * (table.count + 1))
    out: U8s = cast(U8s, cast(Text, data))
    starts: U32s = cast(U32s, cast(Text, start_array))
    size: u32 = 0
    token: u32
    at: u32
    for token in range(table.count):
        starts[token] = size
        text: Text = token_text(table, token)
        if table.kinds[token] == LITERAL:
            memcpy(out + size, text, token_size(table, token))
            size += token_size(table, token)
            continue
        for at in range(token_size(table, token)):
            spelling: u32 = spellings[text[at]]
            store32(out + size, spelling)
            size += 1 + (spelling > 0xFF)
    starts[table.count] = size
    return Vocabulary(data[:size], start_array, tokens.vocabulary.kinds, tokens.vocabulary.scores)


def revise(tokens: Tokens, kinds: bytes | bytearray, texts: Mapping[int, bytes]) -> Tokens:
    """With other kinds, which may reach to new ids, and with other texts for some ids."""
    old = tokens.vocabulary
    if not texts and kinds == old.kinds:
        return tokens
    table: TokenTableRef = cython.address(tokens.table)
    count: u32 = len(kinds)
    start_array: bytearray = bytearray(4 * (count + 1))
    starts: U32s = cast(U32s, cast(U8s, start_array))
    parts = []
    shift: u32 = 0
    first: u32 = 0
    changed: u32
    token: u32
    for changed in [*sorted(i for i in texts if 0 <= i < count), count]:
        for token in range(first, changed + 1):
            starts[token] = table.starts[min(token, table.count)] + shift
        start: u32 = table.starts[min(first, table.count)]
        parts.append(table.data[start : table.starts[min(changed, table.count)]])
        if changed < count:
            parts.append(texts[changed])
            shift += len(parts[len(parts) - 1])
            shift -= token_size(table, changed) if changed < table.count else 0
        first = changed + 1
    scores = old.scores and old.scores.ljust(8 * count, b"\0")
    return Tokens(Vocabulary(b"".join(parts), bytes(start_array), bytes(kinds), scores))


def repeats(tokens: Tokens) -> list[int]:
    """The ids whose token is listed again with a higher id, in order."""
    table: TokenTableRef = cython.address(tokens.table)
    listed: u32 = 0
    indexed: u32 = 0
    at: size_t
    for at in range(table.count):
        listed += _is_indexed(table.kinds[at])
    for at in range(cast(size_t, 1) << (64 - table.slot_shift)):
        indexed += table.slots[at] != 0
    found = []
    for at in range(table.count if indexed < listed else 0):
        highest: u32 = find_token(table, token_text(table, at), token_size(table, at))
        if highest != at and _is_indexed(table.kinds[at]):
            found.append(at)
    return found


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_indexed(kind: u8) -> cython.bint:
    return (kind != ABSENT) & (kind != LITERAL)
