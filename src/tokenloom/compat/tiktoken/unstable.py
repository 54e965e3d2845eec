"""Texts that stop short: the last ids may change when more follows, even inside a character."""

from bisect import bisect_left, bisect_right
from collections.abc import Container
from functools import cached_property
from itertools import compress

from tokenloom.kernels.calls.tiktoken import coverings
from tokenloom.kernels.models.raw_piece import encode_piece
from tokenloom.tokenizer import Tokenizer


class Endings:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._vocabulary = tokenizer.definition.model.vocabulary
        self._encoder, self._ranked = tokenizer.engine.encoder(False), tokenizer.engine.tokens
        self._program = self._encoder.program

    @cached_property
    def sorted_tokens(self) -> list[bytes]:
        return sorted(compress(self._vocabulary, self._vocabulary.kinds))

    def merge(self, piece: bytes) -> list[int]:
        return encode_piece(self._program, piece)

    def encode_bytes(self, data: bytes) -> list[int]:
        """From the first byte that is not UTF-8, the rest joins the piece before it."""
        try:
            return self._tokenizer.encode(data.decode())
        except UnicodeDecodeError as error:
            stable, rest = self.split(self._tokenizer.encode(data[: error.start]), ())
            return stable + self.merge(rest + data[error.start :])

    def split(self, ids: list[int], specials: Container[int]) -> tuple[list[int], bytes]:
        """The stable ids, and the bytes of the last piece. Blank pieces count as one."""
        first = next((at for at in range(len(ids), 0, -1) if ids[at - 1] in specials), 0)
        pieces = self._program.pipeline.split(self._tokenizer.decode(ids[first:]))
        if not pieces:
            return ids, b""
        at = len(ids) - len(self.merge(pieces[-1][0].encode()))
        while at > first and self._is_blank(ids[at]) and self._is_blank(ids[at - 1]):
            at -= 1
        return ids[:at], self._tokenizer.decode_bytes(ids[at:])

    def completions(self, rest: bytes) -> list[list[int]]:
        """Runs of ids that cover `rest`, the last of which may reach past it."""
        if not rest:
            return []
        found: set[tuple[int | None, ...]] = {
            (self._tokenizer.token_to_id(token),) for token in self._starting_with(rest)
        }
        for cut in range(1, len(rest)):
            if tails := self._starting_with(rest[cut:]):
                found.update(coverings(self._encoder, self._ranked, rest[:cut], tails, len(rest)))
        # A word that follows can take the last of several spaces for itself.
        last = rest.decode()[-1]
        if last.isspace() and last not in "\x1c\x1d\x1e\x1f":
            cut = len(rest) - len(last.encode())
            found |= {(*self.merge(rest[:cut]), *self.merge(rest[cut:]))} if cut else set()
        return list(map(list, sorted(found)))  # type: ignore[arg-type]

    def _starting_with(self, start: bytes) -> list[bytes]:
        tokens = self.sorted_tokens
        first = bisect_left(tokens, start)
        return tokens[first : bisect_right(tokens, start, first, key=lambda t: t[: len(start)])]

    def _is_blank(self, token: int) -> bool:
        return not self._vocabulary[token].strip(b" \n\t")
