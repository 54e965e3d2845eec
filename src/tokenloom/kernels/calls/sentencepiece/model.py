"""One text, or one row of ids, in each form that sentencepiece can return."""

from typing import Any

import cython
from cython import Py_ssize_t, address, cast, size_t, sizeof
from cython.cimports.tokenloom.kernels.base import (
    ALL_EDGES,
    NO_TOKEN,
    Span,
    Text,
    U8s,
    U32s,
    append,
    u32,
)
from cython.cimports.tokenloom.kernels.calls.sentencepiece.model import (
    ARRAY,
    MAPPING,
    PIECE_BYTES,
    PIECES,
    PROTO,
    AskRef,
    holds_pieces,
)
from cython.cimports.tokenloom.kernels.calls.sentencepiece.normalizer import (
    Normalized,
    Normalizer,
    as_text,
)
from cython.cimports.tokenloom.kernels.calls.sentencepiece.pieces import ids_of_pieces
from cython.cimports.tokenloom.kernels.calls.sentencepiece.protos import nbest_message, text_message
from cython.cimports.tokenloom.kernels.calls.sentencepiece.surfaces import (
    count_characters,
    lay_surfaces,
)
from cython.cimports.tokenloom.kernels.decoding.decoder import Decoder
from cython.cimports.tokenloom.kernels.encoding.encoder import NO_LIMIT
from cython.cimports.tokenloom.kernels.inputs.aligner import Aligned, Aligner, count_of, tokens_of
from cython.cimports.tokenloom.kernels.inputs.lists import ids_of, offsets_of, pieces_of
from cython.cimports.tokenloom.kernels.inputs.walker import (
    Token,
    keep_spelling,
    starts_known,
    unknown_size,
)
from cython.cimports.tokenloom.kernels.tokens import find_token, token_size, token_text

from tokenloom.errors import InvalidTokenError


