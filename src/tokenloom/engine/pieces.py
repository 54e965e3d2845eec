"""How tokens are spelled for people."""

from tokenloom.definition import BPE, Definition, TokenKind
from tokenloom.kernels.decoding.names import Names
from tokenloom.kernels.tokens import Tokens


def build_names(definition: Definition, tokens: Tokens) -> Names:
    """`names[id]` is a piece, and `names.find(piece)` an id. Added tokens come first."""
    model = definition.model
    added = {token.id: token.content for token in definition.added_tokens}
    as_written = {
        added.get(token, model.vocabulary[token].decode(errors="replace")): token
        for token in model.vocabulary.ids_of_kind(TokenKind.LITERAL)
    }
    as_written |= {token.content: token.id for token in definition.added_tokens}
    return Names(tokens, isinstance(model, BPE) and model.byte_level, added, as_written)
