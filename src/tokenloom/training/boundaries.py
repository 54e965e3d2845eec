"""Where words end, for a pipeline that hands its model the whole text.

If no token spans a place, splitting there changes no id. Training splits, so that it has words
to count, and thereby learns no token that spans one. The tokenizer itself stays unsplit.
"""

from dataclasses import replace
from itertools import islice

from tokenloom.definition import Definition, Regex, Split, TokenKind, WordLevel
from tokenloom.engine.cuts import splits_text
from tokenloom.training.drafts import BYTE_TOKENS

# Finest first: letters apart from the rest, as in SentencePiece, or else only at spaces.
_WORDS = (
    r"[▁ ]*[\p{L}\p{M}]+|[▁ ]*[^▁ \p{L}\p{M}]+|[▁ ]+",
    r"[▁ ]*[^▁ ]+|[▁ ]+",
)


def with_word_boundaries(definition: Definition, *, keep_tokens: bool = False) -> Definition:
    """With `keep_tokens`, only at places that no token of the vocabulary spans."""
    model = definition.model
    if isinstance(model, WordLevel):
        splits = [Split(model.word_start, "merged_with_next")] if model.word_start else []
    elif splits_text(definition):
        splits = []
    else:
        usable = (p for p in _WORDS if not keep_tokens or _spares_tokens(p, definition))
        splits = [Split(Regex(pattern)) for pattern in islice(usable, 1)]
    return replace(definition, splitters=(*definition.splitters, *splits))


def _spares_tokens(pattern: str, definition: Definition) -> bool:
    import regex

    is_word = regex.compile(pattern).fullmatch
    vocabulary = definition.model.vocabulary
    ignored = {*BYTE_TOKENS, *(token.content.encode() for token in definition.added_tokens)}
    return all(
        token in ignored or is_word(token.decode(errors="replace"))
        for token, kind in zip(vocabulary, vocabulary.kinds, strict=True)
        if kind in (TokenKind.NORMAL, TokenKind.USER_DEFINED, TokenKind.UNUSED)
    )
