"""tokenizer.json: version 1.0 as tokenizers 0.x reads it, and version 2.0 as 1.x saves it."""

from dataclasses import replace

from tokenloom.definition import AddedToken, ByteAlphabet, Definition, TokenKind
from tokenloom.formats.added import PieceIndex, add_tokens
from tokenloom.formats.file import File, Options
from tokenloom.formats.node import Node
from tokenloom.formats.tokenizer_json.model import fold_byte_alphabet, open_model, read_model
from tokenloom.formats.tokenizer_json.steps import read_decoders, read_normalizers, read_splitters
from tokenloom.formats.tokenizer_json.template import read_marker_roles, read_template

NAME = "tokenizer.json"
OPTIONS = ()

_ROLES = ("bos", "eos", "unk", "pad", "sep", "cls", "mask")


def recognises(file: File) -> bool:
    # In a vocab.json, "model" is a token and its value a number.
    return file.fields.get("model", b"").startswith(b"{")


def read(file: File, options: Options) -> Definition:
    root = Node.parse(file, "", file.fields, "model")
    root.choice("version", dict.fromkeys(["1.0", "2.0"]), "1.0")
    model_node = open_model(file)
    model, tokens = read_model(model_node)
    normalizers = read_normalizers(root)
    splitters = read_splitters(root, normalizers)
    if model_node.get("byte_level", bool, False):
        splitters.append(ByteAlphabet())
    byte_level = splitters[-1:] == [ByteAlphabet()]
    index = PieceIndex(model, tokens)
    definition = Definition(
        model,
        normalizers,
        tuple(splitters),
        template=read_template(root),
        decoders=read_decoders(root, model, byte_level),
    )
    listed = root.children("added_tokens") if "added_tokens" in root else []
    added = [_added_token(token) for token in listed]
    entry_count = len(model.vocabulary) - model.vocabulary.kinds.count(TokenKind.ABSENT)
    definition = add_tokens(definition, added, first_id=entry_count, index=index)
    definition = replace(definition, roles=_roles(root, definition, index))
    if byte_level and (folded := fold_byte_alphabet(model, tokens)):
        return replace(definition, model=folded, splitters=tuple(splitters[:-1]))
    return definition


def _added_token(token: Node) -> AddedToken:
    return AddedToken(
        token.get("content", str),
        token.get("id", int),
        special=token.get("special", bool),
        normalized=token.get("normalized", bool),
        lstrip=token.get("lstrip", bool),
        rstrip=token.get("rstrip", bool),
        single_word=token.get("single_word", bool),
    )


def _roles(root: Node, definition: Definition, index: PieceIndex) -> tuple[tuple[str, int], ...]:
    named: dict[str, str | None] = {}
    if root.get("padding", dict, None):
        named["pad"] = root.child("padding").get("pad_token", str, None)
    if root.get("role_to_token", dict, None):
        listed = root.child("role_to_token")
        named |= {r: listed.get(f"{r}_token", str, None) for r in _ROLES if f"{r}_token" in listed}
    roles: dict[str, int | None] = {"unk": definition.model.unknown_id, **read_marker_roles(root)}
    added = {token.content: token.id for token in definition.added_tokens}
    roles |= {role: added.get(piece, index.find(piece)) for role, piece in named.items() if piece}
    return tuple((role, found) for role in _ROLES if (found := roles.get(role)) is not None)
