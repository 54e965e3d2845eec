"""A conversation's ids, by the model's chat template: what `Tokenizer.encode_chat` runs."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from typing import Any

from tokenloom.chat.controls import Controls, Reader
from tokenloom.chat.conversation import Variables, plain_variables, render
from tokenloom.chat.masks import mask_of, reply_spans
from tokenloom.chat.sandbox import Sandbox
from tokenloom.chat.shadow import Shadow, lines_up
from tokenloom.chat.template import Template
from tokenloom.engine.assembly import Engine
from tokenloom.errors import ArgumentError, ArgumentTypeError, TokenloomError

__all__ = ["Chat", "ChatEncoder"]

_KEPT_TEMPLATES = 8


class Chat:
    """An encoded conversation. `text` is what the template wrote."""

    def __init__(self, ids: list[int], text: str, find_mask: Callable[[], list[int]]) -> None:
        self.ids, self.text, self._find_mask = ids, text, find_mask

    @cached_property
    def assistant_mask(self) -> list[int]:
        """1 for each id of a reply, with the token that ends it. Raises if it cannot be known."""
        return self._find_mask()

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<Chat of {len(self):,} tokens>"

    def __reduce__(self) -> tuple[Any, ...]:
        try:
            return Chat, (self.ids, self.text, partial(list, self.assistant_mask))
        except TokenloomError as error:
            return Chat, (self.ids, self.text, partial(_raise, error))


def _raise(error: Exception) -> list[int]:
    raise error


class _Layout:
    """One template, for one tokenizer."""

    def __init__(self, engine: Engine, source: str) -> None:
        self._reader = Reader(engine, True)
        self._template = Template(source, Sandbox())
        literals = self._template.literals
        self._controls = Controls(engine.definition, self._reader, literals)
        self._shadow = Shadow(source, literals, (t.content for t in self._controls.tokens))

    def encode(
        self, own: Variables, given: Variables, strings: list[str], unfinished: bool
    ) -> Chat:
        """`own` may spell control tokens. `given` may not, and `strings` are those in it."""
        reader, template, variables = self._reader, self._template, own | given
        text = to_read = to_search = render(template, unfinished, variables)
        ids = reader.ids(text)
        joined = "".join(strings)
        suspects = self._shadow.starts + self._controls.aliases(joined)
        if self._shadow.differs(strings, joined, suspects):
            disguised = own | self._shadow.disguise(given, suspects)
            shadow = render(self._shadow.template, unfinished, disguised)
            if not self._controls.agree(text, ids, shadow):
                if not lines_up(shadow, text):
                    raise ArgumentError(
                        "a message or a tool spells a control token, and this chat template "
                        "rewrites their text, so that its own control tokens cannot be told apart"
                    )
                reader, to_read = self._controls.protect(text, shadow)
                ids = reader.ids(to_read)
                template, variables, to_search = self._shadow.template, disguised, shadow

        def find_mask() -> list[int]:
            spans = reply_spans(template, self._controls.pattern, variables, to_search, unfinished)
            return mask_of(reader.offsets(to_read), spans)

        return Chat(ids, text, find_mask)


class ChatEncoder:
    def __init__(self, engine: Engine) -> None:
        definition = engine.definition
        names = engine.names
        self._own = {f"{role}_token": names[token_id] for role, token_id in definition.roles}
        self._sources = dict(definition.chat_templates)
        self._layout = lru_cache(_KEPT_TEMPLATES)(partial(_Layout, engine))

    def encode(
        self,
        messages: Sequence[Mapping[str, Any]],
        *,
        add_generation_prompt: bool,
        tools: Sequence[Any] | None,
        continue_final_message: bool,
        template: str | None,
        variables: Mapping[str, Any],
    ) -> Chat:
        if add_generation_prompt and continue_final_message:
            raise ArgumentError("set add_generation_prompt or continue_final_message, not both")
        layout = self._layout(self._source(template, tools is not None))
        own = {**self._own, "documents": None, "add_generation_prompt": add_generation_prompt}
        if variables:
            own |= {n: v for n, v in variables.items() if n.endswith("_token") and type(v) is str}
            variables = {n: v for n, v in variables.items() if own.get(n) is not v or v is None}
        given, strings = plain_variables(messages, tools, variables)
        return layout.encode(own, given, strings, continue_final_message)

    def _source(self, template: str | None, has_tools: bool) -> str:
        sources = self._sources
        if template is None:
            template = "tool_use" if has_tools and "tool_use" in sources else "default"
        elif not isinstance(template, str):
            raise ArgumentTypeError(f"template must be a str, not {type(template).__name__}")
        if template in sources:
            return sources[template]
        if "{" in template:
            return template
        if not sources:
            raise ArgumentError(
                "this tokenizer has no chat template. Load the model's folder or hub id and not "
                "one file of it, or pass the Jinja source as `template`"
            )
        raise ArgumentError(f"no chat template is named {template!r}. Pass one of {list(sources)}")
