"""The fields of tokenizer_config.json and its kin that more than one reader needs."""

from tokenloom.definition import AddedToken
from tokenloom.formats.file import File
from tokenloom.formats.node import Node

ROLES = ("bos", "eos", "unk", "sep", "pad", "cls", "mask")


def read_settings(file: File, name: str = "tokenizer_config.json") -> Node:
    """A JSON file beside `file`. One that is absent has no fields."""
    found = file.sibling(name)
    return Node.parse(found, "", found.fields) if found else Node(file, "", {})


def class_name(settings: Node) -> str:
    """`Bert` for BertTokenizerFast. Empty if the class says nothing about the pipeline."""
    name = settings.get("tokenizer_class", str, "").removesuffix("Fast").removesuffix("Tokenizer")
    return "" if name in ("PreTrained", "TokenizersBackend") else name


def role_contents(settings: Node) -> dict[str, str]:
    named = ((role, f"{role}_token") for role in ROLES)
    return {
        role: read_token(settings, name, value).content
        for role, name in named
        if (value := settings.members.get(name))
    }


def read_token(node: Node, name: str, value: object, token_id: int = -1) -> AddedToken:
    """A special token given as its text, or any token given with its flags."""
    if not isinstance(value, dict):
        return AddedToken(node.check(name, value, str), token_id, special=True)
    fields = Node(node.file, node.place(name), value)
    if not (content := fields.get("content", str)):
        raise fields.malformed("content", "the token is empty")
    special = token_id < 0 or fields.get("special", bool, False)
    return AddedToken(
        content,
        token_id,
        special,
        normalized=fields.get("normalized", bool, not special),
        lstrip=fields.get("lstrip", bool, False),
        rstrip=fields.get("rstrip", bool, False),
        single_word=fields.get("single_word", bool, False),
    )
