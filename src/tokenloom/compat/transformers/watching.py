"""Keeps tokenloom in step with a backend that its users change in place.

No check is both sure and cheap enough for every call: one look at T5's normalizer takes as long as
fifty calls, and a step can be edited through a reference taken long before. So the methods of
tokenizers that change something are wrapped, once, to say that they ran. They work as before.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from typing import Any
from weakref import ref

from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

from tokenloom.compat.transformers.compiled import STEPS, Compiled, options_of
from tokenloom.errors import TokenloomError
from tokenloom.kernels.calls.transformers.state import Watched

_CLASSES = {
    "normalizer": normalizers.Normalizer,
    "pre_tokenizer": pre_tokenizers.PreTokenizer,
    "post_processor": processors.PostProcessor,
    "decoder": decoders.Decoder,
    "model": models.Model,
}
_PARTS = (*_CLASSES, "added_tokens")
# Translation models switch between two templates.
_KEPT = 2
# Compiling takes about as long as tokenizers needs for this many characters for each id.
_CHARACTERS_AN_ID = 4
_CHARACTERS_A_CALL = 100

_watches: set["ref[Watch]"] = set()


class Watch(Watched):
    """What is compiled for one backend. It lives on it, but not in its copies and pickles."""

    def __init__(self) -> None:
        self.current: Compiled | None = None
        """Set only while it is known to match the backend."""
        self._known: dict[tuple[Any, ...], Compiled | None] = {}
        self._states: dict[str, Any] = {}
        self._handed_back = 0
        _watches.add(ref(self, _watches.discard))

    def doubt(self, part: str) -> None:
        self.current = None
        self._states.pop(part, None)

    def forget(self) -> None:
        self.current, self._known, self._states, self._handed_back = None, {}, {}, 0

    def find(self, backend: Any, characters: int) -> Compiled | None:
        """After a change, None until the calls handed back have cost as much as compiling does.

        So a program that alternates changes and calls does not compile for each.
        """
        state = self._state(backend)
        if state in self._known:
            self.current = self._known[state]
            return self.current
        self._handed_back += characters + _CHARACTERS_A_CALL
        if self._handed_back >= _CHARACTERS_AN_ID * backend.get_vocab_size(False):
            with suppress(TokenloomError):
                self.compile(backend)
        return self.current

    def compile(self, backend: Any) -> None:
        state = self._state(backend)
        compiled = self._known.get(state)
        try:
            compiled = compiled or Compiled(backend)
        finally:
            self._known = dict([*self._known.items(), (state, compiled)][-_KEPT:])
            self._handed_back = 0
        # Another thread may have changed the backend meanwhile.
        self.current = compiled if state == self._state(backend) else None

    def _state(self, backend: Any) -> tuple[Any, ...]:
        states = self._states
        return tuple(
            states[part] if part in states else states.setdefault(part, _read(backend, part))
            for part in _PARTS
        )


def watch_of(backend: Any) -> Watch:
    if "_tokenloom" not in vars(backend):
        _report_changes()
        vars(backend).setdefault("_tokenloom", Watch())
    watch: Watch = backend._tokenloom
    return watch


def _read(backend: Any, part: str) -> Any:
    if part == "added_tokens":
        return repr(backend.get_added_tokens_decoder())
    found = getattr(backend, part)
    if part not in STEPS:
        return tuple(options_of(found).items())
    try:
        return None if found is None else found.__getstate__()
    except Exception:  # tokenizers has no narrower type
        return "written in Python"


@cache
def _report_changes() -> None:
    def backend_changed(part: str | None) -> Callable[..., None]:
        def report(backend: Any, *_: Any) -> None:
            if watch := vars(backend).get("_tokenloom"):
                watch.doubt(part) if part else watch.forget()

        return report

    def attribute_set(backend: Any, name: str, _: Any) -> None:
        if name in _CLASSES:
            backend_changed(name if name in STEPS else None)(backend)

    def part_changed(part: str) -> Callable[..., None]:
        # A part does not know which backends hold it.
        def report(*_: Any) -> None:
            for reference in _watches.copy():
                if watch := reference():
                    watch.doubt(part)

        return report

    _follow(Tokenizer, ["__setattr__"], attribute_set)
    _follow(Tokenizer, ["add_tokens", "add_special_tokens"], backend_changed("added_tokens"))
    _follow(Tokenizer, ["train", "train_from_iterator", "__setstate__"], backend_changed(None))
    for part, base in _CLASSES.items():
        _follow(base, ["__setattr__", "__setstate__"], part_changed(part))
        for kind in base.__subclasses__():
            _follow(kind, {"__setitem__"} & set(vars(kind)), part_changed(part))


def _follow(owner: type, names: Any, report: Callable[..., None]) -> None:
    def followed(method: Any) -> Any:
        @wraps(method)
        def run(*args: Any, **kwargs: Any) -> Any:
            try:
                return method(*args, **kwargs)
            finally:
                report(*args)

        return run

    for name in names:
        setattr(owner, name, followed(getattr(owner, name)))
