"""Finds Unigram's edges.

Walking the trie from one start after another would wait for each node and mispredict each walk's
end. So all the walks of a window advance together, a byte a round, without branches. A walk is
packed like an edge, with its node's base in place of the token.
"""

import cython
from cython import address, cast, size_t
from cython.cimports.libc.stdlib import calloc, free
from cython.cimports.libc.string import memcmp, memcpy, memset
from cython.cimports.tokenloom.kernels.base import (
    NO_TOKEN,
    BufferRef,
    Text,
    U32s,
    reserve,
    u8,
    u32,
)
from cython.cimports.tokenloom.kernels.charsets import CODE_POINTS
from cython.cimports.tokenloom.kernels.cpu import prefetch
from cython.cimports.tokenloom.kernels.models.lattice import (
    COPY,
    EDGES,
    STOP,
    UNSORTED,
    WINDOW,
    Edge,
    Edges,
    WindowEdges,
    WindowWords,
    edge_end,
    edge_start,
    edge_token,
    make_edge,
)
from cython.cimports.tokenloom.kernels.models.model import ModelRunRef
from cython.cimports.tokenloom.kernels.tokens import Tokens, token_size, token_text
from cython.cimports.tokenloom.kernels.trie import Trie, TrieNode, TrieNodeRef, trie_step
from cython.cimports.tokenloom.kernels.utf8 import char_size, continues, read_char, write_char

from tokenloom.errors import DefinitionError


@cython.final
@cython.cclass
class Lattice:
    def __init__(self, tokens: Tokens, wanted: bytes) -> None:
        self.trie = Trie.of_tokens(tokens, wanted)
        self.longest = tokens.table.longest
        self.unknown = tokens.table.count
        self.after_char = cast(U32s, calloc(CODE_POINTS, 4))
        if not self.after_char:
            raise MemoryError
        if b"\xff" in tokens.vocabulary.data:
            raise DefinitionError("a Unigram vocabulary's tokens must be UTF-8")
        mask: Text = wanted
        token: u32
        at: u32
        for token in range(tokens.table.count):
            text: Text = token_text(address(tokens.table), token)
            size: u32 = token_size(address(tokens.table), token)
            if mask[token] and size:
                if not _has_whole_ends(text, size):
                    raise DefinitionError(f"the Unigram token with id {token} is not UTF-8")
                node: TrieNodeRef = self.trie.nodes
                for at in range(char_size(text[0])):
                    node = trie_step(self.trie.nodes, node, text[at])
                self.after_char[read_char(text)] = node - self.trie.nodes - 1

    def __dealloc__(self) -> None:
        free(self.after_char)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def find_edges(self, text: Text, size: u32, run: ModelRunRef) -> cython.bint:
        starts = cython.declare(WindowWords)
        singles = cython.declare(WindowEdges)
        walks = cython.declare(WindowEdges)
        chars: size_t = 0
        i: size_t
        for i in range(size):
            starts[chars] = i
            chars += (not continues(text[i])) & (text[i] != STOP)

        nodes: TrieNodeRef = self.trie.nodes
        after_char: U32s = self.after_char
        unknown: u32 = self.unknown
        alive: size_t = 0
        for i in range(chars):
            start: u32 = starts[i]
            end: u32 = start + char_size(text[start])
            # A character that starts no token leads to slot 1, which is always free.
            node: TrieNode = nodes[after_char[_code_point(text + start, end - start)] + 1]
            singles[i] = make_edge(min(node.value, unknown), start, end)
            walks[alive] = make_edge(node.link >> 8, start, end)
            alive += node.link > 0xFF

        longer: BufferRef = address(run.scratch[UNSORTED])
        longer.size = 0
        while alive:
            if not reserve(longer, 8 * alive):
                return False
            alive = _advance(nodes, text, walks, alive, longer)
        return _sort(singles, chars, size, longer, address(run.scratch[EDGES]))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def find_window(self, text: Text, size: u32, run: ModelRunRef) -> u32:
        window: u32 = min(size, WINDOW)
        while window < size and continues(text[window]):
            window -= 1
        reach: u32 = min(size, window + self.longest)
        copy: BufferRef = address(run.scratch[COPY])
        copy.size = 0
        if not reserve(copy, reach):
            return 0
        memcpy(copy.data, text, reach)
        copy.data[reach] = STOP
        return window if self.find_edges(copy.data, window, run) else 0


@cython.cfunc
@cython.exceptval(check=False)
def _has_whole_ends(text: Text, size: u32) -> cython.bint:
    """The first character is well formed, and the last is complete."""
    last: u32 = size - 1
    while last and continues(text[last]):
        last -= 1
    if continues(text[0]) or last + char_size(text[last]) != size:
        return False
    spelled = cython.declare(u8[4])
    code: u32 = read_char(text)
    first_size: u32 = write_char(spelled, code)
    return code < CODE_POINTS and first_size <= size and memcmp(spelled, text, first_size) == 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _code_point(text: Text, size: u32) -> u32:
    """`read_char` without its branches."""
    lead: u32 = text[0] & (0xFF >> size)
    bits: u32 = lead << 18 | (text[1] & 0x3F) << 12 | (text[2] & 0x3F) << 6 | text[3] & 0x3F
    return bits >> (24 - 6 * size)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _advance(
    nodes: TrieNodeRef, text: Text, walks: Edges, count: size_t, found: BufferRef
) -> size_t:
    """Step each walk by one byte, and return how many go on."""
    out: Edges = cast(Edges, found.data + found.size)
    edges: size_t = 0
    alive: size_t = 0
    i: size_t
    for i in range(count):
        base: u32 = edge_token(walks[i])
        at: Text = text + edge_end(walks[i])
        node: TrieNode = nodes[base + at[0]]
        stepped: size_t = cast(u8, node.link) == at[0]
        prefetch(nodes + (node.link >> 8) + at[1])
        span: Edge = walks[i] - base + make_edge(0, 0, 1)
        out[edges] = span | node.value
        edges += stepped & (node.value != NO_TOKEN)
        walks[alive] = span | node.link >> 8
        alive += stepped & (node.link > 0xFF)
    found.size += 8 * edges
    return alive


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _sort(
    singles: Edges, chars: size_t, size: u32, longer: BufferRef, out: BufferRef
) -> cython.bint:
    """A stable counting sort by start, of each character's own edge and the longer ones."""
    out.size = 0
    if not reserve(out, 8 * chars + longer.size):
        return False
    out.size = 8 * chars + longer.size
    edges: Edges = cast(Edges, out.data)
    others: Edges = cast(Edges, longer.data)
    count: size_t = longer.size // 8
    places = cython.declare(WindowWords)
    memset(places, 0, 4 * size)
    i: size_t
    for i in range(count):
        places[edge_start(others[i])] += 1
    place: u32 = 0
    for i in range(chars):
        start: u32 = edge_start(singles[i])
        edges[place] = singles[i]
        here: u32 = places[start]
        places[start] = place + 1
        place += here + 1
    for i in range(count):
        edge: Edge = others[i]
        place = places[edge_start(edge)]
        places[edge_start(edge)] = place + 1
        edges[place] = edge
    return True
