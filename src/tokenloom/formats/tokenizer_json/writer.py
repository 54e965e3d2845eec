"""Write a tokenizer.json, version 1.0, which every release of tokenizers reads."""

from itertools import compress, count, pairwise

from tokenloom.definition import (
    BPE,
    AddedToken,
    ByteAlphabet,
    Definition,
    TokenKind,
    Unigram,
    Vocabulary,
)
from tokenloom.definition.alphabet import read_bytes, spell_bytes
from tokenloom.formats.conversion import Conversion
from tokenloom.formats.tokenizer_json import step_writers as steps
from tokenloom.formats.tokenizer_json.model_writers import Verbatim, dump, write_model

_ADDED_FIELDS = ("id", "content", "single_word", "lstrip", "rstrip", "normalized", "special")


def write(definition: Definition, conversion: Conversion) -> bytes:
    model = definition.model
    byte_level = isinstance(model, BPE) and model.byte_level
    pieces = _pieces(definition, byte_level)
    added = _added_tokens(definition, conversion)
    if not _numbered_alike(added, pieces):
        pieces = _with_added(definition, pieces, added, conversion)
    named = pieces | {token.id: token.content for token in added}
    normalizers = [s for n in definition.normalizers for s in steps.write_normalizer(n, conversion)]
    splitters = [*definition.splitters, *[ByteAlphabet()] * byte_level]
    decoders = [s for n in definition.decoders or () for s in steps.write_decoder(n, conversion)]
    if definition.decoders == ():
        decoders = [steps.typed("Fuse")]
    root = {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [{name: getattr(t, name) for name in _ADDED_FIELDS} for t in added],
        "normalizer": steps.sequence("normalizers", normalizers),
        "pre_tokenizer": steps.sequence(
            "pretokenizers", steps.write_splitters(splitters, conversion)
        ),
        "post_processor": steps.sequence(
            "processors", steps.write_template(definition.template, named)
        ),
        "decoder": steps.sequence("decoders", decoders),
        "model": _lines(write_model(definition, pieces, conversion), "  "),
    }
    return f"{_lines(root, '')}\n".encode()


def _lines(members: steps.Json, indent: str) -> Verbatim:
    lines = (f"{indent}  {dump(name)}: {dump(value)}" for name, value in members.items())
    return Verbatim("{\n" + ",\n".join(lines) + f"\n{indent}}}")


def _pieces(definition: Definition, byte_level: bool) -> dict[int, str]:
    vocabulary = definition.model.vocabulary
    if isinstance(definition.model, Unigram):  # A list, which may repeat a token.
        return dict(enumerate(map(bytes.decode, vocabulary)))
    spelled = _spell_all(vocabulary) if byte_level else map(bytes.decode, vocabulary)
    numbered = compress(zip(spelled, count(), strict=False), vocabulary.kinds)
    return dict(sorted((i, piece) for piece, i in dict(numbered).items()))


def _spell_all(vocabulary: Vocabulary) -> list[str]:
    text, starts = spell_bytes(vocabulary.data), memoryview(vocabulary.starts).cast("I")
    pieces = [text[start:end] for start, end in pairwise(starts)]
    for token in vocabulary.ids_of_kind(TokenKind.LITERAL):
        pieces[token] = vocabulary[token].decode()
    return pieces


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


def _numbered_alike(added: list[AddedToken], pieces: dict[int, str]) -> bool:
    """Whether tokenizers, which ignores the written ids, would arrive at them."""
    ids = {piece: i for i, piece in pieces.items()}
    unused = count(len(pieces))
    return all(t.id == (ids[t.content] if t.content in ids else next(unused)) for t in added)


def _with_added(
    definition: Definition, pieces: dict[int, str], added: list[AddedToken], conversion: Conversion
) -> dict[int, str]:
    """Pin the added tokens' ids by listing them in the vocabulary, where no merge leads to them."""
    model = definition.model
    known = set(pieces.values())
    pinned = [token for token in added if token.id not in pieces and token.content not in known]
    pieces = dict(sorted((pieces | {token.id: token.content for token in pinned}).items()))
    if isinstance(model, Unigram) or not _numbered_alike(added, pieces):
        conversion.lose("tokenizers would give the added tokens other ids")
    for token in pinned:
        respelled = read_bytes(token.content) not in (None, token.content.encode())
        reaches_model = definition.normalizers or token.single_word or respelled
        found_whole = not isinstance(model, BPE) or model.whole_words or len(token.content) == 1
        if reaches_model and found_whole:
            conversion.lose("the added tokens need a place in the vocabulary, where text may match")
    return pieces
