"""GPT-2's pair of files: vocab.json (or encoder.json) with merges.txt (or vocab.bpe)."""

import re
from dataclasses import replace

from tokenloom.definition import (
    BPE,
    GPT2_PATTERN,
    AddedToken,
    ByteLevelDecoder,
    Definition,
    PrefixSpace,
    Regex,
    Slot,
    Split,
    Template,
    UnicodeForm,
)
from tokenloom.formats import clip, tiktoken
from tokenloom.formats.file import File, Options
from tokenloom.formats.node import Node
from tokenloom.formats.pieces import read_merge_lines, read_vocab
from tokenloom.formats.settings import class_name, read_settings
from tokenloom.formats.tiktoken.encodings import PATTERNS
from tokenloom.kernels.reading.vocabularies import to_raw_bytes
from tokenloom.kernels.tokens import Tokens

NAME = "vocab.json"
OPTIONS = ("pattern",)

QWEN2_PATTERN = PATTERNS["llama3"].replace(r"\p{N}{1,3}", r"\p{N}")

_PARTNERS = {"vocab.json": "merges.txt", "encoder.json": "vocab.bpe"}
_ROBERTA_CLASSES = ("Roberta", "Bart", "LED", "Longformer", "Mvp")
_CLASSES = ("", "GPT2", "CodeGen", "Whisper", "Qwen2", "CLIP", *_ROBERTA_CLASSES)
_GPT2_MARKERS = dict.fromkeys(("bos", "eos", "unk"), "<|endoftext|>")
_ROBERTA_MARKERS = {"bos": "<s>", "cls": "<s>", "eos": "</s>", "sep": "</s>"} | {
    role: f"<{role}>" for role in ("unk", "pad", "mask")
}


def recognises(file: File) -> bool:
    return re.match(rb'\s*{\s*"(?:[^"\\]|\\.)*"\s*:\s*\d+\s*[,}]|#version', file.head) is not None


def read(file: File, options: Options) -> Definition:
    vocab_file, merges_file = find_pair(file)
    tokens = read_vocab(vocab_file, "vocab", vocab_file.data)
    merges = read_merge_lines(merges_file, tokens)
    if not merges:
        raise merges_file.malformed("", "it holds no merges")
    settings = read_settings(file)
    family = class_name(settings)
    if family not in _CLASSES and options.pattern is None:
        raise settings.unsupported(
            "tokenizer_class",
            f"{settings.get('tokenizer_class', str)!r} has its own pipeline. If that is "
            "byte-level BPE, pass its split pattern as `pattern=`",
        )
    model = BPE(to_raw_bytes(tokens), merges, byte_level=True)
    start, end = map(tokens.find, map(str.encode, clip.OPENAI_MARKERS))
    if start is not None and end is not None and tokens.find("Ġ</w>".encode()) is not None:
        return clip.assemble(model, start, end, "hf")
    if tokens.find("Ġ".encode()) is None:
        raise vocab_file.unsupported(
            "", "the tokens are not byte-level, and these files do not say how to split text"
        )
    pattern = Regex(QWEN2_PATTERN) if family == "Qwen2" else GPT2_PATTERN
    if options.pattern is not None:
        pattern = Regex(tiktoken.choose_pattern(options.pattern), "fancy")
    adds_space = settings.get("add_prefix_space", bool, False)
    definition = Definition(
        model,
        normalizers=(UnicodeForm("NFC"),) * (family == "Qwen2"),
        splitters=(*[PrefixSpace()] * adds_space, Split(pattern)),
        decoders=(ByteLevelDecoder(),),
    )
    return _add_markers(definition, tokens, settings)


def find_pair(file: File) -> tuple[File, File]:
    """The two names may share a prefix, as gpt2-vocab.json and gpt2-merges.txt do."""
    is_merges = file.head.startswith(b"#")
    partners = {b: a for a, b in _PARTNERS.items()} if is_merges else _PARTNERS
    name = file.name.replace("\\", "/").rpartition("/")[2]
    names = [name[: -len(a)] + b for a, b in partners.items() if name.lower().endswith(a)]
    for other in [*names, *partners.values()]:
        if partner := file.sibling(other):
            return (partner, file) if is_merges else (file, partner)
    raise file.malformed("", f"it needs {[*names, *partners.values()][0]} in the same folder")


def _add_markers(definition: Definition, tokens: Tokens, settings: Node) -> Definition:
    family = class_name(settings)
    is_roberta = family in _ROBERTA_CLASSES or (
        not family and all(tokens.find(m.encode()) is not None for m in _ROBERTA_MARKERS.values())
    )
    markers = _ROBERTA_MARKERS if is_roberta else _GPT2_MARKERS
    found = {role: tokens.find(content.encode()) for role, content in markers.items()}
    roles = {role: token_id for role, token_id in found.items() if token_id is not None}
    added = {
        token_id: AddedToken(markers[role], token_id, special=True, lstrip=role == "mask")
        for role, token_id in roles.items()
    }
    template = Template()
    if "cls" in roles and "sep" in roles:
        _, _, sep = single = Slot(roles["cls"]), Slot("A"), Slot(roles["sep"])
        template = Template(single, (*single, sep, Slot("B"), sep), trim_offsets=True)
    return replace(
        definition,
        added_tokens=tuple(added.values()),
        template=template,
        roles=tuple(roles.items()),
    )
