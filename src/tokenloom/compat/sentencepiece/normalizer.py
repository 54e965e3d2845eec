"""`SentencePieceNormalizer`, for a model's rules or named ones."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from tokenloom import definition
from tokenloom.compat.sentencepiece.conventions import with_snake_case
from tokenloom.compat.sentencepiece.model import Model
from tokenloom.compat.sentencepiece.rules import build_normalizer, charsmap_named
from tokenloom.errors import ArgumentError


@with_snake_case
class SentencePieceNormalizer:
    """Normalizes text by a model's rules, or by named ones."""

    def __init__(
        self,
        model_file: Any = None,
        model_proto: Any = None,
        *,
        rule_name: str | None = None,
        add_dummy_prefix: bool | None = None,
        escape_whitespaces: bool | None = None,
        remove_extra_whitespaces: bool | None = None,
        **unsupported: Any,
    ) -> None:
        if unsupported:
            raise ArgumentError(f"tokenloom does not support {', '.join(unsupported)}")
        if model_file or model_proto:
            model = Model.from_file(model_file) if model_file else Model.from_proto(model_proto)
            step = model.normalizer
        elif rule_name:
            step = definition.SentencePieceNormalizer(charsmap_named(rule_name))
        else:
            raise ArgumentError("give one of model_file, model_proto and rule_name")
        flags: dict[str, Any] = {
            "add_dummy_prefix": add_dummy_prefix,
            "escape_whitespaces": escape_whitespaces,
            "remove_extra_whitespaces": remove_extra_whitespaces,
        }
        self.__setstate__(replace(step, **{k: v for k, v in flags.items() if v is not None}))

    if TYPE_CHECKING:  # the snake_case twins

        def __getattr__(self, name: str) -> Any: ...

    def __getstate__(self) -> definition.SentencePieceNormalizer:
        return self._step

    def __setstate__(self, step: definition.SentencePieceNormalizer) -> None:
        self._step, self._rules = step, build_normalizer(step)

    def Normalize(self, input: Any, with_offsets: bool | None = None) -> Any:
        """The normalized text and, `with_offsets`, where each position came from."""
        return self._rules.normalize(input, with_offsets)
