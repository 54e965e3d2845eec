"""`tokenloom chunk`."""

import json
import re
from typing import Annotated

from typer import Option

from tokenloom.cli import options
from tokenloom.cli.output import write_bytes
from tokenloom.cli.reading import inputs
from tokenloom.errors import ArgumentError

# JSON may hold these as they are, but terminals obey some, and some readers end a line at others.
_TO_ESCAPE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


@options.with_loading
def chunk(
    loading: options.Loading,
    vocab: options.Vocab,
    files: options.Files = None,
    text: options.Text = None,
    max_tokens: Annotated[int, Option(help="The most tokens in a chunk.")] = 512,
    overlap: Annotated[int, Option(help="The most tokens that two neighbours share.")] = 0,
    add_special_tokens: options.AddSpecialTokens = True,
) -> None:
    """Cut each file into chunks that fit a budget of tokens, and print them as JSON Lines."""
    sources = inputs(files, text)
    tokenizer = loading.load(vocab)
    for source in sources:
        try:
            chunks = tokenizer.chunk(
                source.read_text(),
                max_tokens,
                overlap=overlap,
                add_special_tokens=add_special_tokens,
            )
        except ArgumentError as error:
            raise ArgumentError(f"{source.name}: {_in_options(str(error))}") from None
        rows = ({"file": source.name, **part._asdict()} for part in chunks)
        lines = "".join([json.dumps(row, ensure_ascii=False) + "\n" for row in rows])
        write_bytes(_TO_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", lines).encode())


def _in_options(message: str) -> str:
    message = message.replace("add_special_tokens=False", "--no-add-special-tokens")
    return message.replace("max_tokens", "--max-tokens").replace("overlap", "--overlap")
