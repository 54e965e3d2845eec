"""WordLevel: each word is one token."""

from collections.abc import Iterable

import cython
from cython import address, cast
from cython.cimports.tokenloom.kernels.base import (
    NO_MEMORY,
    NO_TOKEN,
    OK,
    UNSPELLABLE,
    Status,
    Text,
    U32s,
    u32,
)
from cython.cimports.tokenloom.kernels.models.model import Model, ModelRunRef
from cython.cimports.tokenloom.kernels.models.spelling import emit, emit_bytes, reserve_tokens
from cython.cimports.tokenloom.kernels.tokens import Tokens, find_token
from cython.cimports.tokenloom.kernels.utf8 import char_size, read_char

from tokenloom.definition import WordLevel
from tokenloom.errors import DefinitionError
from tokenloom.kernels.models.spelling import checked_unknown_id, fallback_ids, matchable


@cython.final
@cython.cclass
class WordLevelModel(Model):
    mask: bytes
    matches: Text  # a flag for each id
    unknown_id: u32
    word_start: u32  # a code point, or NO_TOKEN
    byte_fallback: cython.bint
    byte_ids: u32[256]

    def __init__(self, model: WordLevel, tokens: Tokens, hidden: Iterable[int]) -> None:
        super().__init__(tokens, hidden)
        if len(model.word_start) > 1:
            raise DefinitionError(f"word_start must be one character, not {model.word_start!r}")
        self.word_start = ord(model.word_start) if model.word_start else NO_TOKEN
        self.unknown_id = checked_unknown_id(tokens, model.unknown_id)
        self.byte_fallback = model.byte_fallback
        self.byte_ids = fallback_ids(tokens, model.byte_fallback)
        self.mask = matchable(self)
        self.matches = self.mask

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def encode(self, text: Text, start: u32, end: u32, run: ModelRunRef) -> Status:
        after_unknown: cython.bint = False
        while start < end:
            stop: u32 = end if self.word_start == NO_TOKEN else start + char_size(text[start])
            while stop < end and read_char(text + stop) != self.word_start:
                stop += char_size(text[stop])
            if not reserve_tokens(run, stop - start if self.byte_fallback else 1):
                return NO_MEMORY
            token: u32 = find_token(address(self.tokens.table), text + start, stop - start)
            if token != NO_TOKEN and self.matches[token]:
                emit(run, token, start, stop)
                after_unknown = False
            elif emit_bytes(run, self.byte_ids, text, start, stop, True):
                after_unknown = False
            elif self.unknown_id == NO_TOKEN:
                return UNSPELLABLE
            elif not after_unknown:
                emit(run, self.unknown_id, start, stop)
                after_unknown = True
            elif run.wants_spans:
                cast(U32s, run.spans.data + run.spans.size - 4)[0] = stop
            start = stop
        return OK
