"""The methods of `SentencePieceProcessor` that look up ids and pieces: one, or a list."""

from typing import Any

import cython
from cython import address, cast, size_t
from cython.cimports.cpython.list import PyList_New
from cython.cimports.tokenloom.kernels.base import Buffer, U32s, release, u32
from cython.cimports.tokenloom.kernels.calls.sentencepiece.model import Loaded, is_sequence
from cython.cimports.tokenloom.kernels.calls.sentencepiece.normalizer import as_text
from cython.cimports.tokenloom.kernels.calls.sentencepiece.pieces import ids_of_pieces
from cython.cimports.tokenloom.kernels.cpu import prefetch
from cython.cimports.tokenloom.kernels.decoding.ids import clamped, read_ids
from cython.cimports.tokenloom.kernels.encoding.id_lists import Objects, items_of, keep
from cython.cimports.tokenloom.kernels.tokens import BYTE, CONTROL, UNKNOWN, UNUSED

from tokenloom.kernels.calls.sentencepiece.errors import IdError, StatusError

# What can be asked of an id, beside whether it is of some kind.
PIECE = cython.declare(cython.int, -1)
SCORE = cython.declare(cython.int, -2)


@cython.cclass
class Lookups:
    def GetPieceSize(self) -> int:
        """The number of ids, or 0 with no model."""
        model: Loaded = self.held()
        return 0 if model is None else model.table.count

    def __len__(self) -> int:
        return self.GetPieceSize()

    def PieceToId(self, piece: Any) -> Any:
        """The unknown id for a piece that is not in the vocabulary."""
        return _by_piece(self.model(), piece)

    def __getitem__(self, piece: Any) -> Any:
        return self.PieceToId(piece)

    def IdToPiece(self, id: Any) -> Any:
        """The piece of an id."""
        return _by_id(self.model(), id, PIECE)

    def GetScore(self, id: Any) -> Any:
        """The score of an id's piece."""
        return _by_id(self.model(), id, SCORE)

    def IsUnknown(self, id: Any) -> Any:
        """Whether the id stands for unknown text."""
        return _by_id(self.model(), id, UNKNOWN)

    def IsControl(self, id: Any) -> Any:
        """Whether the id is a control symbol, such as `<s>`."""
        return _by_id(self.model(), id, CONTROL)

    def IsUnused(self, id: Any) -> Any:
        """Whether the id is never produced."""
        return _by_id(self.model(), id, UNUSED)

    def IsByte(self, id: Any) -> Any:
        """Whether the id is one of byte fallback."""
        return _by_id(self.model(), id, BYTE)

    def unk_id(self) -> int:
        """The id for unknown text."""
        model: Loaded = self.held()
        return -1 if model is None else model.unknown

    def bos_id(self) -> int:
        """The id that opens a sentence, or -1."""
        model: Loaded = self.held()
        return -1 if model is None else model.bos

    def eos_id(self) -> int:
        """The id that ends a sentence, or -1."""
        model: Loaded = self.held()
        return -1 if model is None else model.eos

    def pad_id(self) -> int:
        """The id that pads, or -1."""
        model: Loaded = self.held()
        return -1 if model is None else model.pad

    @cython.cfunc
    def held(self) -> Loaded:
        with cython.critical_section(self):  # another thread may be loading
            model: Loaded = self._loaded
        return model

    @cython.cfunc
    def model(self) -> Loaded:
        model: Loaded = self.held()
        if model is None or model.encoder is None:
            raise StatusError("no model is loaded")
        return model


@cython.cfunc
def _by_piece(model: Loaded, pieces: Any) -> Any:
    if type(pieces) is not str and is_sequence(pieces):
        return ids_of_pieces(model.names, pieces, model.unknown)
    token = model.names.find(as_text(pieces))
    return model.unknown if token is None else token


@cython.cfunc
def _by_id(model: Loaded, ids: Any, question: cython.int) -> Any:
    if type(ids) is not int:
        ids = ids.tolist() if type(ids) is not list and hasattr(ids, "tolist") else ids
        if is_sequence(ids):
            if question == SCORE:
                return _scores(model, ids)
            return [_answer(model, token, question) for token in ids]
    return _answer(model, ids, question)


@cython.cfunc
def _scores(model: Loaded, ids: Any) -> list[float]:
    known: tuple[float, ...] = cast(object, model).scores
    room: Buffer = Buffer(cython.NULL, 0, 0)
    i: size_t
    try:
        given = read_ids(ids, len(known), address(room))
        tokens: U32s = cast(U32s, room.data)
        for i in range(room.size // 4):
            if tokens[i] == len(known):
                raise IdError(f"id {given[i]} is not in the vocabulary")
            prefetch(items_of(known) + tokens[i])
        scores: list[float] = PyList_New(room.size // 4)
        items: Objects = items_of(scores)
        for i in range(room.size // 4):
            items[i] = items_of(known)[tokens[i]]
            keep(items[i])
        return scores
    finally:
        release(address(room))


@cython.cfunc
def _answer(model: Loaded, given: Any, question: cython.int) -> Any:
    token: u32 = clamped(given, model.table.count)
    if token >= model.table.count:
        raise IdError(f"id {given} is not in the vocabulary")
    if question == PIECE:
        return model.names.name(token)
    if question == SCORE:
        return model.table.scores[token] if model.table.scores else 0.0
    return model.table.kinds[token] == question
