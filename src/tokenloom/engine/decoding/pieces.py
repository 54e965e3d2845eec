"""The piece that each id stands for, and the ids that `skip_special_tokens` drops."""

from collections.abc import Iterable
from enum import IntFlag
from typing import NamedTuple

from tokenloom import limits
from tokenloom.definition import BPE, Definition, SentencePieceDecoder, TokenKind
from tokenloom.definition.alphabet import read_bytes
from tokenloom.engine.normalizers import build_rewriters
from tokenloom.errors import ArgumentError, ArgumentTypeError, DefinitionError
from tokenloom.kernels.decoding.table import MARK, mark_tokens
from tokenloom.kernels.normalizers.step import normalize
from tokenloom.kernels.tokens import Tokens


class Skip(IntFlag):
    """Why an id may be dropped."""

    ORIGIN = 1
    """The origin library drops it, and so `skip_special_tokens=True` does."""
    CONTROL = 2
    UNKNOWN = 4
    PRIORITY = 8


KINDS = {"control": Skip.CONTROL, "unknown": Skip.UNKNOWN, "priority": Skip.PRIORITY}


class Pieces(NamedTuple):
    marked: bytes
    """A marked piece for each id of the model, and then one for each of `added_ids`."""
    kinds: bytes
    added_ids: list[int]
    flags: dict[int, int]
    """The `Skip` flags of the ids that have any."""

    @property
    def id_count(self) -> int:
        return max(len(self.kinds), max(self.added_ids, default=-1) + 1)

    def id_at(self, index: int) -> int:
        return index if index < len(self.kinds) else self.added_ids[index - len(self.kinds)]


def skip_flags(skip: object) -> int:
    """The flags that a value of `skip_special_tokens` asks for."""
    if isinstance(skip, str):
        raise ArgumentTypeError(f"skip_special_tokens takes a bool or a set, such as {{{skip!r}}}")
    if not isinstance(skip, Iterable):
        return int(bool(skip))
    flags = 0
    for kind in skip:
        if not isinstance(kind, str) or kind not in KINDS:
            raise ArgumentError(f"{kind!r} is no kind of special token: use {', '.join(KINDS)}")
        flags |= KINDS[kind].value
    return flags


def list_pieces(definition: Definition, tokens: Tokens) -> Pieces:
    model = definition.model
    byte_level = isinstance(model, BPE) and model.byte_level
    added = _added_pieces(definition)
    marked = mark_tokens(tokens, byte_level) + b"".join(MARK + p.encode() for p in added.values())
    flags = _flag_kinds(definition)
    # tokenizers skips by piece and not by id, so it misses a token that normalizing changed.
    specials = {token.content for token in definition.added_tokens if token.special}
    dropped = [token_id for token_id, piece in added.items() if piece in specials]
    for content in specials:
        spelled = read_bytes(content) if byte_level else content.encode()
        if spelled and (twin := tokens.find(spelled)) is not None and twin not in added:
            dropped.append(twin)
    dropped += model.vocabulary.ids_of_kind(TokenKind.CONTROL)
    shows_unknown = SentencePieceDecoder in map(type, definition.decoders or ())
    for token_id in dropped:
        if not (shows_unknown and flags.get(token_id) == Skip.UNKNOWN):
            flags[token_id] = flags.get(token_id, 0) | Skip.ORIGIN.value
    return Pieces(marked, model.vocabulary.kinds, list(added), flags)


def _added_pieces(definition: Definition) -> dict[int, str]:
    normalized = any(token.normalized for token in definition.added_tokens)
    rewriters = build_rewriters(definition.normalizers if normalized else ())
    pieces = {}
    for token in definition.added_tokens:
        if not 0 <= token.id < limits.MAX_IDS:
            raise DefinitionError(f"the added token {token.content!r} has the id {token.id}")
        changes = token.normalized and not token.verbatim
        pieces[token.id] = normalize(rewriters, token.content) if changes else token.content
    return pieces


def _flag_kinds(definition: Definition) -> dict[int, int]:
    model = definition.model
    ids_of = model.vocabulary.ids_of_kind
    control, unknown, priority = Skip.CONTROL.value, Skip.UNKNOWN.value, Skip.PRIORITY.value
    flags = dict.fromkeys(ids_of(TokenKind.USER_DEFINED), priority)
    flags |= {token.id: control if token.special else priority for token in definition.added_tokens}
    flags |= dict.fromkeys(ids_of(TokenKind.CONTROL), control)
    flags |= dict.fromkeys(ids_of(TokenKind.UNKNOWN), unknown)
    if model.unknown_id is not None:
        # CLIP names its end-of-text token as the unknown one too.
        roles = {role for role, token_id in definition.roles if token_id == model.unknown_id}
        flags[model.unknown_id] = unknown | (control if roles - {"unk"} else 0)
    return flags
