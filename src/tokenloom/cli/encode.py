"""`tokenloom encode`."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from typing import Any

from tokenloom.batch import Batch
from tokenloom.cli import options
from tokenloom.cli.encoding import encode_whole, write_lines
from tokenloom.cli.output import one_word, write
from tokenloom.cli.reading import inputs
from tokenloom.kernels.texts.id_lines import IdLines
from tokenloom.tokenizer import Tokenizer


@options.text_command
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
    spell = _piece_speller(tokenizer, jsonl) if pieces else _id_speller(jsonl)
    for source in sources:
        if whole or text is not None:
            write(spell(encode_whole(tokenizer, source.view(), source.name, **settings)))
        else:
            write_lines(tokenizer, source, spell, **settings)


def _id_speller(jsonl: bool) -> Callable[[Batch], memoryview]:
    marks = (b'{"ids":[', b",", b"]}\n") if jsonl else (b"", b" ", b"\n")
    return lambda batch: IdLines(*marks).format(*batch.buffers())


def _piece_speller(tokenizer: Tokenizer, jsonl: bool) -> Callable[[Batch], str]:
    from msgspec import json

    piece = cache(tokenizer.id_to_token)
    word = cache(lambda token_id: one_word(piece(token_id)))

    def as_records(batch: Batch) -> str:
        records = ({"ids": ids, "pieces": list(map(piece, ids))} for ids in batch.tolist())
        return json.Encoder().encode_lines(records).decode()

    def as_words(batch: Batch) -> str:
        ids, starts = batch.buffers()
        words = list(map(word, ids))
        return "\n".join([" ".join(words[start:end]) for start, end in pairwise(starts)]) + "\n"

    return as_records if jsonl else as_words
