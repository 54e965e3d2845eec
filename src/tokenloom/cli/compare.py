"""`tokenloom compare`."""

from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
from rich.bar import Bar
from rich.table import Table
from typer import Argument, Option

from tokenloom.cli import options
from tokenloom.cli.encoding import encode_whole
from tokenloom.cli.output import harmless, write_rich
from tokenloom.cli.reading import inputs
from tokenloom.tokenizer import Tokenizer

VARIADIC = ("--on",)


class Usage(NamedTuple):
    """What one vocabulary spends on one text."""

    vocab: str
    tokens: int
    unknown: int
    fallback: int


@options.with_loading
def compare(
    loading: options.Loading,
    vocabs: Annotated[list[str], Argument(metavar="VOCAB", help=options.VOCAB_HELP)],
    on: Annotated[
        list[Path] | None,
        Option(metavar="FILE...", help="The texts. With none, standard input is read."),
    ] = None,
    text: options.Text = None,
) -> None:
    """Compare how many tokens each vocabulary spends on each file.

    Each file is one text, with no template tokens added. A shorter bar is cheaper.
    """
    sources = inputs(on, text)
    tokenizers = list(zip(options.labels(vocabs), map(loading.load, vocabs), strict=True))
    for index, source in enumerate(sources):
        data = source.view()
        usages = [_measure(vocab, tokenizer, data, source.name) for vocab, tokenizer in tokenizers]
        title = f"{harmless(source.name)}: {len(data):,} bytes"
        write_rich("\n" * bool(index) + title, _table(usages, len(data)))


def _measure(vocab: str, tokenizer: Tokenizer, data: memoryview, name: str) -> Usage:
    ids = encode_whole(tokenizer, data, name, add_special_tokens=False).ids
    model = tokenizer.definition.model
    byte_pieces = map("<0x{:02X}>".format, range(256 * getattr(model, "byte_fallback", False)))
    is_fallback = np.zeros(tokenizer.vocab_size, bool)
    is_fallback[[i for i in map(tokenizer.token_to_id, byte_pieces) if i is not None]] = True
    unknown = np.count_nonzero(ids == model.unknown_id) if model.unknown_id is not None else 0
    return Usage(vocab, len(ids), int(unknown), int(np.count_nonzero(is_fallback[ids])))


def _table(usages: list[Usage], size: int) -> Table:
    table = Table(box=None, pad_edge=False, collapse_padding=True)
    table.add_column("vocabulary", overflow="fold")
    table.add_column("tokens", justify="right", no_wrap=True)
    table.add_column("", width=14, no_wrap=True)
    for heading in ("bytes/token", "unknown", "fallback"):
        table.add_column(heading, justify="right", no_wrap=True)
    most = max(usage.tokens for usage in usages)
    for vocab, tokens, unknown, fallback in usages:
        ratios = (
            [f"{size / tokens:.2f}", f"{unknown / tokens:.2%}", f"{fallback / tokens:.2%}"]
            if tokens
            else ["-"] * 3
        )
        table.add_row(vocab, f"{tokens:,}", Bar(most, 0, tokens, color="cyan"), *ratios)
    return table
