"""The `BatchEncoding` that a call returns."""

from collections.abc import Iterator, Sequence
from typing import Any

from transformers import BatchEncoding

from tokenloom.compat.transformers.compiled import Compiled

_new = object.__new__


class Encodings(Sequence[Any]):
    """The `tokenizers.Encoding` of each row. Few callers read them, so they are made on first use.

    `call` is the arguments of `Compiled.encodings`.
    """

    __slots__ = ("_call", "_compiled", "_count", "_found")

    def __init__(self, compiled: Compiled, call: tuple[Any, ...], count: int) -> None:
        self._compiled, self._call, self._count = compiled, call, count
        self._found: list[Any] | None = None

    def _list(self) -> list[Any]:
        if self._found is None:
            found = self._compiled.encodings(*self._call)
            if len(found) < self._count:
                found = [row for first in found for row in (first, *first.overflowing)]
            self._found = found
        return self._found

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        return (self._found or self._list())[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._list())

    def __add__(self, other: Any) -> Any:
        return self._list() + other

    def __radd__(self, other: Any) -> Any:
        return other + self._list()

    def __eq__(self, other: object) -> bool:
        return self._list() == other

    def __repr__(self) -> str:
        return repr(self._list())

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self._list(),)


def batch_encoding(data: dict[str, Any], encodings: Encodings, sequences: int) -> Any:
    # The constructor, which copies `data` key by key, takes longer than encoding a sentence.
    result: Any = _new(BatchEncoding)
    result.__dict__ = {"data": data, "_encodings": encodings, "_n_sequences": sequences}
    return result


def as_tensors(arrays: dict[str, Any], kind: Any) -> dict[str, Any]:
    """Numpy arrays as `return_tensors` asks, which is "np" or "pt"."""
    if kind == "np":
        return arrays
    import torch

    return {name: torch.from_numpy(array) for name, array in arrays.items()}
