"""`tokenloom count`."""

from collections.abc import Sequence
from operator import sub
from typing import Any

import click

from tokenloom.cli import options
from tokenloom.cli.encoding import encode_lines, encode_whole
from tokenloom.cli.output import write_text
from tokenloom.cli.reading import inputs


@click.command(epilog=options.FILES_HELP)
@options.vocab
@options.files
@options.text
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
            for batch in encode_lines(tokenizer, source, **settings):
                starts = batch.buffers()[1]
                write_text("%d\n" * len(batch) % tuple(map(sub, starts[1:], starts)))
            continue
        tokens = len(encode_whole(tokenizer, source.view(), source.name, **settings).buffers()[0])
        write_text(f"{tokens}\t{source.name}\n" if len(sources) > 1 else f"{tokens}\n")
        total += tokens
    if len(sources) > 1 and not lines:
        write_text(f"{total}\ttotal\n")
