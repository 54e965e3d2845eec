"""Fills a BPE model's tables, from listed merges or from the tokens alone."""

import cython
from cython import cast, size_t
from cython.cimports.libc.stdlib import malloc, qsort
from cython.cimports.libc.string import memcmp, memset
from cython.cimports.tokenloom.kernels.base import (
    NO_TOKEN,
    Piece,
    Pieces,
    Text,
    U8s,
    U32s,
    U64s,
    u32,
    u64,
)
from cython.cimports.tokenloom.kernels.bpe import BpeModel
from cython.cimports.tokenloom.kernels.cpu import load32, prefetch
from cython.cimports.tokenloom.kernels.model import (
    ENDS_PIECE,
    STARTS_PIECE,
    WHOLE_PIECE,
    ModelRun,
    release_model_run,
)
from cython.cimports.tokenloom.kernels.pairs import (
    POSITION_BITS,
    TIED,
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
    model.whole_words = whole_words
    model.ends_used |= WHOLE_PIECE * whole_words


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
    found: bytearray = bytearray(int(NO_TOKEN).to_bytes(4, "little") * 3 * table.count)
    merges: U32s = cast(U32s, cast(U8s, found))
    _rank(model, merges)
    open_pair_map(cython.address(model.table.priorities), table.count, model.symbols.missing)
    by_size: bytearray = _order_by_size(model)
    order: U32s = cast(U32s, cast(U8s, by_size))
    count: size_t = len(by_size) // 4
    _fill_first_pairs(model)
    model.keeps_symbols = True
    model.joins_text = True
    unreachable: size_t = 0
    first: size_t = 0
    while first < count:
        last: size_t = first
        size: u32 = token_size(table, order[first])
        while last < min(count, first + 256) and token_size(table, order[last]) == size:
            last += 1
        unreachable += _derive_group(model, order + first, last - first, merges)
        if size == 2 and (last == count or token_size(table, order[last]) > 2):
            _fill_first_pairs(model)
        first = last
    model.keeps_symbols = False
    # Where merging reaches every token, looking a word up first can change nothing.
    model.whole_words = whole_words and bool(unreachable or model.ends_used)
    model.ends_used |= WHOLE_PIECE * model.whole_words
    if TokenKind.UNUSED in model.tokens.vocabulary.kinds:
        model.parts = _words(2 * table.count)
        for first in range(table.count):
            model.parts[2 * first], model.parts[2 * first + 1] = (
                merges[3 * first],
                merges[3 * first + 1],
            )
    return bytes(found)


@cython.cfunc
def _derive_group(model: BpeModel, group: U32s, count: size_t, merges: U32s) -> size_t:
    """Add the pairs of tokens of one size, and return how many no merge reaches."""
    table: TokenTableRef = cython.address(model.tokens.table)
    pieces = cython.declare(Piece[256])  # type: ignore[index]
    ends = cython.declare(u32[256])  # type: ignore[index]
    run = cython.declare(ModelRun)
    memset(cython.address(run), 0, cython.sizeof(ModelRun))
    i: size_t
    for i in range(count):
        _strip_affixes(model, group[i], pieces + i)
    unreachable: size_t = 0
    try:
        if model.encode_many(table.data, pieces, count, ends, cython.address(run)):
            raise MemoryError
        for i in range(count):
            start: u32 = ends[i - 1] if i else 0
            pair: U32s = cast(U32s, run.ids.data) + start
            if ends[i] - start != 2 or model.symbols.missing in (pair[0], pair[1]):
                unreachable += ends[i] - start != 1
                continue
            merge: U32s = merges + 3 * group[i]
            merge[0], merge[1] = pair[0], pair[1]
            put_pair(
                cython.address(model.table.priorities), pair[0], pair[1], merge[2] << POSITION_BITS
            )
            if model.table.results and model.table.results[merge[2]] == TIED:
                put_pair(cython.address(model.table.ties), pair[0], pair[1], group[i])
            model.joins_text &= model.symbols.falls_back_late or _joins_text(
                model, [pair[0], pair[1], group[i]]
            )
    finally:
        release_model_run(cython.address(run))
    return unreachable


@cython.cfunc
@cython.exceptval(check=False)
def _strip_affixes(model: BpeModel, token: u32, piece: Pieces) -> cython.void:
    data: Text = model.tokens.table.data
    piece[0] = Piece(
        model.tokens.table.starts[token], model.tokens.table.starts[token + 1], STARTS_PIECE
    )
    prefix: bytes = model.symbols.prefix
    suffix: bytes = model.symbols.suffix
    if 0 < len(suffix) < piece.end - piece.start and not memcmp(
        data + piece.end - len(suffix), cast(Text, suffix), len(suffix)
    ):
        piece.end -= len(suffix)
        piece.token |= ENDS_PIECE
    if 0 < len(prefix) < piece.end - piece.start and not memcmp(
        data + piece.start, cast(Text, prefix), len(prefix)
    ):
        piece.start += len(prefix)
        piece.token ^= STARTS_PIECE


@cython.cfunc
def _order_by_size(model: BpeModel) -> bytearray:
    """The ids that merging may make, shortest first."""
    table: TokenTableRef = cython.address(model.tokens.table)
    usable: Text = model.symbols.usable
    tally: bytearray = bytearray(4 * (table.longest + 2))
    places: U32s = cast(U32s, cast(U8s, tally))
    sizes: bytearray = bytearray(4 * table.count)
    size_of: U32s = cast(U32s, cast(U8s, sizes))
    token: u32
    for token in range(table.count):
        if usable[token] and table.kinds[token] != USER_DEFINED:
            size_of[token] = token_size(table, token)
        places[size_of[token] + 1] += size_of[token] != 0
    for token in range(table.longest + 1):
        places[token + 1] += places[token]
    order: bytearray = bytearray(4 * places[table.longest + 1])
    for token in range(table.count):
        if size_of[token]:
            cast(U32s, cast(U8s, order))[places[size_of[token]]] = token
            places[size_of[token]] += 1
    return order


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
    room: bytearray = bytearray(8 * table.count)
    order: U64s = cast(U64s, cast(U8s, room))
    for i in range(table.count):
        score: cython.float = table.scores[i]
        # By bit pattern, as SentencePiece does it: +0.0 beats -0.0.
        bits: u32 = load32(cython.address(score))
        order[i] = cast(u64, bits if bits >> 31 else ~bits << 1 >> 1) << 32 | i
    qsort(order, table.count, 8, _compare)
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
def _compare(left: cython.p_const_void, right: cython.p_const_void) -> cython.int:
    return (cast(U64s, left)[0] > cast(U64s, right)[0]) - (
        cast(U64s, left)[0] < cast(U64s, right)[0]
    )


@cython.cfunc
@cython.exceptval(-1, check=False)
def _fill_first_pairs(model: BpeModel) -> cython.int:
    if not model.first_pairs:
        model.first_pairs = _words(0x10000)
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
