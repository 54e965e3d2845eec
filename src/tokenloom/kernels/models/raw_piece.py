"""One piece straight through a byte-level model, for bytes that need not be UTF-8."""

import cython
from cython import address, cast
from cython.cimports.tokenloom.kernels.base import MAX_UNCUT_BYTES, PADDING, Status, Text
from cython.cimports.tokenloom.kernels.encoding.encoder import raise_for
from cython.cimports.tokenloom.kernels.encoding.id_lists import list_of_ids
from cython.cimports.tokenloom.kernels.encoding.program import Program
from cython.cimports.tokenloom.kernels.encoding.workspace import Workspace

from tokenloom.errors import LimitError


def encode_piece(program: Program, piece: bytes) -> list[int]:
    if len(piece) > MAX_UNCUT_BYTES:
        raise LimitError(f"a piece has over {MAX_UNCUT_BYTES:,} bytes")
    if not piece:
        return []
    padded: bytes = piece + bytes(PADDING)
    work: Workspace = program.acquire()
    try:
        work.model.ids.size = 0
        status: Status = program.model.encode(
            cast(Text, padded), 0, len(piece), address(work.model)
        )
        if status:
            raise_for(status, work, cython.NULL, "")
        return list_of_ids(work.model.ids.data, work.model.ids.size // 4, 4)
    finally:
        program.release(work)