@cython.cclass
class Loaded:
    """The base of `compat.sentencepiece.model.Model`."""

    def __init__(self, tokenizer: Any, is_unigram: bool) -> None:
        if self.encoder is not None:
            raise TypeError("a model is loaded once")
        self.names, self.is_unigram = tokenizer.engine.names, is_unigram
        self.table = address(self.names.tokens.table)
        roles = tokenizer.roles
        self.unknown, self.bos = roles["unk"], roles.get("bos", -1)
        self.eos, self.pad = roles.get("eos", -1), roles.get("pad", -1)
        self.encoder = tokenizer.engine.encoder(False)

    @cython.cfunc
    def encode(self, text: Any, ask: AskRef) -> Any:
        subclass: Any = self
        if ask.form >= PROTO:
            data: bytes = as_text(text).encode()
            tokens = subclass.draw(data, ask.amount, ask.best) if ask.samples else self.align(data)
            return self.located(tokens, data, ask)
        if not ask.samples:
            return self.best_row(text, self.encoder.to_list(text, False), ask)
        if ask.form >= PIECES:
            return self.path(subclass.draw(text, ask.amount, ask.best), ask)
        return self.arranged(subclass.draw_ids(text, ask.amount, ask.best), None, ask)

    @cython.cfunc
    def best_row(self, text: Any, ids: list, ask: AskRef) -> Any:  # type: ignore[type-arg]
        """The result for a text whose best encoding is `ids`."""
        return self.arranged(ids, self.pieces(text, ids, ask) if ask.form >= PIECES else None, ask)

    @cython.cfunc
    def nbest(self, text: Any, ask: AskRef) -> Any:
        subclass: Any = self
        if ask.form < PROTO and ask.best == 1:
            return [self.encode(text, ask)]
        if ask.form < PIECES:
            rows = subclass.sampler.nbest(text, ask.best, False)
            return [self.arranged(ids, None, ask) for ids in rows]
        if ask.form < PROTO:
            return [self.path(row, ask) for row, _ in subclass.sampler.nbest_paths(text, ask.best)]
        data: bytes = as_text(text).encode()
        if ask.best == 1:
            rows = [(self.align(data), 0.0)]
        else:
            rows = subclass.sampler.nbest_paths(data, ask.best)
        messages = [text_message(row, self.table, data, None, score) for row, score in rows]
        return self.parsed(nbest_message(messages), "NBestSentencePieceText", ask)

    @cython.cfunc
    def decode(self, row: Any, ask: AskRef) -> Any:
        """Ids or pieces. A piece that is not in the vocabulary stands for itself."""
        subclass: Any = self
        named: cython.bint = holds_pieces(row)
        if ask.form < PROTO:
            ids = ids_of_pieces(self.names, row, NO_TOKEN) if named else row
            if ids is not None:
                text: str = cast(Decoder, subclass.decoder, typecheck=True).decode(ids, True)
                return text if ask.form == PIECES else text.encode()
        tokens: Aligned = self.read_row(row)
        data: bytes = lay_surfaces(tokens, self.table, subclass.decoding)
        final: bytes = subclass.denormalize(data)
        if ask.form < PROTO:
            return final.decode() if ask.form == PIECES else final
        if ask.form != MAPPING:
            message = text_message(tokens, self.table, data, final, None)
            return self.parsed(message, "SentencePieceText", ask)
        mapping = self.located(tokens, data, ask)
        return {"text": final if ask.return_bytes > 0 else final.decode(), **mapping}

    @cython.cfunc
    def pieces(self, text: Any, ids: list, ask: AskRef) -> list:  # type: ignore[type-arg]
        """Those of a text's best encoding. An unknown token's is its normalized text."""
        pieces: list[Any] = ids.copy()
        has_unknown: cython.bint = False
        subclass: Any = self
        in_bytes: tuple[bytes, ...] = subclass.piece_bytes if ask.form == PIECE_BYTES else ()
        i: Py_ssize_t
        for i in range(len(ids)):
            token: u32 = ids[i]
            has_unknown |= token == self.unknown
            pieces[i] = in_bytes[token] if token < len(in_bytes) else self.names.name(token)
        if has_unknown and not self.read_unknowns(text, ids, pieces, ask):
            return pieces_of(self.align(text), self.names)
        return pieces

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def read_unknowns(self, text: Any, ids: list, pieces: list, ask: AskRef) -> cython.bint:  # type: ignore[type-arg]
        """Pieces spell the normalized text, and an unknown one ends at the next known character.

        False if the piece after it starts with no such character, and so may start sooner.
        """
        subclass: Any = self
        known: bytearray | None = subclass.known_characters
        if known is None:
            return False
        rules: Normalizer = subclass.rules
        normalized: Normalized = rules.run(text, False, ALL_EDGES)
        at: Text = normalized.out.text.data
        end: Text = at + normalized.out.text.size
        follows_unknown: cython.bint = False
        i: Py_ssize_t
        for i in range(len(ids)):
            token: u32 = ids[i]
            start: Text = at
            if token == self.unknown:
                at += unknown_size(cast(U8s, known), at, end - at)
                if not ask.emit_unk_piece or find_token(self.table, start, at - start) != NO_TOKEN:
                    pieces[i] = _cut(start, at - start, ask.form == PIECE_BYTES)
            elif follows_unknown and not starts_known(
                cast(U8s, known), token_text(self.table, token)
            ):
                return False
            else:
                at += min(token_size(self.table, token), cast(size_t, end - at))
            follows_unknown = token == self.unknown
        return True

    @cython.cfunc
    def align(self, text: Any) -> Aligned:
        subclass: Any = self
        aligner: Aligner = subclass.aligner
        tokens: Aligned = Aligned.__new__(Aligned)
        aligner.align(self.encoder, text, True, NO_LIMIT, False, tokens)
        return tokens

    @cython.cfunc
    def path(self, tokens: Aligned, ask: AskRef) -> Any:
        """The pieces of one of a sampler's paths."""
        ids = ids_of(tokens) if ask.emit_unk_piece else None
        return self.arranged(ids, pieces_of(tokens, self.names), ask)

    @cython.cfunc
    def arranged(self, ids: list | None, pieces: list | None, ask: AskRef) -> Any:  # type: ignore[type-arg]
        items: list[Any] = ids if pieces is None else pieces  # type: ignore[assignment]
        i: Py_ssize_t
        if ask.emit_unk_piece and pieces is not None:
            for i in range(min(len(ids), len(pieces))):  # type: ignore[arg-type]
                token: u32 = ids[i]  # type: ignore[index]
                if token == self.unknown and self.names.find(pieces[i]) is None:
                    pieces[i] = self.names.name(token)
        if ask.reverse:
            items.reverse()
        if ask.add_bos:
            items.insert(0, self.bos if pieces is None else self.names.name(self.bos))
        if ask.add_eos:
            items.append(self.eos if pieces is None else self.names.name(self.eos))
        if ask.form == ARRAY:
            subclass: Any = self
            return subclass.read_array(_packed(items))
        return _encoded(items) if ask.form == PIECE_BYTES else items

    @cython.cfunc
    def located(self, tokens: Aligned, text: bytes, ask: AskRef) -> Any:
        """The tokens' spans are bytes of `text`."""
        if ask.form != MAPPING:
            message = text_message(tokens, self.table, text, None, None)
            return self.parsed(message, "SentencePieceText", ask)
        pieces = pieces_of(tokens, self.names)
        if ask.return_bytes > 0:
            _encoded(pieces)
        elif not text.isascii():
            count_characters(tokens, text)
        offsets = offsets_of(tokens_of(tokens), count_of(tokens), False)
        return {"ids": ids_of(tokens), "pieces": pieces, "offsets": offsets}

    @cython.cfunc
    def parsed(self, message: bytes, name: str, ask: AskRef) -> Any:
        subclass: Any = self
        return getattr(subclass.protos, name).FromString(message) if ask.form == PROTO else message

    @cython.cfunc
    def read_row(self, row: Any) -> Aligned:
        tokens: Aligned = Aligned.__new__(Aligned)
        named: cython.bint = holds_pieces(row)
        for item in row.tolist() if hasattr(row, "tolist") else row:
            token: Token = Token(self.unknown, Span(0, 0), 0, 0, 0, 0, 0)
            found = self.names.find(item) if named else item
            if found is None and named:
                data: bytes = as_text(item).encode()
                token.spelling = keep_spelling(address(tokens.spellings), data, len(data))
                if not token.spelling:
                    raise MemoryError
            else:
                self.names.name_checked(found)
                token.id = found
                if token.id >= self.table.count:
                    raise InvalidTokenError(found)
            if not append(address(tokens.tokens), address(token), sizeof(Token)):
                raise MemoryError
        return tokens


@cython.cfunc
def _cut(text: Text, size: size_t, in_bytes: cython.bint) -> Any:
    if in_bytes:
        return cast(cython.p_char, text)[:size]
    return cast(cython.p_char, text)[:size].decode("utf-8", "replace")


@cython.cfunc
def _packed(ids: list) -> bytes:  # type: ignore[type-arg]
    room: bytearray = bytearray(4 * len(ids))
    i: Py_ssize_t
    for i in range(len(ids)):
        cast(U32s, cast(U8s, room))[i] = ids[i]
    return bytes(room)


@cython.cfunc
def _encoded(pieces: list) -> list:  # type: ignore[type-arg]
    i: Py_ssize_t
    for i in range(len(pieces)):
        if type(pieces[i]) is str:
            pieces[i] = cast(str, pieces[i]).encode()
    return pieces
