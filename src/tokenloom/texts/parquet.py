"""Reads one column of a Parquet file, as blocks of packed texts."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from tokenloom.batch import PackedTexts
from tokenloom.errors import FormatError
from tokenloom.texts.blocks import BadRow, Block, Layout, OnBadRow
from tokenloom.texts.files import BLOCK_BYTES

_MOST_ROWS = 4096
_TEXT_TYPES = ("string", "binary")


class ParquetBlock(Block):
    """Its `lines` are an Arrow array, and a row's number in the file stands for its line."""

    def texts(self, on_bad_row: OnBadRow | None = None) -> PackedTexts:
        rows = self.lines.cast(pa.large_binary())
        if rows.null_count or not _is_utf8(rows):
            rows = rows.filter([self._is_good(rows, i, on_bad_row) for i in range(len(rows))])
        _, offsets, data = rows.buffers()
        bounds = np.frombuffer(offsets, np.int64, len(rows) + 1, 8 * rows.offset)
        return PackedTexts(data or b"", bounds[:-1], bounds[1:])

    def each_row(self) -> Iterator[Block]:
        for i in range(len(self.lines)):
            yield replace(self, lines=self.lines[i : i + 1], first_line=self.first_line + i)

    def lines_read(self) -> int:
        return 0

    def _is_good(self, rows: Any, index: int, on_bad_row: OnBadRow | None) -> bool:
        if not rows[index].is_valid:
            reason = f"the field {self.layout.field!r} is null"
        elif not _is_utf8(rows[index : index + 1]):
            reason = "the row is not UTF-8"
        else:
            return True
        self._report(BadRow(self.file, self.first_line + index, reason), on_bad_row)
        return False


def read_parquet(
    stream: BinaryIO, name: str, layout: Layout, start: int, end: int
) -> Iterator[ParquetBlock]:
    """The row groups that fall to bytes `start` to `end`. Ranges that tile give each once."""
    file = ParquetFile(
        stream, buffer_size=BLOCK_BYTES, pre_buffer=False, page_checksum_verification=True
    )
    field = str(layout.field)
    _check_column(file.schema_arrow, name, field)
    offset, line = 0, 1
    for number in range(file.num_row_groups):
        group = file.metadata.row_group(number)
        size = sum(group.column(i).total_compressed_size for i in range(group.num_columns))
        if start <= offset < end and group.num_rows:
            step = min(group.num_rows * BLOCK_BYTES // (group.total_byte_size + 1) + 1, _MOST_ROWS)
            first = line
            for batch in file.iter_batches(step, [number], [field], use_threads=False):
                share = size * len(batch) // group.num_rows
                yield ParquetBlock(name, layout, batch.column(field), first, share)
                first += len(batch)
            if first != line + group.num_rows:
                raise FormatError(f"{name}:{first}: the row group is cut short or damaged")
        offset, line = offset + size, line + group.num_rows
    if offset > stream.seek(0, 2):
        raise FormatError(f"{name}: the row groups are larger than the file, so it is damaged")


def _check_column(schema: Any, name: str, field: str) -> None:
    if field not in schema.names:
        raise FormatError(
            f"{name} has no column {field!r}, only {', '.join(map(repr, schema.names))}"
        )
    kind = schema.field(field).type
    stored = kind.value_type if pa.types.is_dictionary(kind) else kind
    if str(stored).removeprefix("large_").removesuffix("_view") not in (*_TEXT_TYPES, "null"):
        raise FormatError(f"{name}: the column {field!r} holds {kind}, not strings")


def _is_utf8(rows: Any) -> bool:
    try:
        rows.cast(pa.large_string())
    except pa.ArrowInvalid:
        return False
    return True
