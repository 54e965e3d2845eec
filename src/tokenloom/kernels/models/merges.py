"""Fills a BPE model's tables, from listed merges or from the tokens alone."""

from collections.abc import Collection

import cython
from cython import cast, size_t
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize
from cython.cimports.libc.stdlib import malloc
from cython.cimports.libc.string import memcmp, memset
from cython.cimports.tokenloom.kernels.base import (
    HUGE_PAGE,
    NO_TOKEN,
    Text,
    U8s,
    U32s,
    U64s,
    u32,
    u64,
)
from cython.cimports.tokenloom.kernels.cpu import load32, prefetch, want_huge_pages
from cython.cimports.tokenloom.kernels.models.bpe import BpeModel
from cython.cimports.tokenloom.kernels.models.model import (
    WHOLE_PIECE,
)
from cython.cimports.tokenloom.kernels.models.own_texts import (
    OwnTexts,
    encode_each_token,
    order_by_size,
)
from cython.cimports.tokenloom.kernels.models.pairs import (
    POSITION_BITS,
    TIED,
    PairMapRef,
    bucket_of,
    find_pair,
    hash_pair,
    open_pair_map,
    put_pair,
)
from cython.cimports.tokenloom.kernels.tokens import (
    USER_DEFINED,
    TokenTableRef,
    token_size,
    token_text,
)

from tokenloom import limits
from tokenloom.definition import TokenKind
from tokenloom.errors import DefinitionError, LimitError


def add_listed_merges(model: BpeModel, merges: bytes, whole_words: bool) -> None:
    """`merges` is as in `definition.BPE`."""
    count: size_t = len(merges) // 12
    if len(merges) % 12:
        raise DefinitionError("the merges are not whole triples")
    if count > limits.MAX_IDS:
        raise LimitError(f"there are {count:,} merges; the limit is {limits.MAX_IDS:,}")
    triples: U32s = cast(U32s, cast(Text, merges))
    usable: Text = model.symbols.usable
    in_order: cython.bint = True
    i: size_t
    for i in range(3 * count):
        if triples[i] >= model.tokens.table.count:
            raise DefinitionError(f"merge {i // 3} has the id {triples[i]}, past the vocabulary")
    for i in range(1, count):
        in_order &= triples[3 * i + 2] > triples[3 * i - 1]
    open_pair_map(cython.address(model.table.priorities), count, model.symbols.missing)
    if not in_order:
        model.table.results = _words(count)
    model.joins_text = True
    for i in range(count):
        merge: U32s = triples + 3 * i
        ahead: U32s = triples + 3 * min(i + 8, count - 1)
        pairs = cython.address(model.table.priorities)
        prefetch(bucket_of(pairs, hash_pair(pairs, ahead[0], ahead[1])))
        if usable[merge[2]]:
            put_pair(pairs, merge[0], merge[1], (merge[2] if in_order else i) << POSITION_BITS)
            model.joins_text &= _joins_text(model, merge)
        if not in_order:
            model.table.results[i] = merge[2]
    _fill_first_pairs(model)
    model.symbols.match_user_defined()
    _finish(model, whole_words, None if model.ends_used else encode_each_token(model))


