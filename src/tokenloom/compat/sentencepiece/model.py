"""A loaded .model. Its compiled base asks it for each part that is built on first use."""

import os
from array import array
from collections.abc import Callable
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from random import Random
from typing import Any, cast

from tokenloom.compat.sentencepiece.rules import build_normalizer
from tokenloom.definition import (
    BPE,
    SentencePieceDecoder,
    SentencePieceNormalizer,
    Unigram,
    WordLevel,
)
from tokenloom.errors import ArgumentTypeError, TokenloomError
from tokenloom.formats import sentencepiece
from tokenloom.formats.file import File, Options
from tokenloom.kernels.calls.sentencepiece.errors import StatusError
from tokenloom.kernels.calls.sentencepiece.model import Loaded
from tokenloom.kernels.calls.sentencepiece.normalizer import Normalizer
from tokenloom.kernels.inputs.walker import single_characters
from tokenloom.kernels.sampling.sampler import Sampler
from tokenloom.sampling import Sampling
from tokenloom.tokenizer import Tokenizer

SEEDS = Random()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=SEEDS.seed)


class Model(Loaded):
    def __init__(self, file: File) -> None:
        try:
            self.data = file.data
            self.tokenizer = Tokenizer(sentencepiece.read(file, Options()))
        except (TokenloomError, OSError) as error:
            raise StatusError(str(error)) from error
        definition = self.tokenizer.definition
        self.normalizer = cast(SentencePieceNormalizer, definition.normalizers[0])
        (self.decoding,) = cast(tuple[SentencePieceDecoder], definition.decoders)
        super().__init__(self.tokenizer, isinstance(definition.model, Unigram))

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

    def draw_ids(self, text: str | bytes, amount: float, best: int) -> Any:
        return self.sampler.sample(text, amount, best, SEEDS.getrandbits(64), False)

    def draw(self, text: str | bytes, amount: float, best: int) -> Any:
        return self.sampler.sample_path(text, amount, best, SEEDS.getrandbits(64))

    def denormalize(self, text: bytes) -> Any:
        return self._restoring.normalize(text) if self._restoring else text

    @cached_property
    def rules(self) -> Normalizer:
        return build_normalizer(self.normalizer)

    @cached_property
    def scores(self) -> tuple[float, ...]:
        """Making a float for each answer would take most of a long list's time."""
        vocabulary = self.tokenizer.definition.model.vocabulary
        return tuple(array("d", vocabulary.scores)) or (0.0,) * len(vocabulary)

    @cached_property
    def piece_bytes(self) -> tuple[bytes, ...]:
        return tuple(self.tokenizer.definition.model.vocabulary)

    @cached_property
    def decoder(self) -> Any:
        return self.tokenizer.engine.decoder

    @cached_property
    def aligner(self) -> Any:
        return self.tokenizer._features.analyzer.aligner

    @cached_property
    def sampler(self) -> Sampler:
        model = self.tokenizer.definition.model
        if not (isinstance(model, Unigram) or (isinstance(model, BPE) and model.merges is None)):
            raise StatusError("only unigram and bpe models can sample")
        sampler = Sampling(self.tokenizer.engine).plain
        sampler.unknown = self.tokenizer.roles["unk"]
        return sampler

    @cached_property
    def known_characters(self) -> bytearray | None:
        """Those that are never part of an unknown piece. A word model has no such."""
        is_words = isinstance(self.tokenizer.definition.model, WordLevel)
        return None if is_words else single_characters(self.tokenizer.engine.tokens)

    @cached_property
    def read_array(self) -> Callable[[bytes], Any]:
        """The array is read-only, as sentencepiece's are."""
        import numpy as np

        return partial(np.frombuffer, dtype=np.dtype(np.int32))

    @cached_property
    def protos(self) -> Any:
        return import_module("tokenloom.compat.sentencepiece.sentencepiece_pb2")

    @cached_property
    def _restoring(self) -> Normalizer | None:
        step = self.decoding.denormalizer
        return build_normalizer(step) if step else None
