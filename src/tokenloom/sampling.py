"""Random and n-best encodings: what `Tokenizer.sample` and `Tokenizer.nbest` run."""

from collections.abc import Collection
from functools import lru_cache
from numbers import Real
from operator import index
from random import getrandbits
from typing import Any

from tokenloom import limits
from tokenloom.definition import BPE, Unigram
from tokenloom.engine.assembly import Engine
from tokenloom.engine.models import build_bpe
from tokenloom.errors import ArgumentError, ArgumentTypeError
from tokenloom.kernels.encoding.encoder import Encoder
from tokenloom.kernels.sampling import MAX_ALPHA
from tokenloom.kernels.sampling.dropout import DropoutSampler, pair_every_way
from tokenloom.kernels.sampling.nbest import NBestSampler
from tokenloom.kernels.sampling.sampler import Sampler

DEFAULT_AMOUNT = 0.1
_SEED_MASK = (1 << 64) - 1


class Sampling:
    def __init__(self, engine: Engine) -> None:
        self._engine, self._model = engine, engine.definition.model
        if not isinstance(self._model, BPE | Unigram):
            name = type(self._model).__name__
            raise ArgumentError(f"a {name} model has one encoding: only BPE and Unigram sample")
        self._is_bpe = isinstance(self._model, BPE)
        self._default: float = getattr(self._model, "dropout", 0) or DEFAULT_AMOUNT
        self._sampler_of = lru_cache(4)(self._build)
        self.plain = self._sampler_of(engine.encoder(False))

    def sample(
        self,
        text: str | bytes,
        dropout: float | None,
        alpha: float | None,
        nbest: int | None,
        seed: int | None,
        with_template: bool,
        specials: bool | Collection[str],
    ) -> list[int]:
        if self._is_bpe:
            if alpha is not None or nbest is not None:
                raise ArgumentError("alpha and nbest are for Unigram: give BPE a dropout")
            amount = self._default if dropout is None else _amount("dropout", dropout, 1)
        elif dropout is not None:
            raise ArgumentError("dropout is for BPE: give Unigram an alpha")
        else:
            amount = self._default if alpha is None else _amount("alpha", alpha, MAX_ALPHA)
        best = 0 if nbest is None else _count("nbest", nbest)
        seed = getrandbits(64) if seed is None else _integer("seed", seed) & _SEED_MASK
        ids: list[int]
        if best == 1 or (self._is_bpe and not amount):
            ids = self._engine.encoder(specials).to_list(text, with_template)
        else:
            sampler = self.plain if specials is False else self._sampler(specials)
            ids = sampler.sample(text, amount, best, seed, with_template)
        return ids

    def nbest(
        self, text: str | bytes, n: int, with_template: bool, specials: bool | Collection[str]
    ) -> list[list[int]]:
        if self._is_bpe:
            raise ArgumentError("BPE does not score encodings: only Unigram has the n best")
        if (n := _count("n", n)) == 1:
            return [self._engine.encoder(specials).to_list(text, with_template)]
        rows: list[list[int]] = self._sampler(specials).nbest(text, n, with_template)
        return rows

    def _sampler(self, specials: bool | Collection[str]) -> Sampler:
        return self._sampler_of(self._engine.encoder(specials))

    def _build(self, encoder: Encoder) -> Sampler:
        model, kernel = self._model, encoder.program.model
        if not isinstance(model, BPE):
            return NBestSampler(encoder)
        if model.merges is None:
            hidden = [token for token, flag in enumerate(kernel.hidden) if flag]
            kernel, derived = build_bpe(model, self._engine.tokens, hidden)
            pair_every_way(kernel, derived)
        return DropoutSampler(encoder, kernel, retries=model.merges is not None)


def _amount(name: str, value: float, most: float) -> float:
    if type(value) is not float and not isinstance(value, Real):
        raise ArgumentTypeError(f"{name} must be a number, not {type(value).__name__}")
    if not 0 <= value <= most:
        raise ArgumentError(f"{name} must be from 0 to {most:,.0f}, not {value}")
    return value


def _count(name: str, value: int) -> int:
    if not 1 <= (count := _integer(name, value)) <= limits.MAX_NBEST:
        raise ArgumentError(f"{name} must be from 1 to {limits.MAX_NBEST:,}, not {count}")
    return count


def _integer(name: str, value: Any) -> int:
    try:
        return index(value)
    except TypeError:
        raise ArgumentTypeError(f"{name} must be an integer, not {type(value).__name__}") from None
