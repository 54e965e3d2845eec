"""Reads a unit's input, and encodes it a block at a time on threads, in order."""

from array import array
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from tokenloom.batch import Batch, PackedTexts
from tokenloom.corpus.manifest import Options
from tokenloom.corpus.plan import Segment, is_whole
from tokenloom.errors import FormatError, LimitError, TextError
from tokenloom.texts import BadRow, Block, layout_of, read_range, read_stream
from tokenloom.texts.names import reading
from tokenloom.texts.ordered import in_order
from tokenloom.tokenizer import Tokenizer


class Encoded(NamedTuple):
    """What one block gave."""

    segment: Segment
    block: Block
    passed: int
    """How many documents come before the batch: those that an earlier run wrote."""
    batch: Batch
    bad_rows: list[BadRow]
    """Lines of text are counted from the segment's start."""


def encode_segments(
    tok: Tokenizer, options: Options, segments: list[Segment], written: int, threads: int
) -> Generator[Encoded, None, None]:
    """The first `written` documents are read, for their bad rows, but not encoded."""

    def tasks(written: int) -> Iterator[Callable[[], Encoded]]:
        for segment in segments:
            for block in _read(segment, options):
                passed = written and min(written, len(_texts(block, options)[0].starts))
                written -= passed
                yield partial(_encode, tok, options, segment, block, passed)

    return in_order(tasks(written), threads)


def _read(segment: Segment, options: Options) -> Iterator[Block]:
    file, start, end = segment
    layout = layout_of(file.name, options.field, keep_ends=options.whole_files)
    with reading(file.name):
        if end - start < file.size:
            yield from read_range(file.open, file.name, layout, start, end)
        else:
            with file.open() as stream:
                blocks = read_stream(stream, file.name, layout)
                yield from [_joined(blocks)] if is_whole(file.name, options) else blocks


def _joined(blocks: Iterator[Block]) -> Block:
    whole = next(blocks)
    for block in blocks:
        whole.lines.extend(block.lines)
        size = whole.stored_size + block.stored_size
        whole = replace(whole, stored_size=size, damage=block.damage)
    return whole


def _texts(block: Block, options: Options) -> tuple[PackedTexts, list[BadRow]]:
    bad_rows: list[BadRow] = []
    if not options.skip_bad_rows:
        texts = block.texts()
    elif block.damage:
        # Never skipped: nobody can say which rows a damaged archive has lost.
        raise FormatError(str(block.damage))
    else:
        # Counting the lines before each segment would read a large file many times over.
        texts = replace(block, lines_skipped=int).texts(bad_rows.append)
    if block.layout.keep_ends:
        # The file is one document, which one bad line spoils.
        ends = array("q", [] if bad_rows else [max(texts.ends[-1:], default=0)])
        return PackedTexts(texts.data, array("q", [0] * len(ends)), ends), bad_rows[:1]
    return texts, bad_rows


def _encode(
    tok: Tokenizer, options: Options, segment: Segment, block: Block, passed: int
) -> Encoded:
    (data, starts, ends), bad_rows = _texts(block, options)
    try:
        batch = tok.encode_batch(PackedTexts(data, starts[passed:], ends[passed:]), threads=1)
    except (TextError, LimitError) as error:
        raise _located(error, tok, block) from None
    return Encoded(segment, block, passed, batch, bad_rows)


def _located(error: Exception, tok: Tokenizer, block: Block) -> Exception:
    """The error of the first row that fails by itself, with its line."""
    for row in block.each_row():
        try:
            tok.encode_batch(row.texts(id), threads=1)
        except (TextError, LimitError) as own:
            line = row.first_line + row.lines_skipped()
            return type(own)(f"{row.file}:{line}: {str(own).removeprefix('text 0: ')}")
    return type(error)(f"{block.file}: {error}")
