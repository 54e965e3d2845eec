"""The runs of ids with which a text that stops short may go on."""

import cython
from cython import address, cast, size_t, sizeof
from cython.cimports.libc.stdlib import qsort
from cython.cimports.tokenloom.kernels.base import (
    ALL_EDGES,
    NOT_UTF8,
    Buffer,
    Span,
    Status,
    Text,
    U16s,
    U32s,
    append,
    push32,
    release,
    reserve,
    u32,
)
from cython.cimports.tokenloom.kernels.calls.tiktoken.order import Compared, Entry, SortedTokens
from cython.cimports.tokenloom.kernels.encoding.encoder import NO_LIMIT, Encoder, raise_for
from cython.cimports.tokenloom.kernels.encoding.id_lists import list_of_ids
from cython.cimports.tokenloom.kernels.encoding.source import UNCHECKED_UTF8, Source
from cython.cimports.tokenloom.kernels.encoding.workspace import Workspace
from cython.cimports.tokenloom.kernels.tokens import TokenTableRef, token_size


def completions(encoder: Encoder, order: SortedTokens, rest: bytes) -> list[list[int]]:
    """For each token that can finish `rest`, the fewest first ids that then cover it. Sorted."""
    found: Runs = Runs()
    size: size_t = len(rest)
    work: Workspace = encoder.program.acquire()
    try:
        cut: size_t
        for cut in range(size - min(size, order.tokens.table.longest), size):
            tails: Span = order.starting_with(cast(Text, rest) + cut, size - cut)
            i: u32
            for i in range(tails.start, tails.end):
                tail: Entry = order.entries[i]
                if not cut:
                    found.add(cast(Text, address(tail.id)), 1, 4, address(order.tokens.table), size)
                    continue
                found.text.size = 0
                text = address(found.text)
                if not append(text, cast(Text, rest), cut) or not append(
                    text, tail.text, tail.size
                ):
                    raise MemoryError
                found.add_encoded(encoder, work, address(order.tokens.table), size)
    finally:
        encoder.program.release(work)
    return found.tolist()


@cython.final
@cython.cclass
class Runs:
    text: Buffer
    runs: Buffer  # each is its number of ids, and then those
    starts: Buffer
    count: size_t

    def __dealloc__(self) -> None:
        release(address(self.text))
        release(address(self.runs))
        release(address(self.starts))

    @cython.cfunc
    def add_encoded(
        self, encoder: Encoder, work: Workspace, table: TokenTableRef, size: size_t
    ) -> cython.int:
        """A text that is not UTF-8 is one piece."""
        source: Source = Source(self.text.data, self.text.size, UNCHECKED_UTF8)
        ids, width = address(work.ids), cast(size_t, encoder.program.width)
        ids.size = 0
        status: Status = encoder.encode(address(source), ALL_EDGES, NO_LIMIT, work, ids)
        if status == NOT_UTF8:
            ids, width = address(work.model.ids), 4
            ids.size = 0
            status = encoder.program.model.encode(
                source.data, 0, source.length, address(work.model)
            )
        if status:
            raise_for(status, work, address(source), "")
        return self.add(ids.data, ids.size // width, width, table, size)

    @cython.cfunc
    def add(
        self, ids: Text, count: size_t, width: size_t, table: TokenTableRef, size: size_t
    ) -> cython.int:
        """The fewest first of the ids that spell `size` bytes."""
        if not reserve(address(self.runs), 4 * count + 4):
            raise MemoryError
        run: U32s = cast(U32s, self.runs.data + self.runs.size)
        push32(address(self.runs), 0)
        spelled: size_t = 0
        while spelled < size and run[0] < count:
            token: u32 = cast(U16s, ids)[run[0]] if width == 2 else cast(U32s, ids)[run[0]]
            push32(address(self.runs), token)
            spelled += token_size(table, token) if token < table.count else 0
            run[0] += 1
        self.count += 1
        return 0

    @cython.cfunc
    def tolist(self) -> list[list[int]]:
        """In order, and each once."""
        if not reserve(address(self.starts), self.count * sizeof(U32s)):
            raise MemoryError
        runs: cython.pointer[U32s] = cast(cython.pointer[U32s], self.starts.data)
        i: size_t
        for i in range(self.count):
            runs[i] = runs[i - 1] + runs[i - 1][0] + 1 if i else cast(U32s, self.runs.data)
        qsort(runs, self.count, sizeof(U32s), _compare)
        return [
            list_of_ids(cast(Text, runs[i] + 1), runs[i][0], 4)
            for i in range(self.count)
            if not i or _compare(address(runs[i - 1]), address(runs[i]))
        ]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _compare(left: Compared, right: Compared) -> cython.int:
    one: U32s = cast(cython.pointer[U32s], left)[0]
    other: U32s = cast(cython.pointer[U32s], right)[0]
    i: u32
    for i in range(1, min(one[0], other[0]) + 1):
        if one[i] != other[i]:
            return -1 if one[i] < other[i] else 1
    return (one[0] > other[0]) - (one[0] < other[0])
