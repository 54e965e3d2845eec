"""Builds the kernel of a model, and finds where the model allows a cut."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from string import digits

from tokenloom.definition import BPE, LongestMatch, Model, TokenKind, Unigram, WordLevel, WordPiece
from tokenloom.engine.rules import ASTRAL, PLANE, Rule
from tokenloom.errors import DefinitionError
from tokenloom.kernels.charsets import EVERYTHING, CharSet
from tokenloom.kernels.encoding.unknown_runs import RunFragmenter
from tokenloom.kernels.models import model as model_kernel
from tokenloom.kernels.models.bpe import BpeModel
from tokenloom.kernels.models.fragments import Fragmenter, neighbours, single_characters
from tokenloom.kernels.models.margins import CachingUnigram
from tokenloom.kernels.models.merges import add_listed_merges, derive_merges, merged_among
from tokenloom.kernels.models.symbols import Symbols
from tokenloom.kernels.tokens import Tokens

_SMALL_ALPHABET = 2000
_MATCHING_KINDS = (TokenKind.NORMAL, TokenKind.USER_DEFINED, TokenKind.UNUSED)
_INERT_KINDS = (TokenKind.ABSENT, TokenKind.UNKNOWN, TokenKind.CONTROL, TokenKind.LITERAL)
_IS_MATCHING = bytes(kind in _MATCHING_KINDS for kind in range(256))
# The characters that a vocabulary is likely to keep apart from others, the likeliest first.
_GROUPS = ("▁", " ", "\n", digits, '!"#$%&()*+,-./:;<=>?@[\\]^`{|}~、。，')


@dataclass(frozen=True)
class Reach:
    """What decides whether a model may be cut between two characters."""

    tokens: Tokens
    usable: bytes
    known: bytes
    """For each code point up to 0x10000: 1 if the model can spell it alone."""
    known_needed: int
    """Unknown neighbours fuse, so 1. Where unknown characters are dropped, 2."""
    respells_runs: bool = False

    @cached_property
    def fragmenter(self) -> Fragmenter:
        kind = RunFragmenter if self.respells_runs else Fragmenter
        return kind(self.tokens, self.usable, self.known, self.known_needed)

    @cached_property
    def known_characters(self) -> CharSet:
        return CharSet.from_table(self.known) if self.known_needed else EVERYTHING

    @cached_property
    def rules(self) -> list[Rule]:
        """Cuts before and after each group, beside the characters that no token joins to it."""
        known = self.known_characters
        groups = [CharSet.of(group) & known for group in _GROUPS]
        table = bytearray(PLANE + 1)
        for i, group in enumerate(groups):
            group.paint(table, 1 << i)
        following, preceding = neighbours(self.tokens, self.usable, bytes(table))

        def apart(joined: bytearray, bit: int) -> CharSet:
            free = ~CharSet.from_table(joined, bit)
            free = free - ASTRAL if joined[PLANE] & bit else free
            return free & known if self.known_needed == 2 else free

        return [Rule(apart(following, 1 << i), group) for i, group in enumerate(groups)] + [
            Rule(group, apart(preceding, 1 << i)) for i, group in enumerate(groups) if i > 1
        ]


Built = tuple[model_kernel.Model, Reach | None]


def build_model(model: Model, tokens: Tokens, hidden: Collection[int]) -> Built:
    """The model's kernel and, if it gives the same ids on a piece's fragments, its reach."""
    if not (isinstance(model, BPE) and model.byte_level):
        tokens.require_text()
    match model:
        case BPE():
            kernel, _ = build_bpe(model, tokens, hidden)
            return kernel, _reach_of_bpe(model, kernel)
        case Unigram():
            return CachingUnigram(model, tokens, hidden), _reach_of_unigram(model, tokens, hidden)
        case WordPiece():
            from tokenloom.kernels.models.wordpiece import WordPieceModel

            return WordPieceModel(model, tokens, hidden), None
        case WordLevel():
            from tokenloom.kernels.models.wordlevel import WordLevelModel

            return WordLevelModel(model, tokens, hidden), None
        case LongestMatch():
            from tokenloom.kernels.models.longest_match import LongestMatchModel

            return LongestMatchModel(model, tokens, hidden), None
    raise DefinitionError(f"{type(model).__name__} is not a model")


def within_reach(model: Model, ids: Collection[int]) -> frozenset[int]:
    """Those of these ids that the model might give for some text."""
    kinds = model.vocabulary.kinds
    listed = [token for token in ids if token < len(kinds) and kinds[token] not in _INERT_KINDS]
    match model:
        case BPE(merges=bytes(merges), byte_level=True, whole_words=False, byte_fallback=False):
            # Any other token is reached only through a merge.
            unit = 1 + len((model.prefix + model.suffix).encode())
            direct = {
                token
                for token in listed
                if len(model.vocabulary[token]) <= unit
                or kinds[token] != TokenKind.NORMAL
                or token == model.unknown_id
            }
            return frozenset(direct | merged_among(merges, listed))
    return frozenset(listed)


def build_bpe(model: BPE, tokens: Tokens, hidden: Collection[int]) -> tuple[BpeModel, bytes]:
    """The kernel and, if the model lists no merges, what `derive_merges` found."""
    # Only derived merges go through unused tokens, which are taken apart again afterwards.
    usable = _usable(tokens, hidden)
    symbols = Symbols(model, tokens, usable if model.merges is None else _emitted(tokens, usable))
    kernel = BpeModel(symbols, hidden)
    derived = b""
    if model.merges is None:
        derived = derive_merges(kernel, model.whole_words)
    else:
        add_listed_merges(kernel, model.merges, model.whole_words)
    return kernel, derived


def _usable(tokens: Tokens, hidden: Collection[int]) -> bytes:
    usable = bytearray(tokens.vocabulary.kinds.translate(_IS_MATCHING))
    for token in hidden:
        usable[token] = 0
    return bytes(usable)


def _emitted(tokens: Tokens, usable: bytes) -> bytes:
    emitted = bytearray(usable)
    for unused in tokens.vocabulary.ids_of_kind(TokenKind.UNUSED):
        emitted[unused] = 0
    return bytes(emitted)


def _reach_of_bpe(model: BPE, kernel: BpeModel) -> Reach | None:
    tokens, usable = kernel.tokens, kernel.symbols.usable
    if not kernel.joins_text:
        return None
    if kernel.symbols.spells_everything():
        return Reach(tokens, usable, bytes(PLANE + 1), 0)
    if model.prefix or model.suffix:
        return None
    if model.byte_level:
        known = _spelled_by_bytes(tokens, usable)
    else:
        known = single_characters(tokens, _emitted(tokens, usable))
    dropped = model.unknown_id is None and not kernel.symbols.falls_back_late
    return Reach(tokens, usable, _without_unknown(known, model), 2 if dropped else 1)


def _spelled_by_bytes(tokens: Tokens, usable: bytes) -> bytearray:
    found = [tokens.find(bytes([byte])) for byte in range(256)]
    has = bytes(token is not None and usable[token] for token in found)
    beyond_ascii = all(has[0x80:0xC0]) and all(has[0xC2:0xF0])
    return bytearray(has[:0x80] + bytes([beyond_ascii]) * (PLANE - 0x80) + b"\0")


def _reach_of_unigram(model: Unigram, tokens: Tokens, hidden: Collection[int]) -> Reach:
    usable = _usable(tokens, hidden)
    known = single_characters(tokens, _emitted(tokens, usable))
    lacks_scripts = not model.byte_fallback and known.count(1) < _SMALL_ALPHABET
    return Reach(tokens, usable, _without_unknown(known, model), 1, lacks_scripts)


def _without_unknown(known: bytearray, model: BPE | Unigram) -> bytes:
    """The unknown token's own text may fuse with an unknown neighbour, so its ends are unknown."""
    if model.unknown_id is not None and model.vocabulary.kinds[model.unknown_id] in _MATCHING_KINDS:
        text = model.vocabulary[model.unknown_id].decode(errors="replace")
        for character in text[:1] + text[-1:]:
            known[min(ord(character), PLANE)] = 0
    return bytes(known)
