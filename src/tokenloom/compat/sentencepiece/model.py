"""A loaded .model, and its encodings in the form that sentencepiece reports them."""

import os
from functools import cached_property
from itertools import accumulate, groupby, pairwise
from math import inf
from pathlib import Path
from random import Random
from typing import Any, NamedTuple, cast

from tokenloom.compat.sentencepiece.conventions import StatusError
from tokenloom.compat.sentencepiece.rules import Rules
from tokenloom.definition import (
    BPE,
    SentencePieceDecoder,
    SentencePieceNormalizer,
    TokenKind,
    Unigram,
    WordLevel,
)
from tokenloom.errors import ArgumentError, ArgumentTypeError, TokenloomError
from tokenloom.formats import sentencepiece
from tokenloom.formats.file import File, Options
from tokenloom.kernels.sampling.sampler import Sampler
from tokenloom.sampling import MAX_ALPHA, Sampling
from tokenloom.tokenizer import Tokenizer

MAX_NBEST = 512
SEEDS = Random()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=SEEDS.seed)


class Spelled(NamedTuple):
    """A text with its tokens. Spans are in bytes."""

    text: bytes
    ids: list[int]
    pieces: list[str]
    spans: list[tuple[int, int]]
    score: float | None = None


class Model:
    def __init__(self, file: File) -> None:
        try:
            self.data = file.data
            self.tokenizer = Tokenizer(sentencepiece.read(file, Options()))
        except (TokenloomError, OSError) as error:
            raise StatusError(str(error)) from error
        definition = self.tokenizer.definition
        self.vocabulary, self.roles = definition.model.vocabulary, self.tokenizer.roles
        self.unknown_id = self.roles["unk"]
        self.normalizer = cast(SentencePieceNormalizer, definition.normalizers[0])
        self._is_unigram = isinstance(definition.model, Unigram)

    @classmethod
    def from_proto(cls, proto: Any) -> "Model":
        data = proto.SerializeToString() if hasattr(proto, "SerializeToString") else proto
        if not isinstance(data, bytes | bytearray):
            raise ArgumentTypeError(f"model_proto must be bytes, not {type(data).__name__}")
        file = File(Path("model_proto"))
        file.data = bytes(data)
        return cls(file)

    @classmethod
    def from_file(cls, path: str | bytes | os.PathLike[str]) -> "Model":
        return cls(File(Path(os.fsdecode(path))))

    def role(self, name: str) -> list[int]:
        """Its id, if it has one."""
        return [self.roles[name]] if name in self.roles else []

    @cached_property
    def pieces(self) -> list[str]:
        return list(map(bytes.decode, self.vocabulary))

    @cached_property
    def ids(self) -> dict[str, int]:
        return {piece: token for token, piece in enumerate(self.pieces)}

    @cached_property
    def letters(self) -> bytearray:
        """By code point, 1 if it is never part of an unknown piece. Empty for a word model."""
        if isinstance(self.tokenizer.definition.model, WordLevel):
            return bytearray()
        letters, known = bytearray(0x110000), (TokenKind.NORMAL, TokenKind.USER_DEFINED)
        for piece, kind in zip(self.pieces, self.vocabulary.kinds, strict=True):
            if len(piece) == 1:
                letters[ord(piece)] = kind in known
        return letters

    @cached_property
    def rules(self) -> Rules:
        return Rules(self.normalizer)

    @cached_property
    def sampler(self) -> Sampler:
        model = self.tokenizer.definition.model
        if not (self._is_unigram or (isinstance(model, BPE) and model.merges is None)):
            raise StatusError("only unigram and bpe models can sample")
        return Sampling(self.tokenizer.engine).plain

    def sampling(self, nbest_size: Any, alpha: Any) -> tuple[float, int]:
        """The sampler's amount, and the number of best encodings that count."""
        if nbest_size in (None, 0, 1) or alpha is None:
            raise ArgumentError("sampling needs an alpha, and an nbest_size of -1 or over 1")
        if not (0 <= alpha < inf and nbest_size <= MAX_NBEST):
            raise StatusError(f"alpha must be 0 or more, and nbest_size at most {MAX_NBEST}")
        return min(alpha, MAX_ALPHA), max(nbest_size, 0) * self._is_unigram

    def sample(self, text: str, nbest_size: int, alpha: float) -> Any:
        amount, best = self.sampling(nbest_size, alpha)
        return self.sampler.sample(text, amount, best, SEEDS.getrandbits(64), False)

    def check_nbest(self, nbest_size: int) -> None:
        if not self._is_unigram or nbest_size > MAX_NBEST:
            raise StatusError(f"n-best needs a unigram model, and at most {MAX_NBEST} encodings")

    def spell(self, text: str) -> Spelled:
        found = self.tokenizer.analyze(text, offsets="bytes")
        return Spelled(text.encode(), found.ids, found.pieces, found.offsets)

    def spell_paths(self, text: str, amount: float, best: int, seed: int | None) -> list[Spelled]:
        """One encoding drawn with `seed` or, if that is None, each of the best."""
        normalized, origins = self.rules.trace(text)
        names, unknown, raw = self.pieces, self.unknown_id, text.encode()
        return [
            Spelled(
                raw,
                ids,
                [
                    normalized[start:end].decode() if token == unknown else names[token]
                    for token, (start, end) in zip(ids, spans, strict=True)
                ],
                [(origins[start], origins[end]) for start, end in spans],
                score if seed is None else None,
            )
            for ids, spans, score in self.sampler.paths(
                text, amount, best, seed is not None, seed or 0
            )
        ]

    def spell_decoded(self, pieces: list[str]) -> Spelled:
        """A piece that is not in the vocabulary stands for itself."""
        ids = [self.ids.get(piece, self.unknown_id) for piece in pieces]
        surfaces = [surface.encode() for surface in self._surfaces(ids, pieces)]
        bounds = list(accumulate(map(len, surfaces), initial=0))
        return Spelled(b"".join(surfaces), ids, pieces, list(pairwise(bounds)))

    def denormalize(self, text: bytes) -> bytes:
        return self._restoring.normalize(text) if self._restoring else text

    @cached_property
    def _decoder(self) -> SentencePieceDecoder:
        return cast(tuple[SentencePieceDecoder], self.tokenizer.definition.decoders)[0]

    @cached_property
    def _restoring(self) -> Rules | None:
        return Rules(self._decoder.denormalizer) if self._decoder.denormalizer else None

    def _surfaces(self, ids: list[int], pieces: list[str]) -> list[str]:
        """The text that each token adds."""
        decoder, surfaces = self._decoder, list[str]()
        strips = decoder.add_dummy_prefix or decoder.remove_extra_whitespaces
        kinds = map(self.vocabulary.kinds.__getitem__, ids)
        for kind, run in groupby(zip(kinds, pieces, strict=True), lambda pair: pair[0]):
            if kind == TokenKind.BYTE:
                surfaces += _byte_surfaces(bytes(int(piece[3:5], 16) for _, piece in run))
                strips = False
                continue
            for _, piece in run:
                if kind == TokenKind.CONTROL:
                    surface = ""
                elif kind == TokenKind.UNKNOWN:
                    surface = decoder.unknown_surface if piece in self.ids else piece
                else:
                    surface = (piece.removeprefix("▁") if strips else piece).replace("▁", " ")
                    strips &= decoder.remove_extra_whitespaces
                surfaces.append(surface)
                strips &= not surface
        return surfaces


def _byte_surfaces(data: bytes) -> list[str]:
    """A character belongs to its last byte, and a stray byte is one U+FFFD."""
    surfaces = []
    for character in data.decode(errors="surrogateescape"):
        stray = "\udc80" <= character <= "\udcff"
        surfaces += ["\ufffd"] if stray else [""] * (len(character.encode()) - 1) + [character]
    return surfaces
