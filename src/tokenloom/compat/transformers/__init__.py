"""`accelerate`: a tokenizer of transformers that encodes and decodes on tokenloom.

The object keeps its backend, the `tokenizers.Tokenizer`, as the source of truth. Any call that is
not fully understood here, or that fails, is handed back to transformers for its result or error.
"""

from functools import cache, reduce, wraps
from importlib import import_module
from typing import Any, TypeVar

from tokenloom.errors import ArgumentTypeError, MissingExtraError, UnsupportedError

try:
    from transformers import PreTrainedTokenizerBase, TokenizersBackend
except ImportError as error:
    raise MissingExtraError(
        "accelerate needs transformers 5: pip install 'transformers>=5.27,<6'"
    ) from error

from tokenloom.compat.transformers.methods import Accelerated
from tokenloom.compat.transformers.watching import watch_of

__all__ = ["accelerate"]

T = TypeVar("T")

# The methods that each kind of short cut skips, so that a class with its own cannot take it.
_SKIPPED_BY = {
    "_stock_layout": ("_convert_encoding", "set_truncation_and_padding"),
    "_stock_encoding": (
        "_convert_encoding",
        "_encode_plus",
        "_get_padding_truncation_strategies",
        "_switch_to_input_mode",
        "set_truncation_and_padding",
    ),
    "_stock_decoding": ("_decode", "decode"),
    "_stock_lookups": (
        "__getattr__",
        "_convert_token_to_id_with_added_voc",
        "convert_tokens_to_ids",
        "pad_token",
        "pad_token_id",
    ),
}


def accelerate(tokenizer: T) -> T:
    """Make a tokenizer from `AutoTokenizer.from_pretrained` faster, in place, and return it.

    If tokenloom cannot run it, this raises `UnsupportedError` and leaves it as it was.
    """
    name = type(tokenizer).__name__
    if not isinstance(tokenizer, PreTrainedTokenizerBase):
        raise ArgumentTypeError(f"expected a tokenizer of transformers, not {name}")
    if not isinstance(tokenizer, TokenizersBackend):
        raise UnsupportedError(f"{name} does not run on the tokenizers library, so it stays as is")
    watch_of(tokenizer.backend_tokenizer).compile(tokenizer.backend_tokenizer)
    if not isinstance(tokenizer, Accelerated):
        original: Any = type(tokenizer)
        tokenizer.__class__ = _accelerated_class(original)
    return tokenizer


@cache
def _accelerated_class(original: Any) -> Any:
    """A subclass in which the model's own methods come before ours, and ours before the stock."""

    @wraps(original.save_pretrained)
    def save_pretrained(self: Any, *args: Any, **kwargs: Any) -> Any:
        # For a custom class, transformers saves the source file of the object's class.
        plain = object.__new__(original)
        plain.__dict__ = self.__dict__
        return plain.save_pretrained(*args, **kwargs)

    members: dict[str, Any] = {
        "__doc__": original.__doc__,
        "__module__": __name__,
        # Pickle asks this module for the class by this name.
        "__qualname__": f"{original.__module__}:{original.__qualname__}".replace(".", "/"),
        "save_pretrained": save_pretrained,
    }
    for flag, methods in _SKIPPED_BY.items():
        members[flag] = all(
            getattr(original, method, None) is getattr(TokenizersBackend, method, None)
            for method in methods
        )
    if original is TokenizersBackend:
        return type(original.__name__, (Accelerated,), members)
    # `from_pretrained` builds another pipeline for a class that has no `__init__` of its own.
    if "__init__" in vars(original):
        members["__init__"] = original.__init__
    return type(original.__name__, (original, Accelerated), members)


def __getattr__(name: str) -> Any:
    module, _, path = name.replace("/", ".").partition(":")
    if not path:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _accelerated_class(reduce(getattr, path.split("."), import_module(module)))
