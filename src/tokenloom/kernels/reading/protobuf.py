"""Protobuf's wire format, and a repeated message of a text, a float32 and a kind."""

import cython
from cython import cast, size_t
from cython.cimports.libc.string import memcpy
from cython.cimports.tokenloom.kernels.base import Text, u8, u64
from cython.cimports.tokenloom.kernels.reading.entries import Entries
from cython.cimports.tokenloom.kernels.tokens import BYTE, NORMAL

from tokenloom import limits
from tokenloom.definition import Vocabulary
from tokenloom.kernels.reading.entries import EntryError

# A trainer's settings list each of its input files and symbols.
_MOST_FIELDS = cython.declare(cython.Py_ssize_t, limits.MAX_IDS)


@cython.final
@cython.cclass
class _Message:
    """A cursor over fields. `value` is a number, or the size of the bytes at `payload`."""

    at: Text
    end: Text
    number: u64
    wire_type: u64
    value: u64
    payload: Text

    @cython.cfunc
    @cython.inline
    @cython.exceptval(-1, check=False)
    def varint(self) -> cython.int:
        self.value = 0
        shift: size_t = 0
        while self.at < self.end and shift < 64:
            byte: u8 = self.at[0]
            self.at += 1
            self.value |= cast(u64, byte & 0x7F) << shift
            if byte < 0x80:
                return 0
            shift += 7
        raise EntryError(0, "a number is cut short: the file is truncated or damaged")

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def advance(self) -> cython.int:
        """Read the next field. 0 at the end."""
        if self.at == self.end:
            return 0
        self.varint()
        self.number, self.wire_type = self.value >> 3, self.value & 7
        if self.wire_type == 0 or self.wire_type == 2:
            self.varint()
        elif self.wire_type == 1 or self.wire_type == 5:
            self.value = 8 if self.wire_type == 1 else 4
        else:
            raise EntryError(0, "a field has no valid type: the file is damaged")
        if self.wire_type:
            if self.value > cast(u64, self.end - self.at):
                raise EntryError(0, "a field is cut short: the file is truncated or damaged")
            self.payload = self.at
            self.at += self.value
        return 1


@cython.cfunc
def _open(data: bytes) -> _Message:
    message: _Message = _Message()
    message.at = data
    message.end = message.at + len(data)
    return message


def read_fields(data: bytes, skipped: u64 = 0) -> list[tuple[int, int | bytes]]:
    """The number and value of each field but those numbered `skipped`."""
    message: _Message = _open(data)
    fields = []
    while message.advance():
        if message.number != skipped:
            value = message.payload[: message.value] if message.wire_type else message.value
            fields.append((message.number, value))
            if len(fields) > _MOST_FIELDS:
                raise EntryError(0, f"over {_MOST_FIELDS:,} settings cannot be right")
    return fields


def read_pieces(data: bytes, number: u64) -> Vocabulary:
    """The messages in field `number`, whose fields 1 to 3 are text, score and kind."""
    model: _Message = _open(data)
    piece: _Message = _Message()
    entries: Entries = Entries(len(data))
    kinds: bytearray = bytearray()
    scores: bytearray = bytearray()
    while model.advance():
        if model.number != number or model.wire_type != 2:
            continue
        piece.at, piece.end = model.payload, model.payload + model.value
        size: size_t = 0
        score: cython.float = 0
        kind: u8 = NORMAL
        while piece.advance():
            if piece.number == 1 and piece.wire_type == 2:
                size = piece.value
                memcpy(entries.tail(), piece.payload, size)
            elif piece.number == 2 and piece.wire_type == 5:
                memcpy(cython.address(score), piece.payload, 4)
            elif piece.number == 3 and piece.wire_type == 0 and NORMAL <= piece.value <= BYTE:
                kind = piece.value
        if not size or score - score != 0:
            raise EntryError(
                entries.count, f"piece {entries.count} is empty or has no finite score"
            )
        if len(scores) == 8 * entries.count:
            scores.extend(bytes(len(scores) + 4096))
        cast(cython.p_double, cast(Text, scores))[entries.count] = score
        kinds.append(kind)
        entries.add(entries.count, size, entries.count)
    return entries.vocabulary(bytes(kinds), bytes(scores[: 8 * entries.count]))
