"""`tokenloom compare`."""

from collections.abc import Sequence
from typing import NamedTuple

import click
from rich.bar import Bar
from rich.console import Console
from rich.table import Table

from tokenloom.cli import options
from tokenloom.cli.encoding import encode_whole
from tokenloom.cli.output import harmless, write
from tokenloom.cli.reading import inputs
from tokenloom.kernels.texts.cells import tally
from tokenloom.tokenizer import Tokenizer


class Usage(NamedTuple):
    """What one vocabulary spends on one text."""

    vocab: str
    tokens: int
    unknown: int
    fallback: int


class _ManyAfterOn(click.Command):
    """Reads `--on a b` as `--on a --on b`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        repeated: list[str] = []
        option = ""
        for argument in args:
            if argument.startswith("-") and argument != "-":
                option = argument.partition("=")[0]
            elif option == "--on" != repeated[-1]:
                repeated.append(option)
            repeated.append(argument)
        return super().parse_args(ctx, repeated)


@click.command(cls=_ManyAfterOn, epilog=options.FILES_HELP)
@click.argument("vocabs", nargs=-1, required=True, metavar="VOCAB...")
@click.option("--on", metavar="FILE...", multiple=True, help="The texts.")
@options.text
@options.with_loading
def compare(
    loading: options.Loading, vocabs: Sequence[str], on: Sequence[str], text: str | None
) -> None:
    """Compare how many tokens each vocabulary spends on each file.

    Each file is one text, with no template tokens added. A shorter bar is cheaper.
    """
    sources = inputs(on, text)
    tokenizers = loading.load_labelled(vocabs)
    console = Console(markup=False, emoji=False, highlight=False)
    for index, source in enumerate(sources):
        data = source.view()
        usages = [_measure(vocab, tokenizer, data, source.name) for vocab, tokenizer in tokenizers]
        with console.capture() as captured:
            console.print("\n" * bool(index) + f"{harmless(source.name)}: {len(data):,} bytes")
            console.print(_table(usages, len(data)))
        write(captured.get().encode())


def _measure(vocab: str, tokenizer: Tokenizer, data: memoryview, name: str) -> Usage:
    ids, _ = encode_whole(tokenizer, data, name, add_special_tokens=False).buffers()
    counts, model = tally(ids, tokenizer.vocab_size), tokenizer.definition.model
    byte_pieces = map("<0x{:02X}>".format, range(256 * getattr(model, "byte_fallback", False)))
    fallback = sum(counts[i] for i in map(tokenizer.token_to_id, byte_pieces) if i is not None)
    unknown = 0 if model.unknown_id is None else counts[model.unknown_id]
    return Usage(vocab, len(ids), unknown, fallback)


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
