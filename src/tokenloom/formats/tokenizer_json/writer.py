"""Write a tokenizer.json, version 1.0, which every release of tokenizers reads."""

import json
from dataclasses import replace
from functools import partial
from itertools import count

from tokenloom.definition import BPE, AddedToken, ByteAlphabet, Definition, TokenKind, Unigram
from tokenloom.definition.alphabet import read_bytes
from tokenloom.formats.conversion import Conversion
from tokenloom.formats.tokenizer_json import step_writers as steps
from tokenloom.formats.tokenizer_json.model_writers import write_model
from tokenloom.kernels.reading.vocabularies import repeats, revise, to_alphabet
from tokenloom.kernels.tokens import Tokens
from tokenloom.kernels.writing.output import Output

_ADDED_FIELDS = ("id", "content", "single_word", "lstrip", "rstrip", "normalized", "special")
_dump = json.JSONEncoder(ensure_ascii=False).encode


def write(definition: Definition, conversion: Conversion) -> memoryview:
    model = definition.model
    byte_level = isinstance(model, BPE) and model.byte_level
    pieces = _pieces(definition, byte_level)
    added = _added_tokens(definition, conversion)
    if not _numbered_alike(added, pieces):
        pieces = _with_added(definition, pieces, added, conversion)
    normalizers = [s for n in definition.normalizers for s in steps.write_normalizer(n, conversion)]
    splitters = [*definition.splitters, *[ByteAlphabet()] * byte_level]
    decoders = [s for n in definition.decoders or () for s in steps.write_decoder(n, conversion)]
    if definition.decoders == ():
        decoders = [steps.typed("Fuse")]
    names = _slot_names(definition, pieces, added)
    listed = [{name: getattr(token, name) for name in _ADDED_FIELDS} for token in added]
    root = {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": _dump(listed).encode(),
        "normalizer": steps.sequence("normalizers", normalizers),
        "pre_tokenizer": steps.sequence(
            "pretokenizers", steps.write_splitters(splitters, conversion)
        ),
        "post_processor": steps.sequence(
            "processors", steps.write_template(definition.template, names)
        ),
        "decoder": steps.sequence("decoders", decoders),
        "model": partial(_write, write_model(definition, pieces, conversion), indent="  "),
    }
    out = Output(2 * len(pieces.vocabulary.data) + 48 * len(pieces.vocabulary))
    _write(root, out, indent="")
    out.add(b"\n")
    return out.finish()


def _write(value: object, out: Output, indent: str | None = None) -> None:
    """`bytes` are JSON already, and a callable writes itself. `indent` gives a member a line."""
    if isinstance(value, dict):
        out.add(b"{")
        for at, (name, member) in enumerate(value.items()):
            space = " " * bool(at) if indent is None else f"\n{indent}  "
            out.add(f"{',' * bool(at)}{space}{_dump(name)}: ".encode())
            _write(member, out)
        out.add(b"}" if indent is None else f"\n{indent}}}".encode())
    elif isinstance(value, list):
        out.add(b"[")
        for at, item in enumerate(value):
            out.add(b", " * bool(at))
            _write(item, out)
        out.add(b"]")
    elif callable(value):
        value(out)
    else:
        out.add(value if isinstance(value, bytes) else _dump(value).encode())


def _pieces(definition: Definition, byte_level: bool) -> Tokens:
    """The vocabulary as the file spells it. What the file leaves out is ABSENT."""
    vocabulary = definition.model.vocabulary
    if byte_level:
        vocabulary = to_alphabet(Tokens(vocabulary))
    kinds = bytearray(vocabulary.kinds)
    for literal in vocabulary.ids_of_kind(TokenKind.LITERAL):
        kinds[literal] = TokenKind.CONTROL
    pieces = Tokens(replace(vocabulary, kinds=bytes(kinds)))
    pieces.require_text()
    # Only Unigram's vocabulary is a list, which may repeat a token.
    for repeated in () if isinstance(definition.model, Unigram) else repeats(pieces):
        kinds[repeated] = TokenKind.ABSENT
    distinct: Tokens = revise(pieces, kinds, {})
    return distinct


def _added_tokens(definition: Definition, conversion: Conversion) -> list[AddedToken]:
    vocabulary = definition.model.vocabulary
    user_defined = [
        AddedToken(vocabulary[i].decode(), i)
        for i in vocabulary.ids_of_kind(TokenKind.USER_DEFINED)
    ]
    if user_defined:
        conversion.lose("user-defined pieces would become added tokens, which match differently")
    if definition.normalizers and any(t.normalized and t.verbatim for t in definition.added_tokens):
        conversion.lose("tokenizers would normalize the added tokens themselves")
    by_id = {token.id: token for token in definition.added_tokens}
    if len(by_id) < len(definition.added_tokens):
        conversion.lose("tokenizers matches only one of two added tokens that share an id")
    by_id = {token.id: token for token in user_defined} | by_id
    return [by_id[i] for i in sorted(by_id)]


def _numbered_alike(added: list[AddedToken], pieces: Tokens) -> bool:
    """Whether tokenizers, which ignores the written ids, would arrive at them."""
    kinds = pieces.vocabulary.kinds
    unused = count(len(kinds) - kinds.count(TokenKind.ABSENT))
    found = (pieces.find(token.content.encode()) for token in added)
    return [next(unused) if i is None else i for i in found] == [token.id for token in added]


def _with_added(
    definition: Definition, pieces: Tokens, added: list[AddedToken], conversion: Conversion
) -> Tokens:
    """Pin the added tokens' ids by listing them in the vocabulary, where no merge leads to them."""
    model = definition.model
    if isinstance(model, Unigram):
        conversion.lose("tokenizers would give the added tokens other ids")
        return pieces
    kinds = bytearray(pieces.vocabulary.kinds.ljust(added[-1].id + 1, b"\0"))
    pinned = [t for t in added if not kinds[t.id] and pieces.find(t.content.encode()) is None]
    for token in pinned:
        kinds[token.id] = TokenKind.CONTROL
    pieces = revise(pieces, kinds, {token.id: token.content.encode() for token in pinned})
    if not _numbered_alike(added, pieces):
        conversion.lose("tokenizers would give the added tokens other ids")
    for token in pinned:
        respelled = read_bytes(token.content) not in (None, token.content.encode())
        reaches_model = definition.normalizers or token.single_word or respelled
        found_whole = not isinstance(model, BPE) or model.whole_words or len(token.content) == 1
        if reaches_model and found_whole:
            conversion.lose("the added tokens need a place in the vocabulary, where text may match")
    return pieces


def _slot_names(definition: Definition, pieces: Tokens, added: list[AddedToken]) -> dict[int, str]:
    """A distinct name for each id in the template: its token, unless it has none of its own."""
    slots = definition.template.single + definition.template.pair
    contents = {token.id: token.content for token in added}
    ids: dict[str, int] = {}
    for i in dict.fromkeys(slot.content for slot in slots if isinstance(slot.content, int)):
        name = contents.get(i, pieces.vocabulary[i].decode() if i < len(pieces.vocabulary) else "")
        while not name or name in ids:
            name += f"<id {i}>"
        ids[name] = i
    return {i: name for name, i in ids.items()}
