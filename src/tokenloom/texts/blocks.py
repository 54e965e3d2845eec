"""Whole lines of a corpus file, and the texts that they hold."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from struct import iter_unpack
from typing import Any, NamedTuple

from tokenloom import limits
from tokenloom.batch import PackedTexts
from tokenloom.errors import FormatError
from tokenloom.kernels.texts.lines import Lines, count_newlines

_NOT_JSON_LINES = "CSV and other JSON are not read: `jq -c '.[]'` turns an array into JSON Lines"
# By the kernel's Fault, from 1: what is wrong, and what to do if a file's first row has that fault.
_FAULTS = (
    ("broken JSON at byte {byte} of the line, which must hold one whole object", _NOT_JSON_LINES),
    ("the row is not a JSON object", _NOT_JSON_LINES),
    ("the row has no field {field!r}", "Name the one that holds the text with --field"),
    ("the field {field!r} is null", ""),
    ("the field {field!r} is not a string", ""),
    (f"the JSON is nested more than {limits.MAX_NESTING} deep", ""),
    ("the line is not UTF-8", "Save the text as UTF-8"),
)


class Layout(NamedTuple):
    """How a line becomes a text. CRLF ends a line as LF does, and a lone CR is text."""

    field: str | None = None
    """The string to take from each line's JSON object. With None, each line is a text."""
    keep_ends: bool = False
    """Plain lines keep their newline, and blank ones count."""


class BadRow(NamedTuple):
    file: str
    line: int
    """From 1."""
    reason: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.reason}"


OnBadRow = Callable[[BadRow], object]


@dataclass(frozen=True)
class Block:
    file: str
    layout: Layout
    lines: Any = field(repr=False)
    """A bytearray."""
    first_line: int
    """Counted from 1, at the place where reading began."""
    stored_size: int
    """How many bytes of the file, as it is stored, the block stands for."""
    damage: BadRow | None = None
    """Why nothing can be read after these lines."""
    lines_skipped: Callable[[], int] = int
    """Counts the lines before the place where reading began. Only a bad row needs that."""

    def texts(self, on_bad_row: OnBadRow | None = None) -> PackedTexts:
        """The texts, as valid UTF-8. A bad row raises, or is told to `on_bad_row` and left out."""
        name = self.layout.field
        key = None if name is None else name.encode(errors="surrogatepass")
        rows = Lines(self.lines, key, self.layout.keep_ends)
        for index, fault, offset in iter_unpack("3Q", rows.faults):
            reason, advice = _FAULTS[fault - 1]
            reason = reason.format(byte=offset + 1, field=name)
            self._report(BadRow(self.file, self.first_line + index, reason), on_bad_row, advice)
        if self.damage:
            self._report(self.damage, on_bad_row)
        bounds = memoryview(rows.bounds).cast("q")
        return PackedTexts(rows.data, bounds[:-1], bounds[1:])

    def each_row(self) -> Iterator["Block"]:
        for number, line in enumerate(self.lines.split(b"\n"), self.first_line):
            yield replace(self, lines=line + b"\n", first_line=number)

    def lines_read(self) -> int:
        """To this block's end. Reading that goes on from there leaves them out of its count."""
        return self.first_line - 1 + count_newlines(self.lines)

    def _report(self, row: BadRow, on_bad_row: OnBadRow | None, advice: str = "") -> None:
        row = row._replace(line=row.line + self.lines_skipped())
        if on_bad_row is None:
            raise FormatError(f"{row}. {advice}" if advice and row.line == 1 else str(row))
        on_bad_row(row)
