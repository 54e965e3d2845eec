"""Where a chunk of text is best ended."""

import cython
from cython import Py_ssize_t, Py_UCS4
from cython.cimports.tokenloom.kernels.chunking.places import find


@cython.ccall
@cython.exceptval(-1, check=False)
def last_break(text: str, start: Py_ssize_t, limit: Py_ssize_t, words: cython.bint) -> Py_ssize_t:
    """The last end of a paragraph up to `limit`, else of a sentence, a line or, if asked, a word.

    Whitespace goes with what it follows. Gives 0 if none has more than whitespace after `start`.
    """
    start, limit = max(start, 0), min(limit, len(text))
    while start < limit and _is_space(text[start]):
        start += 1
    if start < limit < len(text) and text[limit - 1] == "\r" and text[limit] == "\n":
        limit -= 1
    line: Py_ssize_t = find(text, 0x0A, start, limit, -1)
    at: Py_ssize_t = line
    while at > start:
        if _ends_blank_line(text, start, at):
            return at + 1
        at = find(text, 0x0A, start, at, -1)
    best: Py_ssize_t = 0
    stop: Py_UCS4
    for stop in ".!?…।؟。！？":
        best = _sentence_end(text, stop, max(start, best), limit) or best
    return best or line + 1 or (_word_end(text, start, limit) if words else 0)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_space(character: Py_UCS4) -> cython.bint:
    return character.isspace()


@cython.cfunc
def _ends_blank_line(text: str, start: Py_ssize_t, at: Py_ssize_t) -> cython.bint:
    at -= 1
    while at > start and text[at] in " \t\r":
        at -= 1
    return text[at] == "\n"


@cython.cfunc
def _sentence_end(text: str, stop: Py_UCS4, start: Py_ssize_t, limit: Py_ssize_t) -> Py_ssize_t:
    at: Py_ssize_t = limit
    while (at := find(text, stop, start, at, -1)) >= 0:
        closed: Py_ssize_t = at + 1
        while closed < limit and text[closed] in "\"'”’»)]」』）":
            closed += 1
        end: Py_ssize_t = closed
        while end < limit and _is_space(text[end]):
            end += 1
        if end > closed or stop in "。！？":  # type: ignore[operator]
            return end
    return 0


@cython.cfunc
def _word_end(text: str, start: Py_ssize_t, limit: Py_ssize_t) -> Py_ssize_t:
    at: Py_ssize_t
    for at in range(limit - 1, start - 1, -1):
        last: Py_UCS4 = text[at]
        if last in "，、；：" or (_is_space(last) and last not in "\xa0\u202f"):  # type: ignore[operator]
            return at + 1
    return 0
