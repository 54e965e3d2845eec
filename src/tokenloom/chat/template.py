"""A chat template's source, compiled within limits and rendered."""

from collections.abc import Iterator, Mapping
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


class _TimedGenerator(CodeGenerator):
    """Jinja goes over a block again for each block around it."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._clock = compiling_clock()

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
        for extension in _Generation, _Counted, loopcontrols:
            sandbox.add_extension(extension)
        sandbox.code_generator_class = _TimedGenerator
        self._sandbox = sandbox
        try:
            tree = sandbox.parse(source)
            self.literals, names = _words(tree)
            """Every string that the source spells out, and every attribute that it names."""
            self.has_generation_tags = GENERATION_VARIABLES[0] in names
            tree = Metered().visit(rewrite.visit(tree) if rewrite else tree)
            self._compiled = sandbox.from_string(tree.set_environment(sandbox))
        except TokenloomError:
            raise
        except TemplateSyntaxError as error:
            raise FormatError(f"the chat template, line {error.lineno}: {error.message}") from None
        except (RecursionError, SyntaxError, MemoryError, ValueError) as error:
            raise FormatError(f"the chat template cannot be compiled: {error}") from None

    def render(self, variables: Mapping[str, Any]) -> str:
        compiled = self._compiled
        run = Run(self._sandbox, {**self._sandbox.globals, **variables}, None, compiled.blocks)
        run.open(variables, limits.MAX_CHAT_CHARS)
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
        finally:
            run.close()


def _words(tree: nodes.Template) -> tuple[frozenset[str], set[str]]:
    """The literals and attributes in a template, and the names of its variables."""
    literals, names = set(), set()
    waiting: list[nodes.Node] = [tree]
    while waiting:
        match node := waiting.pop():
            case nodes.TemplateData(data=t) | nodes.Getattr(attr=t) | nodes.Const(value=str(t)):
                literals.add(t)
            case nodes.Name(name=name):
                names.add(name)
        waiting += node.iter_child_nodes()
    return frozenset(literals), names
