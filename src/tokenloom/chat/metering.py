"""What one rendering may spend, and the checks that are woven into a template to see to it."""

from collections.abc import Iterable
from sys import getrefcount
from time import monotonic, thread_time
from typing import Any

from jinja2 import nodes, pass_context
from jinja2.runtime import Context
from jinja2.visitor import NodeTransformer

from tokenloom import limits
from tokenloom.chat import growth
from tokenloom.errors import LimitError

CLOCK_SECONDS = 0.02
_LARGE = 1 << 16
# Text that macros write is counted again where their callers write it.
_REWRITES = 8


class Run(Context):
    """One rendering, and what it has spent."""

    next_check = 0.0
    started: float | None = None
    written = 0
    large: tuple[tuple[object, int], ...] = ()

    def check_time(self) -> None:
        """Reading the thread's clock is a system call, which most renderings end before."""
        self.next_check = monotonic() + CLOCK_SECONDS
        if self.started is None:
            self.started = thread_time()
        elif thread_time() - self.started > limits.CHAT_SECONDS:
            raise LimitError(f"the chat template ran for over {limits.CHAT_SECONDS:g} seconds")

    def hold(self, value: object, size: int) -> None:
        """Count a large value for as long as it has more references than the one kept here."""
        pairs = (object(), 0), *self.large
        counts = [getrefcount(pair[0]) for pair in pairs]
        alive = [p for p, n in zip(pairs, counts, strict=True) if n > counts[0]]
        self.large = (value, size), *(pair for pair in alive if pair[0] is not value)
        if sum(pair[1] for pair in self.large) > limits.MAX_CHAT_HELD_CHARS:
            raise LimitError(
                f"the chat template holds over {limits.MAX_CHAT_HELD_CHARS:,} characters at once"
            )


@pass_context
def timed(run: Run, value: Any) -> Any:
    if monotonic() > run.next_check:
        run.check_time()
    return value


@pass_context
def sized(run: Run, value: Any) -> Any:
    size = len(value) if type(value) is str else growth.weight(value)
    if size > _LARGE:
        growth.check(size)
        run.hold(value, size)
    return timed(run, value)


@pass_context
def kept(run: Run, value: Any) -> Any:
    """For a value that gets a name. It is not weighed if it is short, whatever it contains."""
    is_long = type(value) in (str, list, tuple) and len(value) > _LARGE
    return sized(run, value) if is_long else timed(run, value)


@pass_context
def _written(run: Run, value: Any) -> str:
    text = str(value)
    run.written += len(text)
    if run.written > limits.MAX_CHAT_CHARS:
        growth.check(run.written // _REWRITES)
    return text


def concat(parts: Iterable[str]) -> str:
    parts = list(parts)
    growth.check(sum(map(len, parts)))
    return "".join(parts)


FILTERS = {
    "_timed": timed,
    "_sized": sized,
    "_kept": kept,
    "_written": _written,
    "_joined": lambda parts: concat(map(str, parts)),
}


def filtered(name: str, value: nodes.Node, *arguments: nodes.Node) -> nodes.Filter:
    return nodes.Filter(value, name, list(arguments), [], None, None, lineno=value.lineno)


class Metered(NodeTransformer):
    """Checks the clock at each loop, search and assignment, and the size of whatever can grow."""

    def visit_For(self, node: nodes.For) -> nodes.Node:
        self.generic_visit(node)
        node.body.insert(0, nodes.ExprStmt(filtered("_timed", nodes.Const(None))))
        node.test = node.test and filtered("_timed", node.test)
        return node

    def visit_Assign(self, node: nodes.Assign) -> nodes.Node:
        self.generic_visit(node)
        node.node = node.node if _is_fixed(node.node) else filtered("_kept", node.node)
        return node

    def visit_Compare(self, node: nodes.Compare) -> nodes.Node:
        self.generic_visit(node)
        searches = any(op.op in ("in", "notin") and not _is_fixed(op.expr) for op in node.ops)
        return filtered("_timed", node) if searches else node

    def visit_Output(self, node: nodes.Output) -> nodes.Node:
        self.generic_visit(node)
        node.nodes = [n if _is_fixed(n) else filtered("_written", n) for n in node.nodes]
        return node

    def visit_Filter(self, node: nodes.Filter) -> nodes.Node:
        self.generic_visit(node)
        return node if node.name in ("trim", "length", "default") else filtered("_sized", node)

    def visit_Concat(self, node: nodes.Concat) -> nodes.Node:
        self.generic_visit(node)
        if sum(not _is_fixed(part) for part in node.nodes) < 2:
            return node
        return filtered("_joined", nodes.List(node.nodes))

    def visit_Add(self, node: nodes.Expr) -> nodes.Node:
        self.generic_visit(node)
        varying = sum(not _is_fixed(child) for child in node.iter_child_nodes())
        is_read = getattr(node, "ctx", "load") == "load"
        return filtered("_sized", node) if varying > 1 and is_read else node

    visit_List = visit_Tuple = visit_Dict = visit_Add


def _is_fixed(node: nodes.Node) -> bool:
    return isinstance(node, nodes.Const | nodes.TemplateData)
