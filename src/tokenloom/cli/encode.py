"""`tokenloom encode`."""

from collections.abc import Callable, Sequence
from typing import Any

from tokenloom.batch import Batch
from tokenloom.cli import options
from tokenloom.cli.encoding import encode_whole, write_lines
from tokenloom.cli.output import harmless_json, one_word, write
from tokenloom.cli.reading import inputs
from tokenloom.kernels.texts.id_lines import IdLines
from tokenloom.kernels.texts.spellings import Spellings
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


def _piece_speller(tokenizer: Tokenizer, jsonl: bool) -> Callable[[Batch], bytes]:
    piece, size = tokenizer.id_to_token, tokenizer.vocab_size
    if not jsonl:
        words = Spellings(lambda token_id: one_word(piece(token_id)).encode(), size)
        return lambda batch: words.lines(*batch.buffers(), b" ")
    from msgspec import json

    strings = Spellings(lambda token_id: harmless_json(json.encode(piece(token_id))), size)

    def as_records(batch: Batch) -> bytes:
        ids = bytes(IdLines(b"", b",", b"\n").format(*batch.buffers())).splitlines()
        rows = zip(ids, strings.lines(*batch.buffers(), b",").splitlines(), strict=True)
        return b"".join(map(b'{"ids":[%b],"pieces":[%b]}\n'.__mod__, rows))

    return as_records
