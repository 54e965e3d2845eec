"""`tokenloom verify`."""

import signal
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import zip_longest

import click

from tokenloom.cli import options
from tokenloom.cli.origins import Origin, open_origin
from tokenloom.cli.output import harmless, one_word, write
from tokenloom.cli.reading import inputs
from tokenloom.errors import TextError, TokenloomError
from tokenloom.tokenizer import Tokenizer

_SHOWN_BEFORE, _SHOWN_AFTER = 3, 6


@options.text_command
@options.with_loading
def verify(loading: options.Loading, vocab: str, files: Sequence[str], text: str | None) -> None:
    """Check the ids against the library that the vocabulary came from, which must be installed.

    Each file is one text, with no template tokens added. The exit status is 1 if any id differs.
    """
    listed = inputs(files, text)
    tokenizer = loading.load(vocab)
    origin = open_origin(loading.file(vocab), tokenizer.definition)
    encode = partial(
        tokenizer.encode,
        add_special_tokens=False,
        parse_special_tokens=origin.parses_special_tokens,
    )
    encode("a")  # builds the tables
    size = count = 0
    our_seconds = their_seconds = 0.0
    difference = ""
    for source in listed:
        content = source.read_text()
        ours, seconds = _timed(encode, content)
        our_seconds += seconds
        theirs, seconds = _timed(partial(_ask, origin, source.name), content)
        their_seconds += seconds
        size, count = size + len(content.encode()), count + len(ours)
        if ours != theirs:
            difference = _describe(tokenizer, origin, source.name, ours, theirs)
            break
    lines = [difference or f"no difference from {origin.name} in {count:,} ids of {size:,} bytes"]
    for name, seconds in (("tokenloom", our_seconds), (origin.name, their_seconds)):
        lines.append(f"{name}: {size / max(seconds, 1e-9) / 1e6:,.1f} MB/s")
    write("\n".join(lines) + "\n")
    if difference:
        raise click.exceptions.Exit(1)


def _timed(encode: Callable[[str], list[int]], text: str) -> tuple[list[int], float]:
    start = time.perf_counter()
    return encode(text), time.perf_counter() - start


def _ask(origin: Origin, name: str, text: str) -> list[int]:
    # An origin may not look for Ctrl-C until it is done, and there is nothing to clean up.
    handler = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        return origin.encode(text)
    except TokenloomError:
        raise
    except BaseException as error:  # A panic in Rust is not an Exception.
        raise TextError(f"{name}: {origin.name} cannot encode it: {error}") from error
    finally:
        signal.signal(signal.SIGINT, handler)


def _describe(
    tokenizer: Tokenizer, origin: Origin, name: str, ours: list[int], theirs: list[int]
) -> str:
    at = next(i for i, (one, other) in enumerate(zip_longest(ours, theirs)) if one != other)
    shown = slice(max(at - _SHOWN_BEFORE, 0), at + _SHOWN_AFTER)
    lines = [f"{harmless(name)}: the ids first differ at index {at:,}; from index {shown.start:,}:"]
    for label, ids in (("tokenloom", ours), (origin.name, theirs)):
        spelled = (f"{i}={_piece(tokenizer, i)}" for i in ids[shown])
        lines.append(f"  {label:<{max(len(origin.name), 9)}}  {' '.join(spelled)}")
    return "\n".join(lines)


def _piece(tokenizer: Tokenizer, token_id: int) -> str:
    try:
        return one_word(tokenizer.id_to_token(token_id))
    except LookupError:
        return "?"
