"""Offsets, word ids and type ids: what `Tokenizer.analyze` runs."""

from dataclasses import replace

from tokenloom.definition import (
    BPE,
    BertNormalizer,
    Precompiled,
    Punctuation,
    SentencePieceNormalizer,
    Unigram,
    WhitespaceSplit,
    WordLevel,
    WordPiece,
)
from tokenloom.engine.assembly import Engine
from tokenloom.engine.cleanup.offsets import map_back
from tokenloom.engine.cuts import splits_text
from tokenloom.engine.properties import property_set
from tokenloom.engine.splitting import build_pipeline
from tokenloom.kernels.charsets import CharSet
from tokenloom.kernels.inputs.aligner import Aligner
from tokenloom.kernels.inputs.analyzer import Analyzer, Encoding
from tokenloom.kernels.inputs.unsplit import UnsplitWalker
from tokenloom.kernels.inputs.walker import Walker

__all__ = ["Analyzer", "Encoding", "build_analyzer"]


def build_analyzer(engine: Engine) -> Analyzer:
    definition = engine.definition
    may_lag = any(isinstance(step, Precompiled) for step in definition.normalizers)
    walkers = _build_walker(engine), _build_unsplit_walker(engine)
    aligner = Aligner(*walkers, may_lag, map_back if definition.cleanup else None)
    return Analyzer(engine, aligner, engine.names)


def _build_unsplit_walker(engine: Engine) -> UnsplitWalker | None:
    definition, model = engine.definition, engine.definition.model
    if not isinstance(model, WordPiece) or model.prefix != "##" or model.unknown_id is None:
        return None
    cleans = [isinstance(s, BertNormalizer) and s.clean_text for s in definition.normalizers]
    is_bert = (
        tuple(definition.splitters) == (WhitespaceSplit(), Punctuation())
        and cleans == [True]
        and not any(token.normalized for token in definition.added_tokens)
        and not definition.template.trim_offsets
    )
    if not is_bert:
        return None
    normalizer = build_pipeline(replace(definition, splitters=()))
    return UnsplitWalker(
        engine.tokens, normalizer, model.unknown_id, property_set("step:punctuation")
    )


def _build_walker(engine: Engine) -> Walker:
    definition, model = engine.definition, engine.definition.model
    template = definition.template
    prefix = model.prefix if isinstance(model, BPE | WordPiece) else ""
    suffix = model.suffix if isinstance(model, BPE) else ""
    sentencepiece = any(
        isinstance(step, SentencePieceNormalizer) for step in definition.normalizers
    )
    one_piece = not splits_text(definition)
    falls_back_by_run = isinstance(model, WordLevel) or (
        isinstance(model, Unigram) and model.dialect == "tokenizers"
    )
    lone_specials = any(len(token) == 1 for token in engine.special_ids)
    spaces = property_set("space") | CharSet.of("Ġ") if template.trim_offsets else CharSet()
    return Walker(
        engine.tokens,
        unknown=model.unknown_id,
        prefix_size=len(prefix.encode()),
        suffix_size=len(suffix.encode()),
        byte_level=isinstance(model, BPE) and model.byte_level,
        # A byte token stands for just its own byte of the text.
        plain_bytes=not (prefix or suffix or falls_back_by_run),
        # Bytes that are no token are dropped, and the offsets after them slide back.
        slides=isinstance(model, BPE)
        and model.byte_level
        and model.unknown_id is None
        and not (model.byte_fallback or prefix),
        # The piece of an unknown token is its text.
        spells_unknown=sentencepiece or isinstance(model, Unigram),
        # An unknown token is a run of characters that are no token, which shows without the model.
        unknown_runs=isinstance(model, Unigram)
        and not (model.byte_fallback or lone_specials or template.trim_offsets),
        one_piece=one_piece,
        # SentencePiece has no words, so a token that starts with ▁ starts one.
        marks_words=sentencepiece and one_piece,
        trimmed_spaces=spaces,
    )
