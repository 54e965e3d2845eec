"""Whole-text clean-up, and the scans that let most text skip it."""

from collections.abc import Callable
from typing import Any

import cython
from cython import cast, size_t
from cython.cimports.cpython.unicode import (
    PyUnicode_DATA,
    PyUnicode_FindChar,
    PyUnicode_FromKindAndData,
    PyUnicode_KIND,
)
from cython.cimports.tokenloom.kernels.base import (
    Buffer,
    Text,
    U16s,
    U32s,
    push32,
    release,
    reserve,
    u8,
    u32,
    u64,
)
from cython.cimports.tokenloom.kernels.normalizers.cleanup import (
    COMPOSES,
    ESCAPE,
    MAPPED,
    PyUnicode_IS_ASCII,
    Roles,
)

# ftfy cuts longer lines, and so does not compose across the cut.
LONGEST_LINE = cython.declare(cython.Py_ssize_t, 1_000_000)


@cython.cclass
class Cleanup:
    """Calls `rewrite` on every text or, given a `trigger`, on those that hold that character."""

    def __init__(self, rewrite: Callable[..., str], trigger: str = "\0") -> None:
        self.rewrite = rewrite
        self.trigger = ord(trigger)

    def __call__(self, text: str) -> str:
        return self.clean(text)

    @cython.cfunc
    def clean(self, text: str) -> str:
        if self.trigger and PyUnicode_FindChar(text, self.trigger, 0, len(text), 1) < 0:
            return text
        return self.rewrite(text)


@cython.final
@cython.cclass
class TextRepair(Cleanup):
    """Does the part of ftfy that goes by single characters, and leaves the rest to `rewrite`.

    `rewrite` also gets `mend`, to try on each line. `load_clues` returns `engine.cleanup.Clues`,
    and is not called for plain ASCII. `find_escape` is true of text with an HTML entity, and
    `compose` is NFC.
    """

    def __init__(
        self,
        rewrite: Callable[..., str],
        load_clues: Callable[[], object],
        find_escape: Callable[[str], object],
        compose: Callable[[str], str],
    ) -> None:
        self.rewrite = rewrite
        self.load_clues = load_clues
        self.find_escape = find_escape
        self.compose = compose
        self.clues: Any = None

    @cython.cfunc
    def clean(self, text: str) -> str:
        mended = self.mend(text)
        return self.rewrite(text, self.mend) if mended is None else mended

    @cython.ccall
    def mend(self, text: str) -> str | None:
        """The repaired text, or None if that takes more than replacing and composing."""
        # ftfy repeats its steps until nothing changes, so the result of a round must be
        # free of clues too. Whatever needs a third round is rare.
        for _ in range(2):
            found: u64 = self.scan(text)
            if not found:
                return text
            if found > ESCAPE | MAPPED | COMPOSES or (found & ESCAPE and self.find_escape(text)):
                return None
            mended: str | None = self.replace_mapped(text) if found & MAPPED else text
            if mended is None:
                return None
            if found & COMPOSES:
                if len(text) > LONGEST_LINE:
                    return None
                mended = self.compose(mended)
            if mended == text:
                return text
            text = mended
        return None

    @cython.cfunc
    def scan(self, text: str) -> u64:
        """A bit for each clue that the text holds."""
        size: size_t = len(text)
        data: Text = cast(Text, PyUnicode_DATA(text))
        if PyUnicode_IS_ASCII(text):
            found: u64 = _scan_ascii(data, size)
            if found <= ESCAPE:
                return found
        if self.clues is None:
            self.clues = self.load_clues()
            role_of: bytes = self.clues.role_of
            roles: bytes = self.clues.roles
            self.role_of, self.roles = role_of, cast(Roles, cast(Text, roles))
        width: cython.int = PyUnicode_KIND(text)
        if width == 1:
            return _scan(data, 1, size, self.role_of, self.roles)
        if width == 2:
            return _scan(data, 2, size, self.role_of, self.roles)
        return _scan(data, 4, size, self.role_of, self.roles)

    @cython.cfunc
    def replace_mapped(self, text: str) -> str | None:
        """Also deletes terminal escapes. None if there is an ESC that starts no plain one."""
        replacements: dict[int, str] = self.clues.replacements
        size: size_t = len(text)
        width: cython.int = PyUnicode_KIND(text)
        data: Text = cast(Text, PyUnicode_DATA(text))
        out: Buffer = Buffer(cython.NULL, 0, 0)
        i: size_t = 0
        try:
            if not reserve(cython.address(out), 4 * size):
                raise MemoryError
            while i < size:
                code: u32 = _read(data, width, i)
                i += 1
                if not self.roles[self.role_of[min(code, 0x10000)]].closes & MAPPED:
                    push32(cython.address(out), code)
                    continue
                if code == 0x1B:
                    i = _escape_end(data, width, i)
                    if not i:
                        return None
                    continue
                replacement: str = replacements[code]
                if not reserve(cython.address(out), 4 * (size - i + len(replacement))):
                    raise MemoryError
                for character in replacement:
                    push32(cython.address(out), ord(character))
            return PyUnicode_FromKindAndData(4, out.data, out.size // 4)
        finally:
            release(cython.address(out))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _scan_ascii(text: Text, size: size_t) -> u64:
    """ESCAPE, and a higher bit for a control character or `<|`. Reads the final NUL."""
    if size < 16:
        return _scan_bytes(text, size)
    # Whole vectors only: the last one overlaps the others.
    return _scan_bytes(text, size & ~15) | _scan_bytes(text + size - 16, 16)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _scan_bytes(text: Text, size: size_t) -> u64:
    # Free of branches, so that the compiler vectorises it.
    escape: u8 = 0
    other: u8 = 0
    i: size_t
    for i in range(size):
        byte: u8 = text[i]
        after: u8 = text[i + 1]
        escape |= (byte == 0x26) & ((after == 0x23) | (cast(u8, (after | 0x20) - 0x61) < 26))
        other |= (byte < 9) | (byte == 11) | (cast(u8, byte - 14) < 18) | (byte == 0x7F)
        other |= (byte == 0x3C) & (after == 0x7C)
    return escape | other << 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _scan(data: Text, width: cython.int, size: size_t, role_of: Text, roles: Roles) -> u64:
    # The text reads as if line ends came before it.
    role: Roles = roles + role_of[10]
    opened: u64 = role.opens
    continued: u64 = opened & role.continues
    found: u64 = 0
    i: size_t
    for i in range(size):
        code: u32 = _read(data, width, i)
        role = roles + role_of[min(code, 0x10000)]
        found |= continued & role.closes
        continued = opened & role.continues
        opened = role.opens
    return found


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _escape_end(data: Text, width: cython.int, i: size_t) -> size_t:
    """Where `[`, digits and semicolons, and a letter end, or 0. The final NUL stops it."""
    if _read(data, width, i) != 0x5B:
        return 0
    i += 1
    while 0x30 <= _read(data, width, i) <= 0x39 or _read(data, width, i) == 0x3B:
        i += 1
    return i + 1 if 0x61 <= _read(data, width, i) | 0x20 <= 0x7A else 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _read(data: Text, width: cython.int, i: size_t) -> u32:
    if width == 1:
        return data[i]
    return cast(U16s, data)[i] if width == 2 else cast(U32s, data)[i]
