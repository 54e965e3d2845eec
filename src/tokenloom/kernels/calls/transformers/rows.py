# cython: infer_types=True
"""Stand-ins for `tokenizers.Encoding`, behind the methods of a `BatchEncoding`.

Few callers ask where tokens came from, so that is found when the first one does.
"""

from operator import getitem
from typing import Any

import cython
from cython import Py_ssize_t, cast, size_t
from cython.cimports.tokenloom.kernels.base import Span, u32
from cython.cimports.tokenloom.kernels.calls.transformers.request import Request, width_of
from cython.cimports.tokenloom.kernels.calls.transformers.state import State
from cython.cimports.tokenloom.kernels.decoding.ids import clamped
from cython.cimports.tokenloom.kernels.encoding.encoder import NO_LIMIT
from cython.cimports.tokenloom.kernels.inputs.aligner import Aligner
from cython.cimports.tokenloom.kernels.inputs.columns import Column, encode_column, encode_words
from cython.cimports.tokenloom.kernels.inputs.layout import (
    TEMPLATE_TOKEN,
    Item,
    Layout,
    Plan,
    RowRef,
    Two,
    items_in,
    lay_out,
    row_at,
)
from cython.cimports.tokenloom.kernels.inputs.lists import pieces_among, word_ids_of
from cython.cimports.tokenloom.kernels.inputs.walker import NO_WORD, TokenRef, trimmed


@cython.cfunc
def rows_of(asked: Request, count: Py_ssize_t) -> Any:
    rows: Rows = Rows.__new__(Rows)
    rows.source, rows.count = asked, count
    return rows


@cython.cfunc
def lay_whole(asked: Request, with_offsets: cython.bint) -> Layout:
    state: State = asked.state
    plan: Plan = state.inputs.plan_for(asked.plan_options())
    aligner: Aligner = state.inputs.aligner if with_offsets else None
    needs_all: cython.bint = plan.from_end or plan.overflow or asked.pairs is not None
    limit: size_t = NO_LIMIT if needs_all or asked.strategy is None else plan.room + 1
    second = None if asked.pairs is None else _column(asked, aligner, asked.pairs, limit)
    return lay_out(plan, _column(asked, aligner, asked.texts, limit), second)


@cython.cfunc
def _column(asked: Request, aligner: Aligner | None, texts: list[Any], limit: size_t) -> Column:
    if asked.in_words:
        return encode_words(asked.state.encoder, aligner, texts)
    return encode_column(asked.state.encoder, aligner, texts, limit, False)


@cython.final
@cython.cclass
class Rows:
    source: Request
    count: Py_ssize_t
    found: list[Any]  # `Row`s or the real things, or None until one is read

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: Any) -> Any:
        with cython.critical_section(self):
            found: Any = self.found
        if found is None:
            found = self.find()
            with cython.critical_section(self):
                self.found = found
        return getitem(found, index)  # a kernel's own indexing is unchecked

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self.real(),)

    def real(self) -> list[Any]:
        """The `tokenizers.Encoding` of each row."""
        return _real(self.source)

    @cython.cfunc
    def find(self) -> list[Any]:
        asked: Request = self.source
        compiled: Any = asked.state
        if not compiled.lays_plainly(asked.pairs is not None, asked.overflow, asked.padding != 0):
            return _real(asked)
        layout: Layout = lay_whole(asked, True)
        width: size_t = width_of(asked, layout)
        reals: list[Any] = []
        return [_make_row(asked, layout, i, width, reals) for i in range(layout.count)]


@cython.cfunc
def _real(asked: Request) -> list[Any]:
    compiled: Any = asked.state
    found: list[Any] = compiled.encodings(*asked.for_backend())
    if asked.overflow:
        return [row for first in found for row in (first, *first.overflowing)]
    return found


@cython.cfunc
def _make_row(
    asked: Request, layout: Layout, index: size_t, width: size_t, reals: list[Any]
) -> Any:
    made: Row = Row.__new__(Row)
    made.asked, made.layout, made.index, made.reals = asked, layout, index, reals
    row: RowRef = row_at(layout, index)
    made.size, made.texts = max(width, row.size), 1 + (asked.pairs is not None)
    made.first = made.size - row.size if asked.shape.pads_left else 0
    at: size_t = made.first
    for i in range(layout.plan.item_count):
        item: Item = layout.plan.items[i]
        if item.text != TEMPLATE_TOKEN:
            made.starts[item.text], made.sizes[item.text] = at, row.sizes[item.text]
        at += 1 if item.text == TEMPLATE_TOKEN else row.sizes[item.text]
    return made


