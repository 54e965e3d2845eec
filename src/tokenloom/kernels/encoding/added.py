"""Finds added tokens in text: the leftmost, longest one, then its flags."""

from array import array
from collections.abc import Sequence

import cython
from cython import address, cast, size_t
from cython.cimports.libc.string import memset
from cython.cimports.tokenloom.kernels.base import (
    NO_MEMORY,
    NO_TOKEN,
    OK,
    TOO_LONG,
    BufferRef,
    Piece,
    Status,
    Text,
    U8s,
    append,
    u8,
    u32,
    u64,
)
from cython.cimports.tokenloom.kernels.charsets import CharSet
from cython.cimports.tokenloom.kernels.cpu import load64, lowest_bit
from cython.cimports.tokenloom.kernels.encoding.added import (
    BLOCK,
    MAX_PROBES,
    BlockFlags,
    Entries,
    Entry,
    Probe,
    Progress,
    ProgressRef,
)
from cython.cimports.tokenloom.kernels.trie import Trie, trie_longest
from cython.cimports.tokenloom.kernels.utf8 import char_size, continues, read_char

from tokenloom.definition import AddedToken


@cython.final
@cython.cclass
class AddedTokens:
    """A special token that is not in `specials` stays text, yet hides the tokens it overlaps."""

    def __init__(
        self, tokens: Sequence[AddedToken], specials: frozenset[int], spaces: CharSet, word: CharSet
    ) -> None:
        self.spaces, self.word = spaces, word
        contents = [token.content.encode() for token in tokens]
        self.trie = Trie([(content, index) for index, content in enumerate(contents)])
        entries = array("I")
        for token in tokens:
            found = NO_TOKEN if token.special and token.id not in specials else token.id
            entries.extend([found, token.lstrip, token.rstrip, token.single_word])
        self.entries = entries.tobytes()
        self.entry = cast(Entries, cast(Text, self.entries))
        for first, last, low, high in _probes(contents):
            self.probes[self.probe_count] = Probe(first, last - first, low, high - low)
            self.probe_count += 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def split(self, text: Text, size: size_t, pieces: BufferRef) -> Status:
        if size >> 32:
            return TOO_LONG
        flags = cython.declare(BlockFlags)
        progress = cython.declare(Progress)
        progress.emitted = progress.spaces_end = 0
        resume: size_t = 0
        block: size_t = 0
        index: u32 = 0
        i: size_t
        while block < size:
            memset(flags, 0, BLOCK)
            seen: u8 = 0
            for i in range(self.probe_count):
                seen |= _flag_candidates(text + block, self.probes[i], flags)
            candidates: u64 = _gather(flags) if seen else 0
            while candidates:
                start: size_t = block + lowest_bit(candidates)
                candidates &= candidates - 1
                if start < resume or start >= size:
                    continue
                length: size_t = trie_longest(
                    self.trie.nodes, self.trie.nodes, text + start, size - start, address(index)
                )
                resume = start + length
                if length and not self.accept(
                    text, size, start, resume, self.entry[index], address(progress), pieces
                ):
                    return NO_MEMORY
            block = max(block + BLOCK, resume)
        return OK if _add(pieces, progress.emitted, size, NO_TOKEN) else NO_MEMORY

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def accept(
        self,
        text: Text,
        size: size_t,
        start: size_t,
        end: size_t,
        entry: Entry,
        progress: ProgressRef,
        pieces: BufferRef,
    ) -> cython.bint:
        """Emit a match, unless its flags reject it. False if memory ran out."""
        if entry.token == NO_TOKEN:
            return True
        if entry.single_word and (
            (start and self.word.has(read_char(text + _previous(text, start))))
            or (end < size and self.word.has(read_char(text + end)))
        ):
            return True
        emitted: size_t = progress.emitted
        if entry.lstrip:
            start = max(start, emitted)
            while start > emitted and self.spaces.has(read_char(text + _previous(text, start))):
                start = _previous(text, start)
        if entry.rstrip:
            # The search resumes inside this whitespace, which must not be crossed again and again.
            end = max(end, progress.spaces_end)
            while end < size and self.spaces.has(read_char(text + end)):
                end += char_size(text[end])
            progress.spaces_end = end
        if start >= end:
            return True
        progress.emitted = end
        return _add(pieces, emitted, start, NO_TOKEN) and _add(pieces, start, end, entry.token)


def _probes(contents: list[bytes]) -> list[tuple[int, int, int, int]]:
    """The lowest and highest first and second byte of each group of tokens."""
    starts = {content[:2] for content in contents if content}
    firsts = sorted({start[0] for start in starts})
    groups = [firsts[i : i + 1] for i in range(MAX_PROBES - 1)] + [firsts[MAX_PROBES - 1 :]]
    probes = []
    for group in filter(None, groups):
        seconds = b"".join([start[1:] or b"\0\xff" for start in starts if start[0] in group])
        probes.append((min(group), max(group), min(seconds), max(seconds)))
    return probes


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _flag_candidates(text: Text, probe: Probe, flags: U8s) -> u8:
    """Written without branches, so that the compiler vectorises it."""
    seen: u8 = 0
    i: size_t
    for i in range(BLOCK):
        first: u8 = text[i] - probe.first
        second: u8 = text[i + 1] - probe.second
        hit: u8 = (first <= probe.first_span) & (second <= probe.second_span)
        flags[i] |= hit
        seen |= hit
    return seen


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _gather(flags: U8s) -> u64:
    """A bit for each flag: the product moves the low bits of eight bytes into the top one."""
    bits: u64 = 0
    i: size_t
    for i in range(BLOCK // 8):
        bits |= (load64(flags + 8 * i) * cast(u64, 0x0102040810204080) >> 56) << 8 * i
    return bits


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _previous(text: Text, at: size_t) -> size_t:
    at -= 1
    while continues(text[at]):
        at -= 1
    return at


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add(pieces: BufferRef, start: size_t, end: size_t, token: u32) -> cython.bint:
    piece = cython.declare(Piece)
    piece.start, piece.end, piece.token = start, end, token
    return start >= end or append(pieces, address(piece), cython.sizeof(Piece))
