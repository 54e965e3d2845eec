"""Encodes a command's input, and names the file and the line in an error."""

from array import array
from collections.abc import Iterator
from typing import Any

from tokenloom.batch import Batch, PackedTexts, usable_cores
from tokenloom.cli.reading import Input, decode_utf8
from tokenloom.errors import LimitError, TextError
from tokenloom.kernels.texts.id_lines import find_lines
from tokenloom.tokenizer import Tokenizer


def encode_whole(
    tokenizer: Tokenizer, data: bytes | memoryview, name: str, **options: Any
) -> Batch:
    """One row, for all of `data`."""
    whole = PackedTexts(data, array("q", [0]), array("q", [len(data)]))
    try:
        return tokenizer.encode_batch(whole, **options)
    except (TextError, LimitError) as error:
        decode_utf8(data, name)
        raise type(error)(f"{name}: {str(error).removeprefix('text 0: ')}") from None


def encode_lines(tokenizer: Tokenizer, source: Input, **options: Any) -> Iterator[Batch]:
    """A row for each line, without its LF or CRLF."""
    threads = min(options.get("threads") or usable_cores(), usable_cores())
    line = 1
    # Each thread needs enough of a block to be worth starting.
    for block in source.blocks(1 if threads == 1 else 4 * threads):
        starts, ends = find_lines(block)
        try:
            yield tokenizer.encode_batch(PackedTexts(block, starts, ends), **options)
        except (TextError, LimitError):
            decode_utf8(block, source.name, line)
            for number, (start, end) in enumerate(zip(starts, ends, strict=True), line):
                encode_whole(tokenizer, block[start:end], f"{source.name}:{number}", **options)
            raise
        line += len(starts)
