"""`help()` describes every public name, and docs/api.md agrees with the code."""

import inspect
import re
from pathlib import Path

import pytest

import tokenloom
from tokenloom import corpus, definition
from tokenloom.compat import bpe_tokenizer, clip, sentencepiece, tiktoken

PAGE = (Path(__file__).parents[2] / "docs/api.md").read_text("utf-8")


def is_ours(thing):
    return (getattr(thing, "__module__", None) or "").startswith("tokenloom.")


def public_things():
    modules = tokenloom, corpus, definition, sentencepiece, tiktoken
    things = [getattr(module, name) for module in modules for name in module.__all__]
    things += clip.SimpleTokenizer, clip.Tokenizer, clip.tokenize, bpe_tokenizer.BytePairEncoder
    return dict.fromkeys(thing for thing in things if callable(thing) and is_ours(thing))


def members(cls):
    """Methods and properties, but no plain fields, and none that a built-in base gives."""
    names = {name for base in filter(is_ours, cls.__mro__) for name in vars(base)}
    for name in sorted(names - {"engine"}):
        member = inspect.getattr_static(cls, name)
        if name[0] != "_" and hasattr(member, "__get__") and not inspect.ismemberdescriptor(member):
            yield name, getattr(cls, name)


def is_described(thing):
    # A dataclass with no docstring is given its signature as one.
    return bool(thing.__doc__) and not re.match(r"\w+\(", thing.__doc__)


def undescribed_members(cls):
    for _, member in members(cls):
        if callable(member):
            inspect.signature(member)  # raises if there is none
    return [name for name, member in members(cls) if not is_described(member)]


@pytest.mark.parametrize("thing", public_things(), ids=lambda thing: thing.__qualname__)
def test_a_public_name_is_described(thing):
    assert is_described(thing)
    if not (inspect.isclass(thing) and issubclass(thing, Exception)):
        inspect.signature(thing)
    if inspect.isclass(thing):
        assert undescribed_members(thing) == []


def test_what_the_calls_return_is_described():
    tok = tokenloom.train(["a text"], vocab_size=260, progress=False)
    results = [
        tok.analyze("a"),
        tok.chunk("a", 9)[0],
        tok.encode_chat([{"role": "user", "content": "a"}], template="{{ messages[0].content }}"),
        tok.stream_decoder(),
        tokenloom.extend(tok, ["another loom"], new_tokens=1, progress=False),
    ]
    for cls in map(type, results):
        assert is_described(cls), cls
        assert undescribed_members(cls) == [], cls
        assert re.search(rf"`[\w.]*\.{cls.__name__}`", PAGE), cls


def test_the_page_has_every_name():
    names = [*tokenloom.__all__, *dict(members(tokenloom.Tokenizer))]
    names += dict(members(tokenloom.Batch))
    assert [name for name in names if not re.search(rf"[`.]{name}\b", PAGE)] == []


def test_the_page_has_the_real_parameters():
    shared = {"self", "add_special_tokens", "parse_special_tokens", "skip_special_tokens"}
    cells = re.findall(r"^\| (`.*?) \|", PAGE, re.MULTILINE)
    calls = re.findall(r"`(\w+)\((.*?)\)`", " ".join(cells))
    assert len(calls) > 20
    for name, listed in calls:
        call = getattr(tokenloom.Tokenizer, name, None) or getattr(tokenloom, name)
        real = [each for each in inspect.signature(call).parameters if each not in shared]
        written = re.findall(r"\w+", listed)
        assert written == (real[: len(written)] if "..." in listed else real), name
