"""BERT's vocab.txt: a WordPiece token a line."""

import re

from tokenloom.definition import (
    AddedToken,
    BertNormalizer,
    Definition,
    Punctuation,
    Slot,
    Template,
    Vocabulary,
    WhitespaceSplit,
    WordPiece,
    WordPieceDecoder,
)
from tokenloom.formats.file import File, Options
from tokenloom.formats.node import Node
from tokenloom.formats.pieces import index_text
from tokenloom.formats.settings import class_name, read_settings, role_contents
from tokenloom.kernels.reading.entries import EntryError
from tokenloom.kernels.reading.lists import read_lines

NAME = "vocab.txt"
OPTIONS = ("preset",)

_MARKERS = {role: f"[{role.upper()}]" for role in ("unk", "sep", "pad", "cls", "mask")}
# The classes of transformers that run BERT's pipeline. Others split words in ways of their own.
_CLASSES = (
    *("", "Bert", "ConvBert", "DistilBert", "DPRContextEncoder", "DPRQuestionEncoder", "DPRReader"),
    *("Electra", "LayoutLM", "Lxmert", "MobileBert", "MPNet", "Realm", "RetriBert", "SqueezeBert"),
)


def recognises(file: File) -> bool:
    return re.search(rb"(?m)^(?:\[UNK\]|##\S+)[ \t\r]*$", file.data) is not None


def read(file: File, options: Options) -> Definition:
    try:
        vocabulary = read_lines(file.text)
    except EntryError as error:
        raise file.malformed(*error.args) from None
    settings = read_settings(file)
    if options.preset is None:
        _check_pipeline(settings)
        lowercase = settings.get("do_lower_case", bool, None)
    else:
        lowercase = options.choose_preset(file, ("uncased", "cased")) == "uncased"
    if lowercase is None:
        lowercase = is_uncased(vocabulary)
    normalizer = BertNormalizer(
        space_chinese=settings.get("tokenize_chinese_chars", bool, True),
        strip_accents=settings.get("strip_accents", bool, lowercase),
        lowercase=lowercase,
    )
    tokens = index_text(file, "", vocabulary)
    markers = _MARKERS | role_contents(settings)
    found = {role: tokens.find(content.encode()) for role, content in markers.items()}
    if found["unk"] is None:
        raise file.malformed("", f"no line holds the unknown token {markers['unk']}")
    roles = {role: token_id for role, token_id in found.items() if token_id is not None}
    return assemble(vocabulary, normalizer, roles, class_name(settings) == "MPNet")


def is_uncased(vocabulary: Vocabulary) -> bool:
    """A cased vocabulary has capitals in the middle of words, and also alone."""
    return re.search(rb"##[A-Z]", vocabulary.data) is None


def assemble(
    vocabulary: Vocabulary,
    normalizer: BertNormalizer,
    roles: dict[str, int],
    doubles_separator: bool = False,
) -> Definition:
    """BERT's pipeline. Each token with a role is special."""
    template = Template()
    if "cls" in roles and "sep" in roles:
        first = Slot(roles["cls"]), Slot("A"), Slot(roles["sep"])
        second = Slot("B", 1), Slot(roles["sep"], 1)
        template = Template(first, first + first[2:] * doubles_separator + second)
    special = sorted(set(roles.values()))
    return Definition(
        WordPiece(vocabulary, roles.get("unk")),
        normalizers=(normalizer,),
        splitters=(WhitespaceSplit(), Punctuation()),
        added_tokens=tuple(AddedToken(vocabulary[i].decode(), i, special=True) for i in special),
        template=template,
        decoders=(WordPieceDecoder(),),
        roles=tuple(roles.items()),
    )


def _check_pipeline(settings: Node) -> None:
    advice = "Pass `preset=` as 'cased' or 'uncased' to run BERT's all the same"
    if class_name(settings) not in _CLASSES:
        name = settings.get("tokenizer_class", str)
        raise settings.unsupported("tokenizer_class", f"{name!r} has its own pipeline. {advice}")
    if not settings.get("do_basic_tokenize", bool, True):
        raise settings.unsupported("do_basic_tokenize", f"this is another pipeline. {advice}")
    if any(word not in _MARKERS.values() for word in settings.get("never_split", list, [])):
        raise settings.unsupported("never_split", f"this is another pipeline. {advice}")
