# cython: infer_types=True
"""What stands for a `tokenizers.Encoding` behind the methods of a `BatchEncoding`."""

from typing import Any

import cython
from cython import cast, size_t
from cython.cimports.tokenloom.kernels.base import Span, u32
from cython.cimports.tokenloom.kernels.calls.transformers.request import Request, width_of
from cython.cimports.tokenloom.kernels.decoding.ids import clamped
from cython.cimports.tokenloom.kernels.inputs.columns import Column
from cython.cimports.tokenloom.kernels.inputs.layout import (
    TEMPLATE_TOKEN,
    Item,
    Layout,
    RowRef,
    Two,
    items_in,
    row_at,
)
from cython.cimports.tokenloom.kernels.inputs.lists import pieces_among, word_ids_of
from cython.cimports.tokenloom.kernels.inputs.walker import NO_WORD, TokenRef, trimmed


@cython.cfunc
def stand_ins(asked: Request, layout: Layout) -> list:  # type: ignore[type-arg]
    width: size_t = width_of(asked, layout)
    reals: list[Any] = []
    return [_stand_in(asked, layout, i, width, reals) for i in range(layout.count)]


@cython.cfunc
def _stand_in(
    asked: Request, layout: Layout, index: size_t, width: size_t, reals: list[Any]
) -> Any:
    made: StandIn = StandIn.__new__(StandIn)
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
class StandIn:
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

    @property
    def sequence_ranges(self) -> list[tuple[int, int]]:
        return [(self.starts[i], self.starts[i] + self.sizes[i]) for i in range(self.texts)]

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
            self.reals[:] = self.asked.run_on_backend()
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
