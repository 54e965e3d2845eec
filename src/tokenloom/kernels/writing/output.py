"""The buffer that a file is written into."""

import cython
from cython import size_t
from cython.cimports.cpython.buffer import PyBuffer_FillInfo
from cython.cimports.libc.string import memcpy
from cython.cimports.tokenloom.kernels.base import Text, U8s, release, reserve
from cython.cimports.tokenloom.kernels.writing.output import keep, room

from tokenloom import limits
from tokenloom.errors import LimitError


@cython.final
@cython.cclass
class Output:
    """`finish` lends out the memory, so nothing may be added after it."""

    def __init__(self, likely_size: size_t) -> None:
        self.make_room(min(likely_size, limits.MAX_FILE_BYTES))

    def __dealloc__(self) -> None:
        release(cython.address(self.buffer))

    def __getbuffer__(self, view: cython.pointer[cython.Py_buffer], flags: cython.int) -> None:  # type: ignore[name-defined]
        PyBuffer_FillInfo(view, self, self.buffer.data, self.buffer.size, True, flags)

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def make_room(self, size: size_t) -> cython.int:
        _check_size(self.buffer.size)
        if not reserve(cython.address(self.buffer), size):
            raise MemoryError
        return 0

    def add(self, data: bytes) -> None:
        at: U8s = room(self, len(data))
        memcpy(at, cython.cast(Text, data), len(data))
        keep(self, at + len(data))

    def finish(self) -> memoryview:
        _check_size(self.buffer.size)
        return memoryview(self)  # type: ignore[arg-type]


def _check_size(size: int) -> None:
    """Refuse to write what could not be loaded."""
    if size > limits.MAX_FILE_BYTES:
        raise LimitError(f"the file would be larger than {limits.MAX_FILE_BYTES:,} bytes")
