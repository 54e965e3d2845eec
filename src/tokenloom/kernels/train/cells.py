"""Words as rows of symbols: the layout that merges and lattices work on.

A *letter* is a byte, a character or a token id, times four, plus CONTINUES and ENDS where the
model spells a letter differently inside a word or at its end.
"""

import cython
from cython import address, cast, size_t
from cython.cimports.libc.stdlib import free
from cython.cimports.tokenloom.kernels.base import Text, U32s, U64s, u32, u64
from cython.cimports.tokenloom.kernels.cpu import load32
from cython.cimports.tokenloom.kernels.train.cells import WEIGHT_SHIFT
from cython.cimports.tokenloom.kernels.train.common import zeroed
from cython.cimports.tokenloom.kernels.train.words import (
    WordCounts,
    WordRef,
    first_word,
    step,
    word_text,
)
from cython.cimports.tokenloom.kernels.utf8 import char_size, continues, read_char

from tokenloom.errors import LimitError

CONTINUES, ENDS = 1, 2
# How many bytes make a letter.
CHARACTERS, BYTES, IDS = 0, 1, 4

# Words with a lower count than this share blocks with others of that count.
SHARED_COUNTS = cython.declare(u64, 256)


def count_letters(words: WordCounts, unit: u32, marks: u32) -> dict[int, int]:
    """How often each character or byte occurs, with those of CONTINUES and ENDS in `marks`."""
    counts: U64s = cast(U64s, zeroed(4 * 0x110000 if unit == CHARACTERS else 4 * 256, 8))
    found: list[int] = []
    try:
        word: WordRef = first_word(address(words.arena))
        while word:
            at: u32 = 0
            while at < word.size:
                letter: u32 = _read_letter(word, address(at), unit, marks)
                if not counts[letter] and word.count:
                    found.append(letter)
                counts[letter] += word.count
            word = step(address(words.arena), word)
        return {letter: counts[letter] for letter in found}
    finally:
        free(counts)


@cython.final
@cython.cclass
class Cells:
    """`symbol_of` gives letters their symbols, from 1. Words of count 0 come first.

    Words of equal count lie together, so one weight serves a whole block of cells.
    """

    def __init__(self, words: WordCounts, unit: u32, marks: u32, symbol_of: dict[int, int]) -> None:
        cursors = cython.declare(size_t[257])  # type: ignore[misc, valid-type]
        self.total = 0
        self.size = _plan(words, unit, cursors)
        if self.size >> 32:
            raise LimitError(
                "the distinct words of the corpus have more than four billion characters in all; "
                "train on a sample of it"
            )
        self.symbols = cast(U32s, zeroed(self.size, 4))
        self.weights = cast(U64s, zeroed(self.size >> WEIGHT_SHIFT, 8))
        beyond: u32 = max(symbol_of, default=0) + 1
        table: U32s = cast(U32s, zeroed(beyond, 4))
        try:
            for letter, symbol in symbol_of.items():
                table[cast(u32, letter)] = symbol
            _fill(self, words, unit, marks, table, beyond, cursors)
        finally:
            free(table)

    def __dealloc__(self) -> None:
        free(self.symbols)
        free(self.weights)


@cython.cfunc
def _plan(words: WordCounts, unit: u32, cursors: cython.p_size_t) -> size_t:
    """Set where the words of each count start, and return the number of cells."""
    group: size_t
    for group in range(SHARED_COUNTS + 1):
        cursors[group] = 0
    word: WordRef = first_word(address(words.arena))
    while word:
        size: size_t = _letter_count(word, unit) + 1
        cursors[min(word.count, SHARED_COUNTS)] += (
            size if word.count < SHARED_COUNTS else _whole_blocks(size)
        )
        word = step(address(words.arena), word)
    end: size_t = _whole_blocks(1)
    for group in range(SHARED_COUNTS + 1):
        cursors[group], end = end, end + _whole_blocks(cursors[group])
    return end


@cython.cfunc
@cython.exceptval(-1, check=False)
def _fill(
    cells: Cells,
    words: WordCounts,
    unit: u32,
    marks: u32,
    table: U32s,
    beyond: u32,
    cursors: cython.p_size_t,
) -> cython.int:
    word: WordRef = first_word(address(words.arena))
    while word:
        group: size_t = min(word.count, SHARED_COUNTS)
        end: size_t = cursors[group]
        at: u32 = 0
        while at < word.size:
            cells.symbols[end] = table[min(_read_letter(word, address(at), unit, marks), beyond)]
            cells.weights[end >> WEIGHT_SHIFT] = word.count
            end += 1
        cells.total += word.count * (end - cursors[group])
        cursors[group] = end + 1 if group < SHARED_COUNTS else _whole_blocks(end + 1)
        word = step(address(words.arena), word)
    return 0


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _read_letter(word: WordRef, at: U32s, unit: u32, marks: u32) -> u32:
    text: Text = word_text(word) + at[0]
    place: u32 = at[0] > 0
    at[0] += unit if unit else char_size(text[0])
    place |= 2 * (at[0] == word.size)
    code: u32 = text[0] if unit == 1 else load32(text) if unit else read_char(text)
    return code * 4 + (place & marks)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _letter_count(word: WordRef, unit: u32) -> size_t:
    if unit:
        return word.size // unit
    count: size_t = 0
    i: size_t
    for i in range(word.size):
        count += not continues(word_text(word)[i])
    return count


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _whole_blocks(size: size_t) -> size_t:
    return (size + (1 << WEIGHT_SHIFT) - 1) >> WEIGHT_SHIFT << WEIGHT_SHIFT
