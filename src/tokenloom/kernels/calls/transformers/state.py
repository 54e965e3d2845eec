"""What is compiled for a tokenizer's backend, in fields that kernels read at once."""

from typing import Any

import cython
from cython.cimports.cpython.object import PyObject_GenericGetAttr


@cython.cclass
class State:
    """The base of `compat.transformers.compiled.Compiled`, which sets and explains the fields."""


@cython.cclass
class Watched:
    """The base of `compat.transformers.watching.Watch`."""


@cython.cfunc
def state_of(tokenizer: Any) -> State:
    try:
        # The generic lookup passes over the wrapper that a `__getattr__` puts before every one.
        watch: Watched = PyObject_GenericGetAttr(tokenizer, "_tokenizer")._tokenloom
    except AttributeError:
        return None
    with cython.critical_section(watch):
        return watch.current
