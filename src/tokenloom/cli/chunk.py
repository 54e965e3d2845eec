"""`tokenloom chunk`."""

import json
import re
from collections.abc import Sequence
from typing import Any

from tokenloom.cli import options
from tokenloom.cli.output import write
from tokenloom.cli.reading import inputs
from tokenloom.errors import ArgumentError

# JSON may hold these as they are, but terminals obey some, and some readers end a line at others.
_TO_ESCAPE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_to_json = json.JSONEncoder(ensure_ascii=False).encode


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
        try:
            chunks = tokenizer.chunk(source.read_text(), **settings)
        except ArgumentError as error:
            raise ArgumentError(f"{source.name}: {_in_options(str(error))}") from None
        rows = ({"file": source.name, **part._asdict()} for part in chunks)
        lines = "".join([_to_json(row) + "\n" for row in rows])
        write(_TO_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", lines).encode())


def _in_options(message: str) -> str:
    message = message.replace("add_special_tokens=False", "--no-add-special-tokens")
    return message.replace("max_tokens", "--max-tokens").replace("overlap", "--overlap")
