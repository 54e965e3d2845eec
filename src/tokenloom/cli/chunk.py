"""`tokenloom chunk`."""

import json
from collections.abc import Sequence
from typing import Any

import msgspec

from tokenloom.cli import options
from tokenloom.cli.output import harmless_json, write
from tokenloom.cli.reading import inputs

_LINE = b'{"file": %b, "text": %b, "start": %d, "end": %d, "token_count": %d}\n'
_CHUNKS_AT_ONCE = 64


@options.text_command
@options.number("--max-tokens", default=512, help="The most in a chunk. By default, 512.")
@options.number("--overlap", default=0, help="The most tokens that two neighbours share.")
@options.add_special_tokens
@options.with_loading
def chunk(
    loading: options.Loading, vocab: str, files: Sequence[str], text: str | None, **settings: Any
) -> None:
    """Cut each file into chunks that fit a budget of tokens, and print them as JSON Lines."""
    sources = inputs(files, text)
    tokenizer = loading.load(vocab)
    for source in sources:
        content = source.read_text()
        with options.named_as_options(f"{source.name}: ", "overlap"):
            chunks = tokenizer.chunk(content, **settings)
        # msgspec is the faster, but refuses the surrogates of a file name that is not UTF-8.
        name = json.dumps(source.name, ensure_ascii=False).encode(errors="backslashreplace")
        for at in range(0, len(chunks), _CHUNKS_AT_ONCE):
            lines = [
                _LINE % (name, msgspec.json.encode(part), start, end, count)
                for part, start, end, count in chunks[at : at + _CHUNKS_AT_ONCE]
            ]
            write(harmless_json(b"".join(lines)))
