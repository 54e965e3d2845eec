"""Checks what a caller asks of a job, and works out the ids that go around each document."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, SupportsIndex, cast, get_args

from tokenloom.corpus.manifest import Format, Options
from tokenloom.corpus.shards import MAX_INT32
from tokenloom.definition import Slot
from tokenloom.errors import ArgumentError, ArgumentTypeError
from tokenloom.tokenizer import Tokenizer

MAX_SHARD_TOKENS = 1 << 60

Name = str | os.PathLike[str]


def checked_name(what: str, name: Name) -> str:
    if not isinstance(name, str | os.PathLike):
        raise ArgumentTypeError(f"{what} must be a str or a Path, not {type(name).__name__}")
    if not (text := os.fsdecode(name)) or "\0" in text:
        raise ArgumentError(f"the name of {what} " + ("holds NUL" if text else "is empty"))
    return text


def checked_inputs(inputs: Name | Iterable[Name]) -> list[str]:
    is_one = isinstance(inputs, str | bytes) or not isinstance(inputs, Iterable)
    return [checked_name("an input", name) for name in cast(Any, [inputs] if is_one else inputs)]


def check_settings(
    tok: Tokenizer,
    out: Name,
    format: str,
    shard_tokens: int,
    field: str | None,
    threads: int | None,
) -> None:
    if not isinstance(tok, Tokenizer):
        raise ArgumentTypeError(f"expected a Tokenizer, not {type(tok).__name__}")
    if "://" in checked_name("the output folder", out):
        raise ArgumentError(
            "the output must be a folder, not a URL: mount the store, or copy later"
        )
    if format not in get_args(Format):
        raise ArgumentError(f"the format is one of {', '.join(get_args(Format))}, not {format!r}")
    most = MAX_INT32 if format == "llmc" else MAX_SHARD_TOKENS
    if type(shard_tokens) is not int:
        raise ArgumentError(f"shard_tokens must be an int, not {shard_tokens!r}")
    if not 1 <= shard_tokens <= most:
        raise ArgumentError(f"a shard holds 1 to {most:,} tokens, not {shard_tokens!r}")
    if not isinstance(field, str | None):
        raise ArgumentTypeError(f"field must be a str, not {type(field).__name__}")
    if threads is not None and not isinstance(threads, SupportsIndex):
        raise ArgumentTypeError(f"threads must be an integer, not {type(threads).__name__}")
    if threads is not None and threads < 1:
        raise ArgumentError(f"threads must be 1 or more, not {threads}")


def find_eos(tok: Tokenizer, eos: bool | int | str) -> int | None:
    if eos is False:
        return None
    if eos is True:
        usual = map(tok.special_tokens.get, ("<|endoftext|>", "<|end_of_text|>", "</s>", "[SEP]"))
        for known in (tok.roles.get("eos"), tok.roles.get("sep"), *usual):
            if known is not None:
                return known
        raise ArgumentError("the vocabulary has no end-of-text token: give --eos-token or --no-eos")
    found = tok.token_to_id(eos) if isinstance(eos, str) else eos
    if found is None or found not in range(tok.vocab_size):
        raise ArgumentError(f"the end-of-text token {eos!r} is not in the vocabulary")
    return int(found)


def with_template(tok: Tokenizer, options: Options) -> Tokenizer:
    """The engine adds the end-of-text id as it goes, which saves a pass over all the ids."""
    template = tok.definition.template
    slots = template.single if options.add_special_tokens else (Slot("A"),)
    if options.eos_id is not None and slots[-1].content != options.eos_id:
        slots = (*slots, Slot(options.eos_id))
    return Tokenizer(replace(tok.definition, template=replace(template, single=slots)))
