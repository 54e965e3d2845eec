# cython: infer_types=True
"""One text or a pair, in its template, with everything that is known of each token."""

from typing import Any

import cython
from cython import address, cast, size_t, sizeof
from cython.cimports.cpython.list import PyList_New
from cython.cimports.cpython.object import PyObject
from cython.cimports.libc.stdlib import calloc
from cython.cimports.tokenloom.kernels.base import Span, Text, U8s, U32s, append, u32
from cython.cimports.tokenloom.kernels.cpu import load32
from cython.cimports.tokenloom.kernels.encoding.encoder import NO_LIMIT, Encoder
from cython.cimports.tokenloom.kernels.encoding.id_lists import Objects, items_of, keep, list_of_ids
from cython.cimports.tokenloom.kernels.inputs.aligner import Aligned, Aligner
from cython.cimports.tokenloom.kernels.inputs.analyzer import untrack
from cython.cimports.tokenloom.kernels.inputs.walker import NO_WORD, Token, TokenRef, trimmed
from cython.cimports.tokenloom.kernels.interpreter import FREE_THREADED

from tokenloom.definition import Slot, Template
from tokenloom.errors import ArgumentError, ArgumentTypeError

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

# The tuple for a short token near the start of a text is made once. All of them take 8 MB.
SHARED_STARTS = cython.declare(u32, 4096)
SHARED_SIZES = cython.declare(u32, 16)
_PAIRS = cython.declare(
    Objects, cast(Objects, calloc(SHARED_STARTS * SHARED_SIZES, sizeof(Objects)))
)
if not _PAIRS:
    raise MemoryError


@cython.final
@cython.cclass
class Encoding(Aligned):
    """Lists with an item for each token. Each is made when it is first read."""

    slots: tuple[Slot, ...]
    names: object
    keeps_prefix_space: cython.bint
    lists: dict[str, list[Any]]

    def __len__(self) -> int:
        return len(self.lists["ids"]) if self.slots is None and self.lists else _count(self)

    def __repr__(self) -> str:
        return f"<Encoding of {len(self):,} tokens>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Encoding) and self.as_dict() == other.as_dict()

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.as_dict(),)

    def as_dict(self) -> dict[str, list[Any]]:
        return {name: getattr(self, name) for name in _FIELDS}

    @property
    def ids(self) -> list[int]:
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


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _count(aligned: Aligned) -> size_t:
    return aligned.tokens.size // sizeof(Token)


def _ids(encoding: Encoding) -> list[int]:
    tokens: TokenRef = cast(TokenRef, encoding.tokens.data)
    storage: bytearray = bytearray(4 * _count(encoding))
    ids: U32s = cast(U32s, cast(U8s, storage))
    for i in range(_count(encoding)):
        ids[i] = tokens[i].id
    return list_of_ids(cast(Text, ids), _count(encoding), 4)


def _pieces(encoding: Encoding) -> list[str]:
    tokens: TokenRef = cast(TokenRef, encoding.tokens.data)
    pieces = []
    for i in range(_count(encoding)):
        if tokens[i].spelling:
            spelling: Text = encoding.spellings.data + tokens[i].spelling - 1
            pieces.append(
                cast(cython.p_char, spelling + 4)[: load32(spelling)].decode("utf-8", "replace")
            )
        else:
            pieces.append(encoding.names[tokens[i].id])  # type: ignore[index]
    return pieces


def _offsets(encoding: Encoding) -> list[tuple[int, int]]:
    tokens: TokenRef = cast(TokenRef, encoding.tokens.data)
    offsets: list[tuple[int, int]] = PyList_New(_count(encoding))
    items: Objects = items_of(offsets)
    last: u32 = 0
    end: object = 0
    for i in range(_count(encoding)):
        is_first: cython.bint = not i or tokens[i - 1].slot != tokens[i].slot
        span: Span = trimmed(tokens + i, is_first, encoding.keeps_prefix_space)
        size: u32 = span.end - span.start
        is_shared: cython.bint = span.start < SHARED_STARTS and size < SHARED_SIZES
        is_shared &= not FREE_THREADED  # only the GIL guards the table
        place: size_t = span.start * SHARED_SIZES + size
        if is_shared and _PAIRS[place]:
            items[i] = _PAIRS[place]
        else:
            # Most tokens start where the last one ended, and can share its int.
            start: object = end if span.start == last else cast(object, span.start)
            end = last = span.end
            pair: object = (start, end)
            untrack(cast(cython.p_void, pair))  # two ints can be in no cycle
            items[i] = cast(cython.pointer(PyObject), pair)
            if is_shared:
                _PAIRS[place] = items[i]
                keep(items[i])
        keep(items[i])
    return offsets


def _word_ids(encoding: Encoding) -> list[int | None]:
    tokens: TokenRef = cast(TokenRef, encoding.tokens.data)
    return [None if tokens[i].word == NO_WORD else tokens[i].word for i in range(_count(encoding))]


def _by_slot(encoding: Encoding, values: list[Any]) -> list[Any]:
    tokens: TokenRef = cast(TokenRef, encoding.tokens.data)
    return [values[tokens[i].slot] for i in range(_count(encoding))]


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
    names: object
    single: tuple[Slot, ...]
    pair: tuple[Slot, ...]
    single_contents: list[str | int]
    pair_contents: list[str | int]
    keeps_prefix_space: cython.bint

    def __init__(self, engine: Any, aligner: Aligner, names: object) -> None:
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
                first: size_t = _count(out)
                self.add_text(encoder, text if content == "A" else pair, in_bytes, out)
                for i in range(first if slot else _count(out), _count(out)):
                    cast(TokenRef, out.tokens.data)[i].slot = slot
            elif with_template:
                token: Token = Token(content, Span(0, 0), NO_WORD, slot, 0, 0, 0)
                if not append(address(out.tokens), address(token), sizeof(Token)):
                    raise MemoryError
        return out

    @cython.cfunc
    def add_text(
        self, encoder: Encoder, text: Any, in_bytes: cython.bint, out: Encoding
    ) -> cython.int:
        if not isinstance(text, (list, tuple)):
            return self.aligner.align(encoder, text, in_bytes, NO_LIMIT, False, out)
        number: u32
        for number, word in enumerate(text):
            first: size_t = _count(out)
            try:
                self.aligner.align(encoder, word, in_bytes, NO_LIMIT, False, out)
            except ArgumentTypeError as error:
                raise ArgumentTypeError(f"word {number}: {error}") from None
            for i in range(first, _count(out)):
                cast(TokenRef, out.tokens.data)[i].word = number
        return 0
