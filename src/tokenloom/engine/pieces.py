"""How tokens are spelled for people."""

from operator import index

from tokenloom.definition import BPE, Definition, TokenKind
from tokenloom.definition.alphabet import read_bytes, spell_bytes
from tokenloom.errors import InvalidTokenError
from tokenloom.kernels.tokens import Tokens


class PieceNames(dict[int, str]):
    """The piece of each id, spelled when it is first asked for. Added tokens come first."""

    def __init__(self, definition: Definition, tokens: Tokens) -> None:
        super().__init__({token.id: token.content for token in definition.added_tokens})
        self._tokens, self._vocabulary = tokens, definition.model.vocabulary
        self._byte_level = isinstance(definition.model, BPE) and definition.model.byte_level
        literal = self._vocabulary.ids_of_kind(TokenKind.LITERAL)
        self._as_written = {self[i]: i for i in literal}
        self._as_written |= {token.content: token.id for token in definition.added_tokens}

    def __missing__(self, token_id: int) -> str:
        token_id, kinds = index(token_id), self._vocabulary.kinds
        if not 0 <= token_id < len(kinds) or kinds[token_id] == TokenKind.ABSENT:
            raise InvalidTokenError(token_id)
        token = self._vocabulary[token_id]
        raw = self._byte_level and kinds[token_id] != TokenKind.LITERAL
        return self.setdefault(
            token_id, spell_bytes(token) if raw else token.decode(errors="replace")
        )

    def find(self, piece: str | bytes) -> int | None:
        if isinstance(piece, bytes):
            return self._tokens.find(piece)
        if piece in self._as_written:
            return self._as_written[piece]
        token = read_bytes(piece) if self._byte_level else piece.encode(errors="surrogatepass")
        return None if token is None else self._tokens.find(token)
