# cython: infer_types=True
"""One text or a pair, in its template, with everything that is known of each token."""

from typing import Any

import cython
from cython import address, size_t, sizeof
from cython.cimports.tokenloom.kernels.base import Span, append, u32
from cython.cimports.tokenloom.kernels.decoding.names import Names
from cython.cimports.tokenloom.kernels.encoding.encoder import NO_LIMIT, Encoder
from cython.cimports.tokenloom.kernels.inputs.aligner import Aligned, Aligner, count_of, tokens_of
from cython.cimports.tokenloom.kernels.inputs.lists import (
    ids_of,
    offsets_of,
    pieces_of,
    word_ids_of,
)
from cython.cimports.tokenloom.kernels.inputs.walker import NO_WORD, Token, TokenRef

from tokenloom.definition import Slot, Template
from tokenloom.errors import ArgumentError

_SEQUENCE_IDS = {"A": 0, "B": 1}
_FIELDS = (
    "ids",
    "pieces",
    "offsets",
    "word_ids",
    "type_ids",
    "sequence_ids",
    "special_tokens_mask",
)


@cython.final
@cython.cclass
class Encoding(Aligned):
    """Lists with an item for each token. Each is made when it is first read."""

    slots: tuple[Slot, ...]
    names: Names
    keeps_prefix_space: cython.bint
    lists: dict[str, list[Any]]

    def __len__(self) -> int:
        return len(self.lists["ids"]) if self.slots is None and self.lists else count_of(self)

    def __repr__(self) -> str:
        return f"<Encoding of {len(self):,} tokens>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Encoding) and self.as_dict() == other.as_dict()

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.as_dict(),)

    def as_dict(self) -> dict[str, list[Any]]:
        """Every list, by its name."""
        return {name: getattr(self, name) for name in _FIELDS}

    @property
    def ids(self) -> list[int]:
        """What `encode` gives, with the pair's ids if there is one."""
        return self.read("ids", _ids)

    @property
    def pieces(self) -> list[str]:
        """An added token, or an unknown one of Unigram or SentencePiece, is the text it took."""
        return self.read("pieces", _pieces)

    @property
    def offsets(self) -> list[tuple[int, int]]:
        """The start and the end in the token's own text or word. The template's have (0, 0)."""
        return self.read("offsets", _offsets)

    @property
    def word_ids(self) -> list[int | None]:
        """Which word of its text each token is part of. The template's have None."""
        return self.read("word_ids", _word_ids)

    @property
    def type_ids(self) -> list[int]:
        """The type id that the template gives each token."""
        return self.read("type_ids", _type_ids)

    @property
    def sequence_ids(self) -> list[int | None]:
        """0 for the text, 1 for its pair, and None for the template."""
        return self.read("sequence_ids", _sequence_ids)

    @property
    def special_tokens_mask(self) -> list[int]:
        """1 for the template's tokens."""
        return self.read("special_tokens_mask", _special_tokens_mask)

    @cython.cfunc
    @cython.critical_section
    def read(self, name: str, make: Any) -> list[Any]:
        if self.lists is None:
            self.lists = {}
        if name not in self.lists:
            self.lists[name] = make(self)
        return self.lists[name]


def _restore(lists: dict[str, list[Any]]) -> Encoding:
    encoding: Encoding = Encoding()
    encoding.lists = lists
    return encoding


def _ids(encoding: Encoding) -> list[int]:
    return ids_of(encoding)


def _pieces(encoding: Encoding) -> list[str]:
    return pieces_of(encoding, encoding.names)


def _offsets(encoding: Encoding) -> list[tuple[int, int]]:
    return offsets_of(tokens_of(encoding), count_of(encoding), encoding.keeps_prefix_space)


def _word_ids(encoding: Encoding) -> list[int | None]:
    return word_ids_of(tokens_of(encoding), count_of(encoding))


def _by_slot(encoding: Encoding, values: list[Any]) -> list[Any]:
    tokens: TokenRef = tokens_of(encoding)
    return [values[tokens[i].slot] for i in range(count_of(encoding))]


def _type_ids(encoding: Encoding) -> list[int]:
    return _by_slot(encoding, [slot.type_id for slot in encoding.slots or ()])


def _sequence_ids(encoding: Encoding) -> list[int | None]:
    contents: list[Any] = [slot.content for slot in encoding.slots or ()]
    return _by_slot(encoding, [_SEQUENCE_IDS.get(content) for content in contents])


def _special_tokens_mask(encoding: Encoding) -> list[int]:
    return [int(sequence is None) for sequence in encoding.sequence_ids]


@cython.final
@cython.cclass
class Analyzer:
    aligner = cython.declare(Aligner, visibility="readonly")
    engine: Any
    plain: Encoder
    names: Names
    single: tuple[Slot, ...]
    pair: tuple[Slot, ...]
    single_contents: list[str | int]
    pair_contents: list[str | int]
    keeps_prefix_space: cython.bint

    def __init__(self, engine: Any, aligner: Aligner, names: Names) -> None:
        self.engine, self.aligner, self.names = engine, aligner, names
        self.plain = engine.encoder(False)
        template: Template = engine.definition.template
        self.single, self.pair = tuple(template.single), tuple(template.pair)
        self.single_contents = [slot.content for slot in self.single]
        self.pair_contents = [slot.content for slot in self.pair]
        self.keeps_prefix_space = template.keep_prefix_space

    def analyze(
        self, text: object, pair: object, with_template: cython.bint, specials: object, unit: object
    ) -> Encoding:
        """`Tokenizer.analyze`, with its arguments by position."""
        in_bytes: cython.bint = unit != "characters"
        if in_bytes and unit != "bytes":
            raise ArgumentError(f'offsets must be "characters" or "bytes", not {unit!r}')
        encoder: Encoder = self.plain if specials is False else self.engine.encoder(specials)
        out: Encoding = Encoding.__new__(Encoding)
        out.slots = self.single if pair is None else self.pair
        out.names, out.keeps_prefix_space = self.names, self.keeps_prefix_space
        slot: u32
        for slot, content in enumerate(
            self.single_contents if pair is None else self.pair_contents
        ):
            if isinstance(content, str):
                first: size_t = count_of(out)
                given = text if content == "A" else pair
                if isinstance(given, (list, tuple)):
                    self.aligner.align_words(encoder, given, in_bytes, out)
                else:
                    self.aligner.align(encoder, given, in_bytes, NO_LIMIT, False, out)
                for i in range(first if slot else count_of(out), count_of(out)):
                    tokens_of(out)[i].slot = slot
            elif with_template:
                token: Token = Token(content, Span(0, 0), NO_WORD, slot, 0, 0, 0)
                if not append(address(out.tokens), address(token), sizeof(Token)):
                    raise MemoryError
        return out
