"""`tokenloom count`."""

from itertools import pairwise
from typing import Annotated

from typer import Option

from tokenloom.cli import options
from tokenloom.cli.encoding import encode_lines, encode_whole
from tokenloom.cli.output import write_text
from tokenloom.cli.reading import inputs


@options.with_loading
def count(
    loading: options.Loading,
    vocab: options.Vocab,
    files: options.Files = None,
    text: options.Text = None,
    lines: Annotated[bool, Option("--lines", help="Print a count for each line.")] = False,
    add_special_tokens: options.AddSpecialTokens = True,
    parse_special_tokens: options.ParseSpecialTokens = False,
    threads: options.Threads = None,
) -> None:
    """Count the tokens of each file, read as one text with its line breaks."""
    sources = inputs(files, text)
    tokenizer = loading.load(vocab)
    settings = {
        "add_special_tokens": add_special_tokens,
        "parse_special_tokens": parse_special_tokens,
        "threads": threads,
    }
    total = 0
    for source in sources:
        if lines:
            for batch in encode_lines(tokenizer, source, **settings):
                starts = batch.buffers()[1]
                write_text("".join([f"{end - start}\n" for start, end in pairwise(starts)]))
            continue
        tokens = len(encode_whole(tokenizer, source.view(), source.name, **settings).buffers()[0])
        write_text(f"{tokens}\t{source.name}\n" if len(sources) > 1 else f"{tokens}\n")
        total += tokens
    if len(sources) > 1 and not lines:
        write_text(f"{total}\ttotal\n")
