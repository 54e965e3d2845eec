"""How tokenizers numbers added tokens. The ids written in its files play no part."""

from collections.abc import Iterable
from dataclasses import replace

from tokenloom.definition import BPE, AddedToken, Definition, Model, TokenKind
from tokenloom.definition.alphabet import read_bytes
from tokenloom.errors import ArgumentError
from tokenloom.kernels.tokens import Tokens


def refuse_surrogates(what: str, text: str) -> None:
    """For text that a caller adds to a definition, all of which must be UTF-8."""
    if any("\ud800" <= character <= "\udfff" for character in text):
        raise ArgumentError(f"{what} {text!r} has a lone surrogate")


class PieceIndex:
    """Finds a model's tokens by the strings that files and users write for them."""

    def __init__(self, model: Model, tokens: Tokens | None = None) -> None:
        """`tokens` saves the work of indexing the vocabulary again."""
        vocabulary = model.vocabulary
        self._tokens = tokens or Tokens(vocabulary)
        self._byte_level = isinstance(model, BPE) and model.byte_level
        self._literals = {vocabulary[i]: i for i in vocabulary.ids_of_kind(TokenKind.LITERAL)}

    def find(self, piece: str) -> int | None:
        token = read_bytes(piece) if self._byte_level else piece.encode()
        return self._literals.get(piece.encode()) if token is None else self._tokens.find(token)


def add_tokens(
    definition: Definition,
    tokens: Iterable[AddedToken],
    *,
    first_id: int | None = None,
    index: PieceIndex | None = None,
) -> Definition:
    """Add `tokens` in order, ignoring the ids that they carry.

    One that is already added, or is in the model's vocabulary, keeps that id and takes the new
    flags. Any other takes the next number from `first_id`: by default, past every id in use.
    """
    index = index or PieceIndex(definition.model)
    added = {token.content: token for token in definition.added_tokens}
    if first_id is None:
        first_id = max([len(definition.model.vocabulary), *(t.id + 1 for t in added.values())])
    for token in tokens:
        if not token.content:
            continue
        known = added.get(token.content)
        token_id = known.id if known else index.find(token.content)
        if token_id is None:
            token_id, first_id = first_id, first_id + 1
        special = token.special or (known is not None and known.special)
        added[token.content] = replace(token, id=token_id, special=special)
    return replace(definition, added_tokens=tuple(added.values()))
