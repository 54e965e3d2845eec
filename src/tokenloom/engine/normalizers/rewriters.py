"""Builds the kernels for each normalizer step."""

from collections.abc import Sequence
from functools import cache
from typing import assert_never

from tokenloom.definition import (
    BertNormalizer,
    ByteAlphabet,
    Lowercase,
    Nmt,
    Normalizer,
    Precompiled,
    Prepend,
    Replace,
    SentencePieceNormalizer,
    Strip,
    StripAccents,
    UnicodeForm,
)
from tokenloom.engine.normalizers import data
from tokenloom.engine.patterns import compile_pattern, pattern_reach
from tokenloom.engine.properties import property_set
from tokenloom.errors import DefinitionError
from tokenloom.kernels.charsets import ASCII, CharSet
from tokenloom.kernels.normalizers.ends import Prepender, Stripper
from tokenloom.kernels.normalizers.forms import NormalForm
from tokenloom.kernels.normalizers.mapping import MAX_IMAGE_BYTES, CharMap, Mark
from tokenloom.kernels.normalizers.precompiled import CLASSES, ClusterMap
from tokenloom.kernels.normalizers.replacer import Replacer
from tokenloom.kernels.normalizers.sentencepiece import SentencePieceRewriter
from tokenloom.kernels.normalizers.spelling import ByteSpeller, FinalSigma
from tokenloom.kernels.normalizers.step import Chain, Rewriter, normalize
from tokenloom.kernels.normalizers.tables import CharTable, Images, spell_out


def build_rewriters(steps: Sequence[Normalizer]) -> list[Rewriter]:
    return [rewriter for step in steps for rewriter in _rewriters(step)]


def _rewriters(step: Normalizer) -> list[Rewriter]:
    match step:
        case UnicodeForm(form):
            return [_normal_form(form)]
        case Lowercase(final_sigma=True):
            sigma = FinalSigma(property_set("Cased"), data.members("case_ignorable"))
            return [sigma, _lowercase()]
        case Lowercase():
            return [_lowercase()]
        case StripAccents():
            return [_deleting("marks")]
        case BertNormalizer():
            return [_bert(step)]
        case Nmt():
            return [CharMap(_cleaned(CharTable(), "nmt"))]
        case Strip(left, right):
            return [Stripper(property_set("space"), left, right)]
        case Replace():
            return [_replacer(step)]
        case Prepend(text, even_if_emptied):
            return [Prepender(text.encode(), even_if_emptied)]
        case Precompiled(charsmap):
            classes = {name: data.members(f"cluster.{name}") for name in CLASSES}
            return [ClusterMap(data.read_charsmap(charsmap), classes)]
        case SentencePieceNormalizer():
            return [SentencePieceRewriter(step, data.read_charsmap(step.charsmap))]
        case ByteAlphabet():
            return [ByteSpeller()]
        case _:
            assert_never(step)


@cache
def _normal_form(form: str) -> Rewriter:
    if form not in ("NFC", "NFD", "NFKC", "NFKD"):
        raise DefinitionError(f"{form!r} is not a Unicode normal form: NFC, NFD, NFKC or NFKD")
    parts = CharTable()
    parts.assign(data.images(form.replace("C", "D")))
    for rank in data.entry("ranks"):
        parts.mark(data.members(f"rank{rank}"), rank)
    changes, joins = data.members(form), data.members(f"{form}.joins")
    if "D" in form:
        return NormalForm(parts, b"", changes | data.SYLLABLES, joins, CharSet())
    return NormalForm(parts, data.entry("pairs"), changes, joins, data.members("seconds"))


def _mapping(images: Images) -> Rewriter:
    table = CharTable()
    table.assign(images)
    return CharMap(table)


@cache
def _lowercase() -> Rewriter:
    return _mapping(data.images("lowercase"))


def _deleting(name: str) -> Rewriter:
    table = CharTable()
    table.mark(data.members(name), Mark.DELETED)
    return CharMap(table)


def _cleaned(table: CharTable, name: str) -> CharTable:
    table.assign(data.all_becoming(data.members(f"{name}.blanked"), " "))
    table.mark(data.members(f"{name}.deleted"), Mark.DELETED)
    return table


@cache
def _bert(step: BertNormalizer) -> Rewriter:
    """All four stages as one map. It leaves out only the sorting of marks, which shows only in
    the few marks that outlive the stripping: text with one of those takes the stages in turn.
    """
    table = CharTable()
    otherwise = None
    if step.strip_accents:
        stages = [_normal_form("NFD"), _deleting("accents")]
        keys = data.members("NFD") | data.members("accents") | data.SYLLABLES
        if step.lowercase:
            stages.append(_lowercase())
            keys |= data.members("lowercase")
        table.assign(Images(keys, normalize(stages, spell_out(keys)).encode()))
        lasting = data.members("ranked") - data.members("accents")
        table.mark(lasting | data.images("NFD").ending_in(lasting), Mark.CONTEXTUAL)
        unstripped = BertNormalizer(step.clean_text, step.space_chinese, False, False)
        otherwise = Chain([_bert(unstripped), *stages])
    elif step.lowercase:
        table.assign(data.images("lowercase"))
    if step.space_chinese:
        table.mark(data.members("chinese"), Mark.SPACED)
    return CharMap(_cleaned(table, "clean") if step.clean_text else table, otherwise)


def as_images(step: Replace) -> Images | None:
    """The step as a map, if it replaces one given character by a short text."""
    if not isinstance(step.pattern, str) or len(step.pattern) != 1:
        return None
    if len(step.content.encode()) > MAX_IMAGE_BYTES or "\0" in step.content:
        return None
    return data.all_becoming(CharSet.of(step.pattern), step.content)


def _replacer(step: Replace) -> Rewriter:
    if images := as_images(step):
        return _mapping(images)
    reach = pattern_reach(step.pattern)
    replacer = Replacer(compile_pattern(step.pattern), step.content.encode(), reach is None)
    if reach:
        tried = spell_out(reach.first & ASCII)[::2]
        harmless = "".join([c for c in tried if normalize([replacer], c) == c])
        replacer.screen(reach.first, CharSet.of(harmless), reach.inside)
    return replacer
