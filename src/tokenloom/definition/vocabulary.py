"""The tokens of a model, as flat arrays."""

from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import accumulate


class TokenKind(IntEnum):
    """What the model may do with a token. 1 to 6 are SentencePiece's numbers."""

    ABSENT = 0
    """A gap in the ids."""
    NORMAL = 1
    UNKNOWN = 2
    """Stands for what the vocabulary cannot spell, and never matches text."""
    CONTROL = 3
    """Never matches text."""
    USER_DEFINED = 4
    """Matched whole before BPE merges, and favoured by Unigram."""
    UNUSED = 5
    """BPE may merge through it but never emits it."""
    BYTE = 6
    """`<0xHH>`, for byte fallback only. A tokenizer.json lists these as NORMAL."""
    LITERAL = 7
    """In a byte-level vocabulary, a token spelled outside the byte alphabet: never produced."""


@dataclass(frozen=True, repr=False)
class Vocabulary:
    """Tokens by id. Arrays are little-endian `bytes`, so that nothing can change them.

    A token is UTF-8, or raw bytes where the model is byte-level. Of equal tokens, the one with
    the highest id is the one that text matches.
    """

    data: bytes
    """Every token, end to end."""
    starts: bytes
    """uint32: where each token starts in `data`, and last the size of `data`."""
    kinds: bytes
    """A `TokenKind` for each id."""
    scores: bytes = b""
    """float64 for each id, or empty."""

    @classmethod
    def from_tokens(
        cls,
        tokens: Iterable[str | bytes | None],
        *,
        kinds: Iterable[int] | None = None,
        scores: Iterable[float] = (),
    ) -> "Vocabulary":
        """Number `tokens` from 0. `None` leaves a gap."""
        listed = list(tokens)
        spelled = [token.encode() if isinstance(token, str) else token or b"" for token in listed]
        return cls(
            data=b"".join(spelled),
            starts=array("I", accumulate(map(len, spelled), initial=0)).tobytes(),
            kinds=bytes([token is not None for token in listed] if kinds is None else kinds),
            scores=array("d", scores).tobytes(),
        )

    def __len__(self) -> int:
        return len(self.kinds)

    def __getitem__(self, token_id: int) -> bytes:
        if not 0 <= token_id < len(self):
            raise IndexError(token_id)
        start, end = memoryview(self.starts).cast("I")[token_id : token_id + 2]
        return self.data[start:end]

    def __iter__(self) -> Iterator[bytes]:
        starts = memoryview(self.starts).cast("I")
        return map(self.data.__getitem__, map(slice, starts, starts[1:]))

    def __repr__(self) -> str:
        return f"<Vocabulary of {len(self):,} ids>"

    def ids_of_kind(self, kind: TokenKind) -> Iterator[int]:
        """The ids of the tokens of one kind, in order."""
        token_id = -1
        while (token_id := self.kinds.find(kind, token_id + 1)) >= 0:
            yield token_id

    def score(self, token_id: int) -> float:
        """A token's score, or 0 if the vocabulary has none."""
        return memoryview(self.scores).cast("d")[token_id] if self.scores else 0.0
