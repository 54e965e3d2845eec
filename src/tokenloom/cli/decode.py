"""`tokenloom decode`."""

import io
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial

import msgspec

from tokenloom.cli import options
from tokenloom.cli.output import harmless_json, one_word, write
from tokenloom.cli.reading import decode_utf8, inputs
from tokenloom.errors import InvalidTokenError, TextError
from tokenloom.kernels.texts.id_lines import parse_id_lines
from tokenloom.tokenizer import Tokenizer


class _Record(msgspec.Struct):
    ids: list[int]


_read_record = msgspec.json.Decoder(_Record).decode


@options.text_command
@options.flag("--pieces", help="Read pieces in place of ids.")
@options.flag("--jsonl", help="Print a JSON object for each text.")
@options.flag("--skip-special-tokens", help="Leave out tokens such as BOS.")
@options.with_loading
def decode(
    loading: options.Loading,
    vocab: str,
    files: Sequence[str],
    text: str | None,
    pieces: bool,
    jsonl: bool,
    skip_special_tokens: bool,
) -> None:
    """Turn each line of ids into a line of text.

    Ids are separated by spaces or commas. A line may also be a JSON array, or an object with "ids".
    """
    sources = inputs(files, text)
    tokenizer = loading.load(vocab)
    read_line = _piece_reader(tokenizer) if pieces else _read_ids
    decode_row = partial(tokenizer.decode, skip_special_tokens=skip_special_tokens)
    for source in sources:
        line = 1
        for block in source.blocks():
            texts = None
            if not pieces and (rows := parse_id_lines(block)) is not None:
                with suppress(InvalidTokenError):
                    texts = tokenizer.decode_batch(rows, skip_special_tokens=skip_special_tokens)
            if texts is None:
                texts = _decode_each(block, source.name, line, read_line, decode_row)
            line += len(texts)
            if jsonl:
                records = ({"text": text} for text in texts)
                write(harmless_json(msgspec.json.Encoder().encode_lines(records)))
            else:
                write("\n".join(texts) + "\n")


def _decode_each(
    block: bytes,
    name: str,
    first_line: int,
    read_line: Callable[[str], list[int]],
    decode_row: Callable[[list[int]], str],
) -> list[str]:
    """The slow way, which reads every form of line and can say where a fault is."""
    texts: list[str] = []
    for line in io.StringIO(decode_utf8(block, name, first_line), newline=None):
        try:
            texts.append(decode_row(read_line(line)))
        except (ValueError, RecursionError) as error:
            raise TextError(f"{name}:{first_line + len(texts)}: {error}") from None
    return texts


def _read_ids(line: str) -> list[int]:
    # Files that were joined end to end have a byte order mark at each seam.
    line = line.removeprefix("\ufeff").lstrip()
    if line.startswith("{"):
        return _read_record(line).ids
    if not line.count("[") == line.count("]") <= 1:
        raise TextError("expected one list of ids a line, which opens and closes on that line")
    words = re.findall(r"[^\s,\[\]]+", line)
    for word in words:
        if not re.fullmatch("-?[0-9]{1,40}", word):
            raise TextError(f"{word[:40]!r} is not an id. To decode pieces, give --pieces.")
    return list(map(int, words))


def _piece_reader(tokenizer: Tokenizer) -> Callable[[str], list[int]]:
    """Reads what `encode --pieces` writes."""

    @cache
    def find(word: str) -> int:
        token_id = tokenizer.token_to_id(word)
        if token_id is None:
            piece = re.sub(r"<U\+([0-9A-F]{4})>", lambda match: chr(int(match[1], 16)), word)
            token_id = tokenizer.token_to_id(piece) if one_word(piece) == word else None
        if token_id is None:
            raise TextError(f"the piece {word[:40]!r} is not in the vocabulary")
        return token_id

    return lambda line: list(map(find, line.split()))
