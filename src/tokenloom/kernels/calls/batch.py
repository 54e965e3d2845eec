"""The members of `Batch` that are so short that a Python frame would show in their time."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import cython
from cython import Py_ssize_t, cast
from cython.cimports.tokenloom.kernels.base import U8s, U64s
from cython.cimports.tokenloom.kernels.encoding.rows import Ids, Rows

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# Once an array is asked for: numpy's `frombuffer`, and then its types by half their width.
_numpy = cython.declare(tuple, None)


@cython.cclass
@cython.annotation_typing(False)
class RowViews:
    # `ids` is a buffer of ids of `width` bytes, all below `id_count`, and `starts` holds int64.
    # A docstring of this form is how `inspect` finds a compiled class's signature.
    "RowViews(ids, starts, width, id_count)\n--\n\n"  # fmt: skip

    def __init__(self, ids: Any, starts: bytearray, width: int, id_count: int) -> None:
        self.hold(ids, starts, width, id_count)

    @cython.cfunc
    @cython.annotation_typing(True)
    @cython.exceptval(-1, check=False)
    def hold(
        self, ids: Any, starts: bytearray, width: cython.int, id_count: Py_ssize_t
    ) -> cython.int:
        self._ids, self._starts, self._width, self._id_count = ids, starts, width, id_count
        self.row_count = len(starts) // 8 - 1
        return 0

    @property
    def ids(self) -> NDArray[np.unsignedinteger[Any]]:
        """Every row's ids, in the narrowest unsigned type that holds the vocabulary."""
        return self.all_ids()

    @property
    def starts(self) -> NDArray[np.int64]:
        """Where each row starts in `ids`, and last where they end."""
        with cython.critical_section(self):
            if self.start_array is None:
                self.start_array = _view(self._starts, 8, 0, -1)
            return self.start_array

    def __len__(self) -> int:
        return self.row_count

    def __getitem__(self, row: Any) -> Any:
        if type(row) is int and 0 <= row < self.row_count:
            return self.row(row)
        chosen = range(len(self))[row]
        return [self.row(i) for i in chosen] if isinstance(chosen, range) else self.row(chosen)

    def __iter__(self) -> Iterator[NDArray[np.unsignedinteger[Any]]]:
        i = cython.declare(Py_ssize_t)
        for i in range(len(self)):
            yield self.row(i)

    @cython.cfunc
    @cython.annotation_typing(True)
    def row(self, i: Py_ssize_t) -> Any:
        if i >= len(self._starts) // 8 - 1:
            raise IndexError("the batch has no such row")
        starts: U64s = cast(U64s, cast(U8s, self._starts))
        # A view of the buffer is quicker than a view of all ids and a slice, but not than a slice.
        if self.id_array is None and self._id_count > 256 and not self.gave_a_row:
            self.gave_a_row = True
            return _view(self._ids, self._width, starts[i], starts[i + 1] - starts[i])
        return self.all_ids()[slice(starts[i], starts[i + 1])]

    @cython.cfunc
    @cython.annotation_typing(True)
    def all_ids(self) -> Any:
        with cython.critical_section(self):
            if self.id_array is None:
                self.id_array = _narrowest(_view(self._ids, self._width, 0, -1), self._id_count)
            return self.id_array


@cython.ccall
def batch_of(kind: type, rows: Rows, ids: Ids, id_count: Py_ssize_t) -> Any:
    batch: RowViews = kind.__new__(kind)  # type: ignore[call-overload]
    batch.hold(ids, rows.starts(), ids.width, id_count)
    return batch


@cython.cfunc
def _narrowest(ids: Any, id_count: Py_ssize_t) -> Any:
    return ids.astype("u1") if id_count <= 256 else ids


@cython.cfunc
def _view(buffer: Any, width: cython.int, first: Py_ssize_t, count: Py_ssize_t) -> Any:
    """A count of -1 means all. Items of 8 bytes are signed."""
    global _numpy
    if _numpy is None:
        import numpy

        found = (numpy.frombuffer, *map(numpy.dtype, ("u2", "u4", None, "i8")))
        with cython.critical_section(numpy):  # set once, as it is read without the lock
            if _numpy is None:
                _numpy = found
    if count < 0:
        return _numpy[0](buffer, _numpy[width // 2])
    return _numpy[0](buffer, _numpy[width // 2], count, first * width)
