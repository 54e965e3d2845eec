"""Encodes a command's input, and names the file and the line in an error."""

from array import array
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from typing import Any

from tokenloom.batch import Batch, PackedTexts, usable_cores
from tokenloom.cli.output import Output, write
from tokenloom.cli.reading import Input, decode_utf8
from tokenloom.errors import LimitError, TextError
from tokenloom.kernels.texts.id_lines import find_lines
from tokenloom.kernels.texts.lines import count_newlines
from tokenloom.texts.ordered import in_order
from tokenloom.tokenizer import Tokenizer

# A block holds so much only for a long line's sake, and that is worth threads of its own.
_SHARED_BYTES = 1 << 20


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


def write_lines(
    tokenizer: Tokenizer,
    source: Input,
    spell: Callable[[Batch], Output],
    threads: int | None,
    **options: Any,
) -> None:
    """Encode each line without its LF or CRLF, and write what `spell` makes of a block's rows."""

    def run(block: bytes, first_line: int) -> Output:
        lines = PackedTexts(block, *find_lines(block))
        own_threads = threads if len(block) > _SHARED_BYTES else 1
        try:
            return spell(tokenizer.encode_batch(lines, threads=own_threads, **options))
        except (TextError, LimitError):
            decode_utf8(block, source.name, first_line)
            for line, (start, end) in enumerate(zip(*lines[1:], strict=True), first_line):
                encode_whole(tokenizer, block[start:end], f"{source.name}:{line}", **options)
            raise

    def tasks() -> Iterator[Callable[[], Output]]:
        line = 1
        for block in source.blocks():
            yield partial(run, block, line)
            line += count_newlines(block)

    # Reading ahead would hold back the answer to a line that has come through a pipe.
    workers = min(threads or usable_cores(), usable_cores()) if source.is_large else 1
    with closing(in_order(tasks(), workers)) as results:
        for result in results:
            write(result)
