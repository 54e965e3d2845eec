"""The `BatchEncoding` that a call returns."""

from typing import Any

import transformers

from tokenloom.kernels.calls.transformers.rows import Rows


class BatchEncoding(transformers.BatchEncoding):
    """Its methods ask stand-ins. The `tokenizers.Encoding`s are made only if a caller takes one."""

    _encodings: Any

    @property
    def encodings(self) -> Any:
        """The `tokenizers.Encoding` of each row."""
        if type(rows := self._encodings) is Rows:
            self._encodings = rows.real()
        return self._encodings

    def __getitem__(self, item: Any) -> Any:
        if isinstance(item, str):
            return self.data[item]
        return super().__getitem__(item) if self._encodings is None else self.encodings[item]

    def __reduce__(self) -> tuple[Any, ...]:
        return transformers.BatchEncoding, (), {"data": self.data, "encodings": self.encodings}
