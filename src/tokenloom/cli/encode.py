"""`tokenloom encode`."""

from collections.abc import Callable
from functools import cache
from typing import Annotated

from typer import Option

from tokenloom.batch import Batch
from tokenloom.cli import options
from tokenloom.cli.encoding import encode_lines, encode_whole
from tokenloom.cli.output import one_word, write_bytes, write_text
from tokenloom.cli.reading import inputs
from tokenloom.kernels.texts.id_lines import IdLines
from tokenloom.tokenizer import Tokenizer


@options.with_loading
def encode(
    loading: options.Loading,
    vocab: options.Vocab,
    files: options.Files = None,
    text: options.Text = None,
    pieces: Annotated[bool, Option("--pieces", help="Print pieces in place of ids.")] = False,
    jsonl: Annotated[bool, Option("--jsonl", help="Print a JSON object for each text.")] = False,
    whole: Annotated[bool, Option("--whole", help="Read each file as one text.")] = False,
    add_special_tokens: options.AddSpecialTokens = True,
    parse_special_tokens: options.ParseSpecialTokens = False,
    threads: options.Threads = None,
) -> None:
    """Turn each line of text into a line of ids, separated by spaces.

    A line's LF or CRLF is not encoded. --text is one text, line breaks and all.
    """
    sources = inputs(files, text)
    tokenizer = loading.load(vocab)
    write = _piece_writer(tokenizer, jsonl) if pieces else _id_writer(jsonl)
    settings = {
        "add_special_tokens": add_special_tokens,
        "parse_special_tokens": parse_special_tokens,
        "threads": threads,
    }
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
    word = cache(lambda token_id: one_word(piece(token_id)))

    def line(ids: list[int]) -> str:
        if jsonl:
            return json.encode({"ids": ids, "pieces": list(map(piece, ids))}).decode() + "\n"
        return " ".join(map(word, ids)) + "\n"

    return lambda batch: write_text("".join(map(line, batch.tolist())))
