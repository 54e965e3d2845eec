"""Writes rows of ids as text, with no Python object for each."""

import threading
from collections.abc import Callable

import cython
from cython import Py_ssize_t, address, cast
from cython.cimports.cpython.memoryview import PyMemoryView_GET_BUFFER
from cython.cimports.tokenloom.kernels.base import Buffer, BufferRef, Text, append, release
from cython.cimports.tokenloom.kernels.texts.numbers import Numbers, Starts, number_at, numbers_of


@cython.final
@cython.cclass
class Spellings:
    """The bytes for each number below `size`. `spell` is asked only for those that occur, once."""

    spell: object
    known: list  # type: ignore[type-arg]
    lock: object

    def __init__(self, spell: Callable[[int], bytes], size: int) -> None:
        self.spell, self.known, self.lock = spell, [None] * size, threading.Lock()

    def lines(self, numbers: memoryview, starts: memoryview, separator: bytes) -> bytes:
        """A line for each row, as in `Batch.buffers()`, with `separator` between its items."""
        given: Numbers = numbers_of(numbers, len(self.known))
        bounds: Starts = cast(Starts, PyMemoryView_GET_BUFFER(starts).buf)
        out: Buffer = Buffer(cython.NULL, 0, 0)
        row: Py_ssize_t
        at: Py_ssize_t
        try:
            with self.lock:
                for row in range(len(starts) - 1):
                    for at in range(bounds[row], bounds[row + 1]):
                        number: Py_ssize_t = number_at(given, at)
                        if self.known[number] is None:
                            self.known[number] = self.spell(number)  # type: ignore[operator]
                        if at > bounds[row]:
                            _add(address(out), separator)
                        _add(address(out), self.known[number])
                    _add(address(out), b"\n")
            return cast(cython.p_char, out.data)[: out.size] if out.size else b""
        finally:
            release(address(out))


@cython.cfunc
@cython.inline
@cython.exceptval(-1, check=False)
def _add(out: BufferRef, data: bytes) -> cython.int:
    if not append(out, cast(Text, data), len(data)):
        raise MemoryError
    return 0
