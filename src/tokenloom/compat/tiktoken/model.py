"""Which encoding each of OpenAI's models uses. Programs may add to the two tables."""

from tokenloom.compat.tiktoken.core import Encoding, UnknownKeyError
from tokenloom.compat.tiktoken.registry import get_encoding
from tokenloom.sources.names import OPENAI_MODELS

_ALL = {name: encoding for encoding, names in OPENAI_MODELS.items() for name in names.split()}
MODEL_TO_ENCODING = {name: encoding for name, encoding in _ALL.items() if name[-1] != "*"}
MODEL_TO_ENCODING["gpt-5"] = _ALL["gpt-5*"]
MODEL_PREFIX_TO_ENCODING = {
    name[:-1]: encoding for name, encoding in _ALL.items() if name[-1] == "*"
}


def encoding_name_for_model(model_name: str) -> str:
    """The name of a model's encoding. Raises KeyError for an unknown model."""
    by_prefix = (
        name for start, name in MODEL_PREFIX_TO_ENCODING.items() if model_name.startswith(start)
    )
    if name := MODEL_TO_ENCODING.get(model_name) or next(by_prefix, None):
        return name
    raise UnknownKeyError(f"no encoding is known for {model_name}. Name one with `get_encoding`")


def encoding_for_model(model_name: str) -> Encoding:
    """A model's encoding. Raises KeyError for an unknown model."""
    return get_encoding(encoding_name_for_model(model_name))
