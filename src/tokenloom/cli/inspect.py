"""`tokenloom inspect`."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import fields, is_dataclass
from itertools import islice
from typing import Any

import click

from tokenloom.cli import options
from tokenloom.cli.output import harmless, one_word, write
from tokenloom.definition import BPE, Regex, Slot, Vocabulary
from tokenloom.errors import InvalidTokenError
from tokenloom.tokenizer import Tokenizer

MOST_LISTED = 12


@click.command(epilog=options.VOCAB_HELP)
@options.vocab
@options.flag("--tokens", help="List every id and its piece.")
@options.with_loading
def inspect(loading: options.Loading, vocab: str, tokens: bool) -> None:
    """Describe a vocabulary: its size, its steps and its special tokens."""
    tokenizer = loading.load(vocab)
    write("".join(_token_lines(tokenizer) if tokens else _summary_lines(tokenizer)))


def _token_lines(tokenizer: Tokenizer) -> Iterator[str]:
    for token_id in range(tokenizer.vocab_size):
        with suppress(InvalidTokenError):
            yield f"{token_id}\t{one_word(tokenizer.id_to_token(token_id))}\n"


def _summary_lines(tokenizer: Tokenizer) -> Iterator[str]:
    definition = tokenizer.definition
    model = definition.model

    def name(token_id: int) -> str:
        return one_word(tokenizer.id_to_token(token_id))

    def template(slots: Iterable[Slot]) -> str:
        contents = [slot.content for slot in slots]
        return " ".join(name(item) if isinstance(item, int) else f"${item}" for item in contents)

    def added(special: bool) -> list[str]:
        ids = [token.id for token in definition.added_tokens if token.special == special]
        listed = [f"{token_id} {name(token_id)}" for token_id in islice(ids, MOST_LISTED)]
        return listed + [f"and {len(ids) - MOST_LISTED:,} more"] * (len(ids) > MOST_LISTED)

    facts: dict[str, Iterable[str]] = {
        "ids": [str(tokenizer.vocab_size)],
        "model": [_describe(model)],
        "merges": [str(len(model.merges) // 12)] if isinstance(model, BPE) and model.merges else [],
        "cleanup": [definition.cleanup] if definition.cleanup else [],
        "normalizers": map(_describe, definition.normalizers),
        "splitters": map(_describe, definition.splitters),
        "template": [template(definition.template.single)],
        "pair template": [template(definition.template.pair)],
        "decoders": map(_describe, definition.decoders or ()),
        "roles": [f"{role}: {token_id} {name(token_id)}" for role, token_id in definition.roles],
        "special tokens": added(True),
        "added tokens": added(False),
        "chat templates": [title for title, _ in definition.chat_templates],
    }
    for label, values in facts.items():
        for index, value in enumerate(values):
            yield f"{'' if index else label:16}" + harmless(value, r"\n") + "\n"


def _describe(part: Any) -> str:
    """A step with the settings that are not its defaults, and only the size of a table."""
    if isinstance(part, Regex):
        return f"/{part.source}/"
    if isinstance(part, bytes | tuple):
        return f"<{len(part):,} {'bytes' if isinstance(part, bytes) else 'items'}>"
    if not is_dataclass(part):
        return repr(part)
    settings = [
        f"{field.name}={_describe(value)}"
        for field in fields(part)
        if (value := getattr(part, field.name)) != field.default
        and not isinstance(value, Vocabulary)
        and field.name != "merges"
    ]
    return type(part).__name__ + (f"({', '.join(settings)})" if settings else "")
