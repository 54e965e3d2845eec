"""Offsets, word ids and type ids: what `Tokenizer.analyze` runs."""

from collections.abc import Mapping
from typing import Any

from tokenloom.definition import BPE, Precompiled, SentencePieceNormalizer, Unigram, WordPiece
from tokenloom.engine.assembly import Engine
from tokenloom.engine.cuts import splits_text
from tokenloom.engine.properties import property_set
from tokenloom.kernels.aligner import Aligner
from tokenloom.kernels.analyzer import Analyzer, Encoding
from tokenloom.kernels.charsets import CharSet

__all__ = ["Analyzer", "Encoding", "build_analyzer"]


def analyze(
    tok: Any,
    text: Any,
    pair: Any,
    *,
    add_special_tokens: bool,
    parse_special_tokens: Any,
    offsets: str,
) -> Encoding:
    return analyzer_of(tok).analyze(text, pair, add_special_tokens, parse_special_tokens, offsets)


def analyzer_of(tok: Any) -> Analyzer:
    analyzer: Analyzer = vars(tok).get("_analyzer") or vars(tok).setdefault(
        "_analyzer", build_analyzer(tok.engine, tok._names)
    )
    return analyzer


def build_analyzer(engine: Engine, names: Mapping[int, str]) -> Analyzer:
    return Analyzer(engine, build_aligner(engine), names)


def build_aligner(engine: Engine) -> Aligner:
    definition, model = engine.definition, engine.definition.model
    template = definition.template
    prefix = model.prefix if isinstance(model, BPE | WordPiece) else ""
    suffix = model.suffix if isinstance(model, BPE) else ""
    steps = set(map(type, definition.normalizers))
    sentencepiece = SentencePieceNormalizer in steps
    one_piece = not splits_text(definition)
    falls_back_by_run = isinstance(model, Unigram) and model.dialect == "tokenizers"
    lone_specials = any(len(token) == 1 for token in engine.special_ids)
    spaces = property_set("space") | CharSet.of("Ġ") if template.trim_offsets else None
    map_back = None
    if definition.cleanup is not None:
        from tokenloom.engine.cleanup.offsets import map_back
    return Aligner(
        engine.tokens,
        unknown=model.unknown_id,
        prefix_size=len(prefix.encode()),
        suffix_size=len(suffix.encode()),
        byte_level=isinstance(model, BPE) and model.byte_level,
        # A byte token stands for just its own byte of the text.
        plain_bytes=not (prefix or suffix or falls_back_by_run),
        # The piece of an unknown token is its text.
        spells_unknown=sentencepiece or isinstance(model, Unigram),
        # An unknown token is a run of characters that are no token, which shows without the model.
        unknown_runs=isinstance(model, Unigram)
        and not (model.byte_fallback or lone_specials or template.trim_offsets),
        one_piece=one_piece,
        # SentencePiece has no words, so a token that starts with ▁ starts one.
        marks_words=sentencepiece and one_piece,
        # What a segment starts with can shift all of its origins.
        may_lag=Precompiled in steps,
        trimmed_spaces=spaces,
        map_back=map_back,
    )