def merged_among(merges: bytes, ids: Collection[int]) -> set[int]:
    """Those of `ids` that a listed merge makes."""
    wanted: bytearray = bytearray(max(ids, default=0) + 1)
    for token in ids:
        wanted[token] = 1
    size: size_t = len(wanted)
    triples: U32s = cast(U32s, cast(Text, merges))
    found = set()
    i: size_t
    for i in range(len(merges) // 12):
        if triples[3 * i + 2] < size and wanted[triples[3 * i + 2]]:
            found.add(triples[3 * i + 2])
    return found


@cython.cfunc
def _finish(model: BpeModel, whole_words: bool, made_whole: bytearray | None) -> None:
    # Where merging reaches every token, looking a word up first can change nothing.
    model.whole_words = whole_words and made_whole != model.symbols.usable
    model.ends_used |= WHOLE_PIECE * model.whole_words
    if made_whole is not None:
        model.made_whole_storage = made_whole
        model.made_whole = made_whole
        model.looks_up_few = model.symbols.byte_level


@cython.cfunc
@cython.exceptval(check=False)
def _joins_text(model: BpeModel, merge: U32s) -> cython.bint:
    table: TokenTableRef = cython.address(model.tokens.table)
    skipped: size_t = len(model.symbols.prefix)
    left: size_t = token_size(table, merge[0])
    right: size_t = token_size(table, merge[1]) - skipped
    joined: Text = token_text(table, merge[2])
    return (
        not _stands_in(model, merge[0])
        and not _stands_in(model, merge[1])
        and token_size(table, merge[1]) > skipped
        and left + right == token_size(table, merge[2])
        and memcmp(joined, token_text(table, merge[0]), left) == 0
        and memcmp(joined + left, token_text(table, merge[1]) + skipped, right) == 0
    )


@cython.cfunc
@cython.exceptval(check=False)
def _stands_in(model: BpeModel, token: u32) -> cython.bint:
    """Whether the token may cover other text than its own: the unknown token, or `<0xHH>`."""
    text: Text = token_text(cython.address(model.tokens.table), token)
    return token == model.symbols.unknown_id or (
        model.symbols.byte_fallback and memcmp(text, b"<0x", 3) == 0
    )


def derive_merges(model: BpeModel, whole_words: bool) -> bytes:
    """Add the merges of a model in which any two symbols merge if they spell a token.

    A token can form only through the last merge of encoding it alone. So each is encoded with the
    merges of the shorter ones, and if two symbols are left, they are its one pair. Returns the
    uint32 (left, right, priority) of each id, with NO_TOKEN on the left where there is none.
    """
    table: TokenTableRef = cython.address(model.tokens.table)
    found: bytes = PyBytes_FromStringAndSize(cython.NULL, 12 * cast(size_t, table.count))
    merges: U32s = cast(U32s, cast(Text, found))
    if len(found) >= HUGE_PAGE:
        want_huge_pages(merges, len(found))
    first: size_t
    for first in range(3 * table.count):
        merges[first] = NO_TOKEN
    _rank(model, merges)
    open_pair_map(cython.address(model.table.priorities), table.count, model.symbols.missing)
    by_size: bytearray = order_by_size(model)
    order: U32s = cast(U32s, cast(U8s, by_size))
    count: size_t = len(by_size) // 4
    _fill_first_pairs(model)
    model.keeps_symbols = True
    model.joins_text = True
    made_whole: bytearray = bytearray(table.count)
    group: OwnTexts = OwnTexts()
    first = 0
    while first < count:
        last: size_t = first
        size: u32 = token_size(table, order[first])
        while last < min(count, first + 256) and token_size(table, order[last]) == size:
            last += 1
        _add_pairs(model, group, order + first, last - first, merges, made_whole)
        if size == 2 and (last == count or token_size(table, order[last]) > 2):
            _fill_first_pairs(model)
        first = last
    model.keeps_symbols = False
    model.symbols.match_user_defined()
    kinds = model.tokens.vocabulary.kinds
    is_plain = not model.ends_used and TokenKind.UNUSED not in kinds and model.symbols.whole is None
    _finish(model, whole_words, made_whole if is_plain else None)
    if TokenKind.UNUSED in kinds:
        model.parts = _words(2 * table.count)
        for first in range(table.count):
            model.parts[2 * first], model.parts[2 * first + 1] = (
                merges[3 * first],
                merges[3 * first + 1],
            )
    return found


@cython.cfunc
@cython.exceptval(-1, check=False)
def _add_pairs(
    model: BpeModel, group: OwnTexts, tokens: U32s, count: size_t, merges: U32s, made_whole: U8s
) -> cython.int:
    """Give a pair to each of the tokens, all of one size, that two symbols spell."""
    pairs: PairMapRef = cython.address(model.table.priorities)
    if not group.encode(model, tokens, count):
        raise DefinitionError("a token has a character that the vocabulary cannot spell")
    i: size_t
    for i in range(count):
        prefetch(bucket_of(pairs, hash_pair(pairs, group.ids(i)[0], group.ids(i)[1])))
        prefetch(merges + 3 * tokens[i])
    for i in range(count):
        pair: U32s = group.ids(i)
        made_whole[tokens[i]] = group.size(i) == 1 and pair[0] == tokens[i]
        if group.size(i) != 2 or _stays_apart(model, pair[0]) or _stays_apart(model, pair[1]):
            continue
        if model.symbols.falls_back_late or _joins_text(model, [pair[0], pair[1], tokens[i]]):
            merge: U32s = merges + 3 * tokens[i]
            merge[0], merge[1], made_whole[tokens[i]] = pair[0], pair[1], True
            put_pair(pairs, pair[0], pair[1], merge[2] << POSITION_BITS)
            if model.table.results and model.table.results[merge[2]] == TIED:
                put_pair(cython.address(model.table.ties), pair[0], pair[1], tokens[i])
    return 0


@cython.cfunc
@cython.exceptval(check=False)
def _stays_apart(model: BpeModel, symbol: u32) -> cython.bint:
    if symbol >= model.tokens.table.count:
        return symbol == model.symbols.missing
    return model.tokens.table.kinds[symbol] == USER_DEFINED


@cython.cfunc
@cython.exceptval(-1, check=False)
def _rank(model: BpeModel, merges: U32s) -> cython.int:
    """Give each id its priority. Equal scores share one, so that position decides between them."""
    table: TokenTableRef = cython.address(model.tokens.table)
    i: u32
    if not table.scores:
        for i in range(table.count):
            merges[3 * i + 2] = i
        return 0
    room: bytearray = bytearray(16 * table.count)
    order: U64s = cast(U64s, cast(U8s, room))
    for i in range(table.count):
        score: cython.float = table.scores[i]
        # By bit pattern, as SentencePiece does it: +0.0 beats -0.0.
        bits: u32 = load32(cython.address(score))
        order[i] = cast(u64, bits if bits >> 31 else ~bits << 1 >> 1) << 32 | i
    _sort_by_high_half(order, order + table.count, table.count)
    model.table.results = _words(table.count)
    priority: u32 = 0
    tied: size_t = 0
    for i in range(table.count):
        if i and order[i] >> 32 == order[i - 1] >> 32:
            model.table.results[priority] = TIED
            tied += 2
        else:
            priority = i
            model.table.results[i] = cast(u32, order[i])
        merges[3 * cast(u32, order[i]) + 2] = priority
    return open_pair_map(cython.address(model.table.ties), tied, model.symbols.missing)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _sort_by_high_half(items: U64s, spare: U64s, count: size_t) -> cython.void:
    """A stable radix sort. After an even number of passes the items are back in `items`."""
    places = cython.declare(u32[257])
    shift: size_t
    i: size_t
    for shift in range(32, 64, 8):
        memset(places, 0, cython.sizeof(places))
        for i in range(count):
            places[(items[i] >> shift & 0xFF) + 1] += 1
        for i in range(256):
            places[i + 1] += places[i]
        for i in range(count):
            spare[places[items[i] >> shift & 0xFF]] = items[i]
            places[items[i] >> shift & 0xFF] += 1
        items, spare = spare, items


@cython.cfunc
@cython.exceptval(-1, check=False)
def _fill_first_pairs(model: BpeModel) -> cython.int:
    if not model.first_pairs:
        model.first_pairs = _words(0x10000)
    model.table.no_pair = hash_pair(
        cython.address(model.table.priorities), model.symbols.missing, model.symbols.missing
    )
    both: u32
    for both in range(0x10000):
        left: u32 = model.symbols.plain[both & 0xFF]
        right: u32 = model.symbols.plain[both >> 8]
        model.first_pairs[both] = find_pair(cython.address(model.table.priorities), left, right)
    return 0


@cython.cfunc
def _words(count: size_t) -> U32s:
    words: U32s = cast(U32s, malloc(4 * count + 4))
    if not words:
        raise MemoryError
    return words
