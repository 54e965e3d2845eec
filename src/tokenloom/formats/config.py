"""What the files that transformers saves beside a vocabulary add to it."""

from collections.abc import Iterator
from dataclasses import replace

from tokenloom import formats
from tokenloom.definition import AddedToken, Definition, Slot, Template, TokenKind
from tokenloom.formats.added import PieceIndex, add_tokens
from tokenloom.formats.file import File, Folder
from tokenloom.formats.node import Node
from tokenloom.formats.settings import ROLES, class_name, read_settings, read_token, role_contents

_TEMPLATE_FOLDER = "additional_chat_templates"
# These formats state their own added tokens and template in full.
_COMPLETE = ("tokenizer.json", ".loom", "GGUF")


def wrapping(first: int | None, last: int | None) -> Template:
    """Put these around each text, as `add_bos_token` and `add_eos_token` do."""

    def wrap(text: Slot) -> tuple[Slot, ...]:
        contents = (first, text.content, last)
        return tuple(Slot(content, text.type_id) for content in contents if content is not None)

    return Template(wrap(Slot("A")), wrap(Slot("A")) + wrap(Slot("B", 1)))


def apply(definition: Definition, folder: Folder, file: File) -> Definition:
    """Add the roles, further tokens and chat templates that `folder` has beside `file`."""
    settings = read_settings(file)
    # Newer folders keep everything in one file, and transformers then ignores the other two.
    is_old = "added_tokens_decoder" not in settings
    sources = [settings, read_settings(file, "special_tokens_map.json")] if is_old else [settings]
    roles = {role: content for node in sources for role, content in role_contents(node).items()}
    special = {token.content: token for node in sources for token in _special_tokens(node)}
    numbered = _old_tokens(file, special) if is_old else _numbered_tokens(settings)
    is_complete = formats.identify(file).NAME in _COMPLETE
    further = [*sorted(numbered, key=lambda token: token.id)]
    if not is_complete:
        further += _sentinels(settings, len(definition.model.vocabulary), further)
    listed = {token.content for token in further}
    further += [token for token in special.values() if token.content not in listed]
    found = _usual_roles(definition) | dict(definition.roles)
    definition, ids = _add_further(definition, further, is_complete)
    found |= {role: ids[content] for role, content in roles.items()}
    if not is_complete and definition.template == Template():
        ends = (
            found.get(role) if settings.get(f"add_{role}_token", bool, False) else None
            for role in ("bos", "eos")
        )
        definition = replace(definition, template=wrapping(*ends))
    templates = _chat_templates(folder, settings) or definition.chat_templates
    return replace(definition, roles=tuple(found.items()), chat_templates=templates)


def _usual_roles(definition: Definition) -> dict[str, int]:
    """Older folders leave the roles to the defaults of their class in transformers."""
    special = {token.content: token.id for token in definition.added_tokens if token.special}
    usual = [(role, name) for role in ROLES for name in (f"<{role}>", f"[{role.upper()}]")]
    usual = [("bos", "<s>"), ("eos", "</s>"), *usual]
    if [*special] == ["<|endoftext|>"]:
        usual = [(role, "<|endoftext|>") for role in ("bos", "eos", "unk")]
    return {role: special[name] for role, name in usual if name in special}


def _add_further(
    definition: Definition, tokens: list[AddedToken], is_complete: bool
) -> tuple[Definition, dict[str, int]]:
    """Also returns each token's id. A token's own id is -1 if its file gives none."""
    ids = {token.content: token.id for token in definition.added_tokens}
    tokens = [t for t in tokens if t.content not in ids or not (is_complete or t.id < 0)]
    if not tokens:
        return definition, ids
    index = PieceIndex(definition.model)
    kinds = definition.model.vocabulary.kinds
    added = {token.id: token for token in definition.added_tokens}
    placed, unplaced = {}, []
    for token in tokens:
        known = ids.get(token.content, index.find(token.content))
        if known is None:
            is_gap = token.id >= len(kinds) or (token.id >= 0 and not kinds[token.id])
            if is_gap and token.id not in placed and not (is_complete and token.id in added):
                placed[token.id] = token
            else:
                unplaced.append(token)
            continue
        ids[token.content] = known
        if len(token.content) == 1 and known not in added:
            # A pad token such as "!" is also ordinary text, which nothing else could spell.
            unplaced += [replace(token, special=False)] if token.id >= 0 else []
        elif token.special or known in added or kinds[known] != TokenKind.USER_DEFINED:
            unplaced.append(token)
    kept = [token for token in definition.added_tokens if token.id not in placed]
    definition = replace(definition, added_tokens=(*kept, *placed.values()))
    definition = add_tokens(definition, unplaced, index=index)
    return definition, ids | {token.content: token.id for token in definition.added_tokens}


def _special_tokens(node: Node) -> Iterator[AddedToken]:
    for name in (f"{role}_token" for role in ROLES):
        if value := node.members.get(name):
            yield read_token(node, name, value)
    for name in ("additional_special_tokens", "extra_special_tokens"):
        named = node.members.get(name)
        values = named.values() if isinstance(named, dict) else node.get(name, list, [])
        yield from (
            read_token(node, f"{name}[{i}]", value) for i, value in enumerate(values) if value
        )


def _numbered_tokens(settings: Node) -> Iterator[AddedToken]:
    for key, value in settings.get("added_tokens_decoder", dict, {}).items():
        name = f"added_tokens_decoder.{key}"
        number = int(key) if key.isdecimal() and len(key) < 20 else key
        fields = settings.check(name, value, dict)
        yield read_token(settings, name, fields, settings.token_id(name, number))


def _old_tokens(file: File, special: dict[str, AddedToken]) -> Iterator[AddedToken]:
    listing = read_settings(file, "added_tokens.json")
    for content, value in listing.members.items():
        token = special.get(content) or AddedToken(content, 0, normalized=True)
        if listing.check(content, content, str):
            yield replace(token, id=listing.token_id(content, value))


def _sentinels(settings: Node, first_id: int, listed: list[AddedToken]) -> list[AddedToken]:
    """T5's `<extra_id_N>` follow the vocabulary, counting down."""
    if class_name(settings) != "T5" or any(t.content == "<extra_id_0>" for t in listed):
        return []
    count = settings.get("extra_ids", int, 100)
    last = settings.token_id("extra_ids", first_id + count) - 1
    return [AddedToken(f"<extra_id_{n}>", last - n, special=True) for n in range(count)]


def _chat_templates(folder: Folder, settings: Node) -> tuple[tuple[str, str], ...]:
    """Files outrank the field, unless blank. transformers reads them with universal newlines."""
    paths = {"default": "chat_template.jinja"}
    for name in sorted(folder.names(_TEMPLATE_FOLDER)):
        if name.endswith(".jinja"):
            paths[name.removesuffix(".jinja")] = f"{_TEMPLATE_FOLDER}/{name}"
    found = ((name, File.within(folder, path)) for name, path in paths.items())
    if files := [(name, file) for name, file in found if file and file.text.strip()]:
        return tuple((name, file.text.replace("\r\n", "\n")) for name, file in files)
    if isinstance(settings.members.get("chat_template"), list):
        entries = settings.children("chat_template")
        return tuple((entry.get("name", str), entry.get("template", str)) for entry in entries)
    source = settings.get("chat_template", str, "")
    return (("default", source),) if source else ()
