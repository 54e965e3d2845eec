"""A chat template's source, compiled within limits and rendered."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from jinja2 import TemplateSyntaxError, nodes
from jinja2.compiler import CodeGenerator
from jinja2.exceptions import SecurityError
from jinja2.ext import Extension, loopcontrols
from jinja2.lexer import Token, TokenStream
from jinja2.parser import Parser
from jinja2.visitor import NodeTransformer

from tokenloom import limits
from tokenloom.chat.metering import Clock, Metered, Run
from tokenloom.chat.sandbox import Sandbox
from tokenloom.errors import ArgumentError, FormatError, LimitError, TokenloomError

Found = dict[type, list[Any]]

GENERATION_VARIABLES = ("_generation_start", "_generation_end")
"""What a template writes around a `generation` block. They are normally undefined, and so empty."""


def compiling_clock() -> Clock:
    return Clock(limits.CHAT_SECONDS, "the chat template was being compiled")


class _Generation(Extension):
    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: Parser) -> nodes.Node:
        line = next(parser.stream).lineno
        body = parser.parse_statements(("name:endgeneration",), drop_needle=True)
        start, end = (nodes.Output([nodes.Name(name, "load")]) for name in GENERATION_VARIABLES)
        return nodes.Scope([start, *body, end]).set_lineno(line)


class _Counted(Extension):
    def filter_stream(self, stream: TokenStream) -> Iterator[Token]:
        for count, token in enumerate(stream):
            if count == limits.MAX_CHAT_TEMPLATE_PARTS:
                raise LimitError(f"the chat template has over {count:,} parts")
            yield token


class _Generator(CodeGenerator):
    """Is timed, as Jinja goes over a block again for each block around it."""

    def __init__(self, uses: list[nodes.Node], *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._uses, self._clock = uses, compiling_clock()

    def pull_dependencies(self, nodes: Iterable[nodes.Node]) -> None:
        """Not searching the tree for filters and tests again saves what metering it took."""
        super().pull_dependencies(self._uses)

    def blockvisit(self, *arguments: Any) -> None:
        self._clock.check()
        super().blockvisit(*arguments)


class Template:
    """A template that is ready to render. `rewrite` changes its tree first."""

    def __init__(
        self, source: str, sandbox: Sandbox, rewrite: NodeTransformer | None = None
    ) -> None:
        if len(source) > limits.MAX_CHAT_TEMPLATE_CHARS:
            raise LimitError(
                f"the chat template has over {limits.MAX_CHAT_TEMPLATE_CHARS:,} characters"
            )
        sandbox.add_extension(_Generation)
        sandbox.add_extension(loopcontrols)
        if len(source) > limits.MAX_CHAT_TEMPLATE_PARTS:
            sandbox.add_extension(_Counted)
        self._sandbox = sandbox
        try:
            tree = sandbox.parse(source)
            tree = Metered().visit(rewrite.visit(tree) if rewrite else tree)
            found = _by_kind(tree)
            self.literals = _literals(found)
            """Every string that the source spells out, and every attribute that it names."""
            self.has_generation_tags = any(
                n.name in GENERATION_VARIABLES for n in found[nodes.Name]
            )
            sandbox.code_generator_class = partial(_Generator, _uses(found))  # type: ignore[assignment]
            self._compiled = sandbox.from_string(tree)
        except TokenloomError:
            raise
        except TemplateSyntaxError as error:
            raise FormatError(f"the chat template, line {error.lineno}: {error.message}") from None
        except (RecursionError, SyntaxError, MemoryError, ValueError) as error:
            raise FormatError(f"the chat template cannot be compiled: {error}") from None

    def render(self, variables: dict[str, Any]) -> str:
        compiled = self._compiled
        run = Run(self._sandbox, variables, compiled.blocks)
        try:
            return run.write(compiled.root_render_func(run))
        except TokenloomError:
            raise
        except MemoryError:
            raise LimitError("the chat template ran out of memory") from None
        except SecurityError as error:
            raise FormatError(f"the chat template is unsafe: {error}") from None
        except Exception as error:
            raise ArgumentError(f"the chat template fails on these messages: {error}") from error


def _by_kind(tree: nodes.Node) -> Found:
    found, waiting = defaultdict(list), [tree]
    for node in waiting:
        found[type(node)].append(node)
        waiting += node.iter_child_nodes()
    return found


def _literals(found: Found) -> frozenset[str]:
    texts = [node.data for node in found[nodes.TemplateData]]
    texts += [node.attr for node in found[nodes.Getattr]]
    return frozenset(texts + [n.value for n in found[nodes.Const] if isinstance(n.value, str)])


def _uses(found: Found) -> list[nodes.Node]:
    """One bare node for each filter and test."""
    names = {(kind, node.name) for kind in (nodes.Filter, nodes.Test) for node in found[kind]}
    return [kind(None, name, [], [], None, None) for kind, name in names]
