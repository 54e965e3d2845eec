"""What one rendering may spend, and the checks that are woven into a template to see to it."""

import sys
from collections.abc import Iterable, Iterator
from gc import get_referents
from time import thread_time
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

from jinja2 import Environment, nodes, pass_context
from jinja2.exceptions import SecurityError
from jinja2.runtime import Context, LoopContext
from jinja2.visitor import NodeTransformer

from tokenloom import limits
from tokenloom.chat import costs
from tokenloom.errors import LimitError
from tokenloom.kernels.meter import Meter, too_much

# A character counts as a byte. Each reference counts too, which keeps an audit short.
_REFERENCE = 32
_SHARED = (type, ModuleType, CodeType, Environment)
# Their work and their results are small, or no more than those of the nodes inside them.
_LEAVES = {nodes.Const, nodes.TemplateData, nodes.NSRef}
_FREE = {nodes.Getattr, nodes.Slice, nodes.CondExpr, nodes.And, nodes.Or, nodes.Not}
_FREE_TESTS = frozenset(["defined", "undefined", "none", "string", "mapping", "true", "false"])


class Clock:
    """This thread's processor time from now on."""

    def __init__(self, seconds: float, doing: str) -> None:
        self._seconds, self._doing, self._started = seconds, doing, thread_time()

    def check(self) -> None:
        if thread_time() - self._started > self._seconds:
            raise LimitError(f"{self._doing} for over {self._seconds:g} seconds")


class Run(Context, Meter):
    """One rendering. Few last until their first audit, so nothing is set up for it before."""

    depth = 0
    _clock: Clock | None = None

    def __init__(self, environment: Environment, variables: dict[str, Any], blocks: Any) -> None:
        """Context's own also prepares for inheritance and imports, which need a loader."""
        self.environment, self.parent = environment, environment.globals | variables
        self.vars, self.exported_vars, self.name = {}, set(), None
        self.blocks = {name: [block] for name, block in blocks.items()} if blocks else {}
        self.eval_ctx = nodes.EvalContext(environment)
        self.open(variables, limits.MAX_CHAT_CHARS)

    def write(self, parts: Iterator[str]) -> str:
        """Audits look at the frames below this one."""
        try:
            return concat(parts)
        finally:
            self.close()

    def audit(self, made: list[Any]) -> None:
        """`made` holds the results that are in use but may have no name, as operands do."""
        self._clock = self._clock or Clock(limits.CHAT_SECONDS, "the chat template ran")
        self._clock.check()
        roots = made.copy()
        frame: FrameType | None = sys._getframe(1)
        while frame and frame.f_code is not Run.write.__code__:
            roots += frame.f_locals.values()
            frame = frame.f_back
        if _exceeds(roots, limits.MAX_CHAT_HELD_CHARS + self.given):
            raise LimitError(
                f"the chat template holds over {limits.MAX_CHAT_HELD_CHARS:,} characters at once"
            )


def _exceeds(waiting: list[Any], room: int) -> bool:
    """Whether these objects and all that they keep alive, each counted once, take over `room`."""
    seen = set()
    room -= _REFERENCE * len(waiting)
    while waiting and room >= 0:
        value = waiting.pop()
        if id(value) in seen or isinstance(value, _SHARED):
            continue
        seen.add(id(value))
        if type(value) is dict:
            parts = [*value, *value.values()]
        else:
            parts = get_referents(value.__closure__ if type(value) is FunctionType else value)
        room -= sys.getsizeof(value) + _REFERENCE * len(parts)
        waiting += parts
    return room < 0


def concat(parts: Iterable[str]) -> str:
    gathered: list[str] = []
    gathered += parts  # it has a name while it grows, so audits see it
    if sum(map(len, gathered)) > limits.MAX_CHAT_CHARS:
        raise too_much()
    return "".join(gathered)


def iterated(items: Any) -> Any:
    if type(items) is LoopContext:
        raise SecurityError("`loop` cannot be looped over")
    return costs.listed(items) if isinstance(items, str) else items


FILTERS = {
    "_noted": pass_context(Meter.note),
    "_written": pass_context(Meter.note_text),
    "_iterated": iterated,
    "_joined": concat,
    "_keyed": costs.keyed,
}


def filtered(name: str, value: nodes.Node, *arguments: nodes.Node) -> nodes.Filter:
    return nodes.Filter(value, name, list(arguments), [], None, None, lineno=value.lineno)


class Metered(NodeTransformer):
    """Passes the meter each pass of a loop, and the result of each operation that is not free.

    Jinja cannot see through these filters, so it also works out no constant while compiling.
    """

    def visit(self, node: nodes.Node, *_: Any, **__: Any) -> Any:
        if type(node) in _LEAVES:
            return node
        if type(node) is nodes.Name:
            is_gathered = node.name in ("varargs", "kwargs") and node.ctx == "load"  # by a call
            return filtered("_noted", node) if is_gathered else node
        self.generic_visit(node)
        if getattr(node, "dyn_args", None):
            node.dyn_args = filtered("_iterated", node.dyn_args)  # type: ignore[attr-defined]
        rewritten = rewrite(node) if (rewrite := self.get_visitor(node)) else node
        return rewritten if _is_free(node) else filtered("_noted", rewritten)

    def visit_For(self, node: nodes.For) -> nodes.Node:
        node.body.insert(0, nodes.ExprStmt(filtered("_noted", nodes.Const(None))))
        node.test = node.test and filtered("_noted", node.test)
        node.iter = filtered("_iterated", node.iter)
        return node

    def visit_AssignBlock(self, node: nodes.AssignBlock) -> list[nodes.Node]:
        """Only for a plain assignment does Jinja make sure that `a` in `a.b` is a namespace."""
        target, node.target = node.target, nodes.Name("_block", "store")
        value = filtered("_noted", nodes.Name("_block", "load"))
        return [node, nodes.Assign(target, value, lineno=node.lineno)]

    def visit_Output(self, node: nodes.Output) -> nodes.Node:
        node.nodes = list(map(_written, node.nodes))
        return node

    def visit_Compare(self, node: nodes.Compare) -> nodes.Node:
        for operand in node.ops[1:]:
            operand.expr = filtered("_noted", operand.expr)
        return node

    def visit_Concat(self, node: nodes.Concat) -> nodes.Node:
        return filtered("_joined", nodes.List(list(map(_written, node.nodes))))

    def visit_Dict(self, node: nodes.Dict) -> nodes.Node:
        if all(isinstance(pair.key, nodes.Const) for pair in node.items):
            return node
        pairs = [nodes.Tuple([pair.key, pair.value], "load") for pair in node.items]
        return filtered("_keyed", filtered("_noted", nodes.List(pairs)))


def _written(node: nodes.Expr) -> nodes.Expr:
    if isinstance(node, nodes.TemplateData) or isinstance(getattr(node, "value", None), str):
        return node
    is_noted = isinstance(node, nodes.Filter) and node.name == "_noted"
    return filtered("_written", node.node if is_noted else node)  # type: ignore[attr-defined]


def _is_free(node: nodes.Node) -> bool:
    if type(node) in _FREE or not isinstance(node, nodes.Expr):
        return True
    match node:
        case nodes.Call():
            return True  # the sandbox notes these itself
        case nodes.Getitem(arg=nodes.Const()) | nodes.Tuple(ctx="store" | "param"):
            return True
        case nodes.Compare(ops=[nodes.Operand(op="eq" | "ne", expr=nodes.Const())]):
            return True
        case nodes.Neg(node=nodes.Const()):
            return True
        case nodes.Test(name=name):
            return name in _FREE_TESTS
    return False
