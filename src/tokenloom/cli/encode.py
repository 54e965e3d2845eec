"""`tokenloom encode`."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import click

from tokenloom.batch import Batch
from tokenloom.cli import options
from tokenloom.cli.encoding import encode_lines, encode_whole
from tokenloom.cli.output import one_word, write_bytes, write_text
from tokenloom.cli.reading import inputs
from tokenloom.kernels.texts.id_lines import IdLines
from tokenloom.tokenizer import Tokenizer


@click.command(epilog=options.FILES_HELP)
@options.vocab
@options.files
@options.text
@options.flag("--pieces", help="Print pieces in place of ids.")
@options.flag("--jsonl", help="Print a JSON object for each text.")
@options.flag("--whole", help="Read each file as one text.")
@options.add_special_tokens
@options.parse_special_tokens
@options.threads
@options.with_loading
def encode(
    loading: options.Loading,
    vocab: str,
    files: Sequence[str],
    text: str | None,
    pieces: bool,
    jsonl: bool,
    whole: bool,
    **settings: Any,
) -> None:
    """Turn each line of text into a line of ids, separated by spaces.

    A line's LF or CRLF is not encoded. --text is one text, line breaks and all.
    """
    sources = inputs(files, text)
    tokenizer = loading.load(vocab)
    write = _piece_writer(tokenizer, jsonl) if pieces else _id_writer(jsonl)
    for source in sources:
        if whole or text is not None:
            write(encode_whole(tokenizer, source.view(), source.name, **settings))
        else:
            for batch in encode_lines(tokenizer, source, **settings):
                write(batch)


def _id_writer(jsonl: bool) -> Callable[[Batch], None]:
    marks = (b'{"ids":[', b",", b"]}\n") if jsonl else (b"", b" ", b"\n")
    lines = IdLines(*marks)
    return lambda batch: write_bytes(lines.format(*batch.buffers()))


def _piece_writer(tokenizer: Tokenizer, jsonl: bool) -> Callable[[Batch], None]:
    from msgspec import json

    piece = tokenizer.id_to_token
    spell = cache(piece if jsonl else lambda token_id: one_word(piece(token_id)))

    def write(batch: Batch) -> None:
        if jsonl:
            records = ({"ids": ids, "pieces": [*map(spell, ids)]} for ids in batch.tolist())
            write_text(json.Encoder().encode_lines(records).decode())
        else:
            ids, starts = batch.buffers()
            words = list(map(spell, ids))
            write_text("\n".join([" ".join(words[a:b]) for a, b in pairwise(starts)]) + "\n")

    return write