@cython.final
@cython.cclass
class Row:
    """What it lacks, and any question with an odd argument, goes to the real `Encoding`."""

    asked: Request
    layout: Layout
    reals: list[Any]  # shared by the rows, and empty until one is needed
    index: size_t
    size: size_t
    first: size_t  # the place after any padding on the left
    texts: size_t
    starts: Two  # where each text lies in the row
    sizes: Two

    def __getattr__(self, name: str) -> Any:
        return getattr(self.real(), name)

    @property
    def tokens(self) -> list[str]:
        names = self.asked.state.names
        pieces: list[Any] = [self.asked.pad_token] * self.size
        at: size_t = self.first
        for i in range(self.layout.plan.item_count):
            item: Item = self.layout.plan.items[i]
            if item.text == TEMPLATE_TOKEN:
                pieces[at], at = names.name(item.token), at + 1
                continue
            column: Column = self.layout.second if item.text else self.layout.first
            count: size_t = self.sizes[item.text]
            pieces[at : at + count] = pieces_among(column, self.of(item.text), count, names)
            at += count
        return pieces

    @property
    def word_ids(self) -> list[int | None]:
        words: list[Any] = [None] * self.size
        for text in range(self.texts):
            start, count = self.starts[text], self.sizes[text]
            words[start : start + count] = word_ids_of(self.of(text), count)
        return words

    @property
    def sequence_ids(self) -> list[int | None]:
        texts: list[Any] = [None] * self.size
        for text in range(self.texts):
            start, count = self.starts[text], self.sizes[text]
            texts[start : start + count] = [text] * count
        return texts

    def token_to_sequence(self, token: Any) -> Any:
        if not _is_below(token, self.size):
            return self.real().token_to_sequence(token)
        text: size_t = self.text_at(token)
        return text if text < self.texts else None

    def token_to_word(self, token: Any) -> Any:
        if not _is_below(token, self.size):
            return self.real().token_to_word(token)
        at: size_t = token
        text: size_t = self.text_at(at)
        return self.word(text, at - self.starts[text]) if text < self.texts else None

    def token_to_chars(self, token: Any) -> Any:
        if not _is_below(token, self.size):
            return self.real().token_to_chars(token)
        at: size_t = token
        text: size_t = self.text_at(at)
        if text == self.texts:
            return None
        span: Span = self.span(text, at - self.starts[text])
        return span.start, span.end

    def word_to_tokens(self, word: Any, text: Any) -> Any:
        if not _is_below(word, NO_WORD) or not _is_below(text, self.texts):
            return self.real().word_to_tokens(word, text)
        found: Span = self.find_word(text, word)
        start: size_t = self.starts[cast(size_t, text)]
        return (start + found.start, start + found.end) if found.end else None

    def word_to_chars(self, word: Any, text: Any) -> Any:
        if not _is_below(word, NO_WORD) or not _is_below(text, self.texts):
            return self.real().word_to_chars(word, text)
        found: Span = self.find_word(text, word)
        if not found.end:
            return None
        return self.span(text, found.start).start, self.span(text, found.end - 1).end

    def char_to_token(self, character: Any, text: Any) -> Any:
        if not _is_below(character, NO_WORD) or not _is_below(text, self.texts):
            return self.real().char_to_token(character, text)
        side: size_t = text
        found: size_t = self.find_character(side, character)
        return self.starts[side] + found if found < self.sizes[side] else None

    def char_to_word(self, character: Any, text: Any) -> Any:
        if not _is_below(character, NO_WORD) or not _is_below(text, self.texts):
            return self.real().char_to_word(character, text)
        side: size_t = text
        found: size_t = self.find_character(side, character)
        return self.word(side, found) if found < self.sizes[side] else None

    @cython.cfunc
    def real(self) -> Any:
        if not self.reals:
            self.reals[:] = _real(self.asked)
        return self.reals[self.index]

    @cython.cfunc
    @cython.exceptval(check=False)
    def of(self, text: size_t) -> TokenRef:
        return cast(TokenRef, items_in(self.layout, row_at(self.layout, self.index), text))

    @cython.cfunc
    @cython.exceptval(check=False)
    def text_at(self, at: size_t) -> size_t:
        """The text that a place of the row is from, or `texts` if it is from none."""
        text: size_t = 0
        while text < self.texts and at - self.starts[text] >= self.sizes[text]:
            text += 1
        return text

    @cython.cfunc
    def word(self, text: size_t, i: size_t) -> Any:
        return None if self.of(text)[i].word == NO_WORD else self.of(text)[i].word

    @cython.cfunc
    @cython.exceptval(check=False)
    def span(self, text: size_t, i: size_t) -> Span:
        return trimmed(self.of(text) + i, i == 0, self.layout.plan.keeps_prefix_space)

    @cython.cfunc
    @cython.exceptval(check=False)
    def find_word(self, text: size_t, word: u32) -> Span:
        """Its tokens in the text, which end at 0 if it has none."""
        tokens: TokenRef = self.of(text)
        start: u32 = 0
        while start < self.sizes[text] and tokens[start].word < word:
            start += 1
        end: u32 = start
        while end < self.sizes[text] and tokens[end].word == word:
            end += 1
        return Span(start, end if end > start else 0)

    @cython.cfunc
    @cython.exceptval(check=False)
    def find_character(self, text: size_t, character: u32) -> size_t:
        """The first of the text's tokens to hold it, or their number."""
        tokens: TokenRef = self.of(text)
        i: size_t
        for i in range(self.sizes[text]):
            if character < tokens[i].span.end:  # trimming never lengthens a span
                span: Span = self.span(text, i)
                if span.start <= character < span.end:
                    return i
        return self.sizes[text]


@cython.cfunc
def _is_below(value: Any, end: size_t) -> cython.bint:
    return type(value) is int and clamped(value, NO_WORD) < end
