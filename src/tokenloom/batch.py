"""Many texts at once: what goes in, what comes out, and the threads between."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, overload

from tokenloom.errors import ArgumentError, ArgumentTypeError, MissingExtraError
from tokenloom.kernels.calls.batch import RowViews, batch_of
from tokenloom.kernels.encoding.encoder import Encoder
from tokenloom.kernels.encoding.rows import Ids, Rows, to_lists

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class PackedTexts(NamedTuple):
    """UTF-8 texts in one buffer: text i is `data[starts[i]:ends[i]]`. Offsets are int64."""

    data: Any
    starts: Any
    ends: Any


Texts = Iterable[str | bytes] | PackedTexts


class Batch(RowViews):
    """Rows of ids, end to end in one array. `batch[i]` is a view of row i."""

    __slots__ = ("__weakref__",)

    if TYPE_CHECKING:

        @overload  # type: ignore[no-overload-impl]
        def __getitem__(self, row: int) -> NDArray[np.unsignedinteger[Any]]: ...
        @overload
        def __getitem__(self, row: slice) -> list[NDArray[np.unsignedinteger[Any]]]: ...

    def buffers(self) -> tuple[memoryview, memoryview]:
        """The ids (uint16 or uint32) and the starts (int64), without importing numpy."""
        ids, starts = memoryview(self._ids), memoryview(self._starts)
        return ids.cast("H") if self._width == 2 else ids.cast("I"), starts.cast("q")

    def __repr__(self) -> str:
        return f"<Batch of {len(self):,} rows, {len(self.buffers()[0]):,} ids>"

    def __reduce__(self) -> tuple[type[Batch], tuple[bytearray, bytearray, int, int]]:
        return Batch, (bytearray(self._ids), self._starts, self._width, self._id_count)

    def tolist(self) -> list[list[int]]:
        """Each row as a list of ints."""
        return to_lists(memoryview(self._ids), memoryview(self._starts), self._width)

    def to_arrow(self) -> Any:
        """A `pyarrow.LargeListArray` over the same memory."""
        return _pyarrow().LargeListArray.from_arrays(self.starts, self.ids)


def encode_rows(
    encoder: Encoder,
    id_count: int,
    texts: Texts,
    with_template: bool,
    threads: int | None,
    limit: int | None = None,
) -> Batch:
    """With `limit`, each row has only its first ids, and costs only those."""
    if threads is not None:
        if not hasattr(threads, "__index__"):
            raise ArgumentTypeError(f"threads must be an integer, not {type(threads).__name__}")
        if threads < 1:
            raise ArgumentError(f"threads must be 1 or more, not {threads}")
    rows = Rows(encoder, with_template, limit, threads != 1)
    if type(texts) is list:
        rows.add_texts(texts)
    else:
        _add(rows, texts)
    useful = rows.useful_threads
    threads = 1 if useful == 1 else min(useful, threads or usable_cores())
    ids = rows.encode_all() if threads == 1 else _encode_on_threads(rows, threads)
    batch: Batch = batch_of(Batch, rows, ids, id_count)
    return batch


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _add(rows: Rows, texts: Texts) -> None:
    if isinstance(texts, PackedTexts):
        data, starts, ends = (
            memoryview(texts.data),
            memoryview(texts.starts),
            memoryview(texts.ends),
        )
        if (
            starts.shape != ends.shape
            or not {starts.format, ends.format} <= {"q", "l"}
            or starts.itemsize != 8
        ):
            raise ArgumentError("starts and ends must be int64 arrays of one length")
        if len(starts):
            rows.add_packed(*(_bytes_of(view) for view in (data, starts, ends)))
    elif type(texts).__module__.startswith("pyarrow"):
        for packed in _arrow_chunks(texts):
            _add(rows, packed)
    elif isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        raise ArgumentTypeError(f"expected an iterable of texts, not {type(texts).__name__}")
    else:
        rows.add_texts(texts)


def _bytes_of(view: memoryview) -> memoryview:
    return view.cast("B") if view.c_contiguous and view.nbytes else memoryview(view.tobytes())


def _arrow_chunks(array: Any) -> Iterator[PackedTexts]:
    import numpy as np

    pyarrow = _pyarrow()
    if not isinstance(array, pyarrow.Array | pyarrow.ChunkedArray):
        raise ArgumentTypeError(f"expected an Arrow array of strings, not {type(array).__name__}")
    if array.null_count:
        first = array.is_null().index(True)
        raise ArgumentTypeError(f"text {first}: a text must be str or bytes, not null")
    if pyarrow.types.is_dictionary(array.type):
        array = array.cast(array.type.value_type)
    if array.type in (pyarrow.string_view(), pyarrow.binary_view()):
        array = array.cast(pyarrow.large_binary())
    large = array.type in (pyarrow.large_string(), pyarrow.large_binary())
    if not large and array.type not in (pyarrow.string(), pyarrow.binary()):
        raise ArgumentTypeError(f"expected an Arrow array of strings, not of {array.type}")
    for chunk in filter(len, getattr(array, "chunks", [array])):
        _, offsets, data = chunk.buffers()
        bounds = np.frombuffer(
            offsets, np.int64 if large else np.int32, chunk.offset + len(chunk) + 1
        )
        bounds = bounds[chunk.offset :].astype(np.int64, copy=False)
        yield PackedTexts(data or b"", bounds[:-1], bounds[1:])


def _pyarrow() -> Any:
    try:
        import pyarrow
    except ImportError:
        raise MissingExtraError("Arrow arrays need pyarrow: pip install pyarrow") from None
    return pyarrow


def _encode_on_threads(rows: Rows, threads: int) -> Ids:
    """Threads take shares in order, and the caller's also moves finished ones to the output.

    There is no lock, as Ctrl-C can leave one held. Each `pop` and each assignment is atomic.
    """
    ids, waiting = rows.room(), list(enumerate(rows.shares(4 * threads)))[::-1]
    finished: dict[int, Ids] = {}
    spare: list[Ids] = []
    errors: dict[int, Exception] = {}
    moved = 0

    def encode_a_share() -> bool:
        try:
            number, share = waiting.pop()
        except IndexError:
            return False
        try:
            own = _take(spare, ids.width)
            rows.encode(share, own)
            finished[number] = own
        except Exception as error:
            errors[number] = error
        return not errors

    def help_out() -> None:
        while encode_a_share():
            # Many threads can outrun the one that moves, and would hold the output twice.
            while len(finished) > 4 * threads and moved in finished and waiting and not errors:
                time.sleep(0.0002)

    def move_finished() -> None:
        nonlocal moved
        while moved in finished:
            ids.drain(finished[moved])
            spare.append(finished.pop(moved))
            moved += 1

    count = min(threads, len(waiting)) - 1
    helpers = [threading.Thread(target=help_out, daemon=True) for _ in range(count)]
    try:
        for helper in helpers:
            helper.start()
        while encode_a_share():
            move_finished()
        for helper in helpers:
            helper.join()
    finally:
        waiting.clear()  # after Ctrl-C the other threads then stop by themselves
    if errors:
        raise errors[min(errors)]
    move_finished()
    ids.trim()
    return ids


def _take(spare: list[Ids], width: int) -> Ids:
    try:
        return spare.pop()
    except IndexError:
        return Ids(width)
