"""The table by which most new words skip the pipeline."""

from array import array

import cython
from cython import cast
from cython.cimports.tokenloom.kernels.base import Text, U16s
from cython.cimports.tokenloom.kernels.encoding.plain import ROW


@cython.final
@cython.cclass
class PlainChunks:
    """`moves[state][code]` follows an ASCII character. State 0 is dead, and 1 is the start."""

    def __init__(
        self, moves: list[list[int]], whole: list[bool], *, drops_space: bool, lowers: bool
    ) -> None:
        self.drops_space, self.lowers = drops_space, lowers
        if not 2 <= len(moves) <= ROW:
            raise ValueError("the table needs from 2 to 256 states")
        table = array("H")
        for state, row in enumerate(moves):
            if len(row) != 128 or not 0 <= min(row) <= max(row) < len(moves):
                raise ValueError("a row needs a state for each ASCII character")
            table.extend([ROW * state, whole[state], *[0] * 126, *[ROW * to for to in row[::-1]]])
        self.storage = table.tobytes()
        self.moves = cast(U16s, cast(Text, self.storage))
