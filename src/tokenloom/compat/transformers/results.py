"""The `BatchEncoding` that a call returns."""

from collections.abc import Iterator, Sequence
from typing import Any

from transformers import BatchEncoding

from tokenloom.compat.transformers.compiled import Compiled

__all__ = ["BatchEncoding", "Encodings"]


class Encodings(Sequence[Any]):
    """The `tokenizers.Encoding` of each row. Few callers read them, so they are made on first use.

    `kernels.calls.transformers.batch_encoding` fills the slots.
    """

    __slots__ = ("_call", "_columns", "_compiled", "_count", "_found", "_width")

    _compiled: Compiled
    _call: tuple[Any, ...]
    """The arguments of `Compiled.encodings`."""
    _count: int
    _width: int
    """That of padded rows, or else 0."""
    _found: list[Any] | None
    _columns: dict[tuple[str, int], list[Any]] | None

    def word_ids(self, batch_index: int = 0) -> list[int | None]:
        """The index of each token's word, or None for a token that is from no text."""
        return self._column("word_ids", batch_index) or self[batch_index].word_ids

    def tokens(self, batch_index: int = 0) -> list[str]:
        """The tokens of a row."""
        return self._column("pieces", batch_index) or self[batch_index].tokens

    def _column(self, field: str, row: int) -> list[Any]:
        """A field of `analyze`, or nothing if that must come from the backend."""
        if self._found or type(row) is not int or self._count != len(self._call[0]):
            return []
        if self._columns is None:
            self._columns = {}
        if (field, row) not in self._columns:
            self._columns[field, row] = self._analyze(field, row)
        return self._columns[field, row].copy()

    def _analyze(self, field: str, row: int) -> list[Any]:
        inputs, with_template, cutting, padding, _ = self._call
        text, pair = inputs[row] if type(inputs[row]) is tuple else (inputs[row], None)
        found = self._compiled.tokenizer.analyze(
            text, pair, add_special_tokens=with_template, parse_special_tokens=True
        )
        items: list[Any] = getattr(found, field)
        if cutting and (over := len(items) - cutting["max_length"]) > 0:
            if pair is not None or cutting["direction"] != "right":
                return []
            end = len(items) - len(self._compiled.closing) * with_template
            del items[end - over : end]
        if (missing := self._width - len(items)) <= 0:
            return items
        filling = [padding["pad_token"] if field == "pieces" else None] * missing
        return items + filling if padding["direction"] == "right" else filling + items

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
