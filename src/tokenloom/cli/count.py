"""`tokenloom count`."""

from collections.abc import Sequence
from operator import sub
from typing import Any

from tokenloom.batch import Batch
from tokenloom.cli import options
from tokenloom.cli.encoding import encode_whole, write_lines
from tokenloom.cli.output import write
from tokenloom.cli.reading import inputs


@options.text_command
@options.flag("--lines", help="Print a count for each line, without its line end.")
@options.add_special_tokens
@options.parse_special_tokens
@options.threads
@options.with_loading
def count(
    loading: options.Loading,
    vocab: str,
    files: Sequence[str],
    text: str | None,
    lines: bool,
    **settings: Any,
) -> None:
    """Count the tokens of each file, read as one text with its line breaks."""
    sources = inputs(files, text)
    tokenizer = loading.load(vocab)
    total = 0
    for source in sources:
        if lines:
            write_lines(tokenizer, source, _counts, **settings)
            continue
        tokens = len(encode_whole(tokenizer, source.view(), source.name, **settings).buffers()[0])
        write(f"{tokens}\t{source.name}\n" if len(sources) > 1 else f"{tokens}\n")
        total += tokens
    if len(sources) > 1 and not lines:
        write(f"{total}\ttotal\n")


def _counts(batch: Batch) -> str:
    starts = batch.buffers()[1]
    return "%d\n" * len(batch) % tuple(map(sub, starts[1:], starts))
