"""New definitions from those of built tokenizers."""

from collections.abc import Iterable
from dataclasses import replace

from tokenloom.definition import AddedToken, Definition
from tokenloom.engine.assembly import Engine
from tokenloom.errors import ArgumentTypeError
from tokenloom.formats.added import PieceIndex, add_tokens, refuse_surrogates


def with_tokens(
    engine: Engine, tokens: Iterable[str | AddedToken], *, special: bool = False
) -> Definition:
    """An `AddedToken` brings its flags, but its id is ignored."""
    if isinstance(tokens, str | bytes) or not isinstance(tokens, Iterable):
        raise ArgumentTypeError(f"expected a list of tokens, not {type(tokens).__name__}")
    definition = engine.definition
    index = PieceIndex(definition.model, engine.tokens)
    added = [_added_token(token, special) for token in tokens]
    return add_tokens(definition, added, first_id=engine.id_count, index=index)


def _added_token(token: str | AddedToken, special: bool) -> AddedToken:
    if isinstance(token, str):
        # As in tokenizers, an ordinary token is found after normalizing and a special one before.
        token = AddedToken(token, 0, normalized=not special)
    if not isinstance(token, AddedToken) or not isinstance(token.content, str):
        raise ArgumentTypeError(f"a token must be a str or an AddedToken, not {token!r}")
    refuse_surrogates("the token", token.content)
    return replace(token, special=True) if special else token
