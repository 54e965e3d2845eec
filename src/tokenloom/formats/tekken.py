"""Mistral's Tekken JSON: tiktoken ranks, shifted up past a block of special tokens."""

from operator import attrgetter

from tokenloom.definition import Definition, TokenKind, Vocabulary
from tokenloom.formats import tiktoken
from tokenloom.formats.file import File, Options
from tokenloom.formats.node import Node
from tokenloom.kernels.reading.vocabularies import repeats
from tokenloom.kernels.tokens import Tokens

NAME = "Tekken"
OPTIONS = ()

# Files up to v7 list no special tokens, and mean these.
_IMPLIED = (
    *("<unk>", "<s>", "</s>", "[INST]", "[/INST]", "[AVAILABLE_TOOLS]", "[/AVAILABLE_TOOLS]"),
    *("[TOOL_RESULTS]", "[/TOOL_RESULTS]", "[TOOL_CALLS]", "[IMG]", "<pad>", "[IMG_BREAK]"),
    *("[IMG_END]", "[PREFIX]", "[MIDDLE]", "[SUFFIX]", "[SYSTEM_PROMPT]", "[/SYSTEM_PROMPT]"),
    "[TOOL_CONTENT]",
)
_IMPLYING_VERSIONS = ("v1", "v2", "v3", "v7")
_ROLES = {"unk": "<unk>", "bos": "<s>", "eos": "</s>", "pad": "<pad>"}


def recognises(file: File) -> bool:
    return "vocab" in file.fields and file.fields.get("config", b"").startswith(b"{")


def read(file: File, options: Options) -> Definition:
    root = Node.parse(file, "", file.fields, "vocab")
    settings = root.child("config")
    size, shift = (
        settings.token_id(name, settings.get(name, int))
        for name in ("default_vocab_size", "default_num_special_tokens")
    )
    if size < shift + 256:
        raise settings.malformed("default_vocab_size", "it leaves no room for the 256 bytes")
    special = _special_tokens(root, shift)
    ranked = _ranked_tokens(file, size - shift)
    # As gaps, the special ids cannot be reached by merging.
    vocabulary = Vocabulary.from_tokens(
        [b""] * shift + ranked, kinds=bytes(shift) + bytes([TokenKind.NORMAL]) * len(ranked)
    )
    if repeated := repeats(Tokens(vocabulary)):
        raise file.malformed(
            f"vocab[{repeated[0] - shift}]", "the token is listed again further on"
        )
    roles = {role: special[token] for role, token in _ROLES.items() if token in special}
    pattern = settings.get("pattern", str)
    return tiktoken.assemble(vocabulary, pattern, special, tuple(roles.items()))


def _special_tokens(root: Node, count: int) -> dict[str, int]:
    if root.members.get("special_tokens") is not None:
        listed = root.children("special_tokens")
        for rank, entry in enumerate(listed):
            if entry.get("rank", int) != rank:
                raise entry.malformed("rank", f"expected {rank}")
        names = [entry.get("token_str", str) for entry in listed]
    elif root.child("config").get("version", str) in _IMPLYING_VERSIONS:
        names = list(_IMPLIED)
    else:
        raise root.malformed("special_tokens", "the field is missing")
    names += [f"<SPECIAL_{rank}>" for rank in range(len(names), count)]
    ranks = {name: rank for rank, name in enumerate(names) if name}
    if not len(ranks) == len(names) == count:
        raise root.malformed("special_tokens", f"expected at most {count}, distinct and not empty")
    return ranks


def _ranked_tokens(file: File, count: int) -> list[bytes]:
    import msgspec

    class Entry(msgspec.Struct, gc=False):
        rank: int
        token_bytes: bytes

    try:
        entries = msgspec.json.decode(file.fields["vocab"], type=list[Entry])[:count]
    except (msgspec.DecodeError, RecursionError) as error:
        raise file.malformed("vocab", str(error).replace("`$[", "`vocab[")) from None
    if len(entries) < count:
        raise file.malformed("vocab", f"it has {len(entries):,} tokens, and config needs {count:,}")
    if list(map(attrgetter("rank"), entries)) != list(range(count)):
        wrong = next(rank for rank, entry in enumerate(entries) if entry.rank != rank)
        raise file.malformed(f"vocab[{wrong}].rank", f"expected {wrong}")
    return list(map(attrgetter("token_bytes"), entries))
