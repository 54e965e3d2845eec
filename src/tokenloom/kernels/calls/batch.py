"""The members of `Batch` that are so short that a Python frame would show in their time."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import cython
from cython import Py_ssize_t, cast
from cython.cimports.tokenloom.kernels.base import U8s, U64s

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# numpy's `frombuffer`, and its types by name, once an array is asked for.
_NUMPY = cython.declare(dict, {})


@cython.cclass
@cython.annotation_typing(False)
class RowViews:
    # `ids` is a buffer of ids of `width` bytes, all below `id_count`, and `starts` holds int64.
    # A docstring of this form is how `inspect` finds a compiled class's signature.
    "RowViews(ids, starts, width, id_count)\n--\n\n"  # fmt: skip

    _ids: Any = cython.declare(object, visibility="readonly")
    _starts = cython.declare(bytearray, visibility="readonly")
    _width = cython.declare(cython.int, visibility="readonly")
    _id_count = cython.declare(Py_ssize_t, visibility="readonly")
    id_array = cython.declare(object)
    start_array = cython.declare(object)

    def __init__(self, ids: Any, starts: bytearray, width: int, id_count: int) -> None:
        self._ids, self._starts, self._width, self._id_count = ids, starts, width, id_count

    @property
    def ids(self) -> NDArray[np.unsignedinteger[Any]]:
        """Every row's ids, in the narrowest unsigned type that holds the vocabulary."""
        return self.all_ids()

    @property
    def starts(self) -> NDArray[np.int64]:
        """Where each row starts in `ids`, and last where they end."""
        with cython.critical_section(self):
            if self.start_array is None:
                self.start_array = _view(self._starts, "i8")
            return self.start_array

    def __len__(self) -> int:
        return len(self._starts) // 8 - 1

    def __getitem__(self, row: Any) -> Any:
        if type(row) is int and 0 <= row < len(self):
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
        rows = slice(starts[i], starts[i + 1])
        return self.all_ids()[rows]

    @cython.cfunc
    @cython.annotation_typing(True)
    def all_ids(self) -> Any:
        with cython.critical_section(self):
            if self.id_array is None:
                self.id_array = _narrowest(self._ids, self._width, self._id_count)
            return self.id_array


@cython.cfunc
def _narrowest(buffer: Any, width: cython.int, id_count: Py_ssize_t) -> Any:
    ids = _view(buffer, "u2" if width == 2 else "u4")
    return ids.astype("u1") if id_count <= 256 else ids


@cython.cfunc
def _view(buffer: Any, kind: str) -> Any:
    if "view" not in _NUMPY:  # it is put in last, for the sake of other threads
        import numpy

        types = {name: numpy.dtype(name) for name in ("u2", "u4", "i8")}
        _NUMPY.update({**types, "view": numpy.frombuffer})
    return _NUMPY["view"](buffer, _NUMPY[kind])
