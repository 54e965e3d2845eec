"""Ordinary conversations give transformers' ids."""

import dataclasses
import enum
from random import Random
from typing import Any, Literal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import texts
from support.chats import QWEN, TEMPLATES, conversation

from tokenloom import ArgumentError, ArgumentTypeError

ATOMS = [*" \n\t<>[]|/s", "hello", " the", "user", "end", "é", "中", "＜", "a < b[0]", "  ", "🙂"]
WEATHER = {"type": "function", "function": {"name": "weather", "description": "In °C, if <b>"}}


def assert_same(pair, messages, template=None, **options):
    theirs = pair.theirs.apply_chat_template
    chat = pair.ours.encode_chat(messages, template=template, **options)
    assert chat.text == theirs(messages, chat_template=template, tokenize=False, **options)
    assert chat.ids == theirs(messages, chat_template=template, **options)["input_ids"]


@pytest.mark.parametrize("style", TEMPLATES)
def test_every_style_in_every_pipeline(pair, style):
    random = Random(style)

    def text():
        return "".join(random.choices(ATOMS, k=random.randrange(7))).replace("s>", "s >")

    for _ in range(30):
        contents = [text() for _ in range(random.randint(1, 5))]
        messages = conversation(*contents, system=random.choice([None, text()]))
        assert_same(pair, messages, TEMPLATES[style], add_generation_prompt=random.random() < 0.5)


@given(st.lists(texts(30), min_size=1, max_size=4), st.booleans())
def test_a_published_model(smol, contents, prompt):
    for token in smol.ours.special_tokens:
        contents = [text.replace(token, "x") for text in contents]
    contents = [text.encode(errors="replace").decode() for text in contents]
    assert_same(smol, conversation(*contents), add_generation_prompt=prompt)


def test_tools_calls_and_reasoning(pair):
    call = {"function": {"name": "weather", "arguments": {"days": [1, 2.5, None], "at": "Köln"}}}
    messages = [
        *conversation("first", "<think>\nold\n</think>\n\nanswer", "second"),
        {"role": "assistant", "content": None, "reasoning": "look it up", "tool_calls": [call]},
        {"role": "tool", "content": "12 < 13", "name": None},
        {"role": "assistant", "content": "<think>\nnew\n</think>\n\nmild"},
    ]
    assert_same(pair, messages, QWEN, tools=[WEATHER])
    assert_same(pair, messages[:3], QWEN, add_generation_prompt=True, enable_thinking=False)


@pytest.mark.parametrize("style", TEMPLATES)
@pytest.mark.parametrize("ending", ["It is", "It is ", ""])
def test_continuing_the_last_message(small, style, ending):
    assert_same(small, conversation("hi", ending), TEMPLATES[style], continue_final_message=True)


def test_continuing_a_message_of_parts(small):
    parts = [{"type": "text", "text": "a"}, {"type": "text", "text": "b "}]
    assert_same(small, conversation("hi", parts), TEMPLATES["chatml"], continue_final_message=True)


@pytest.mark.parametrize(
    "source",
    [
        "{{ messages | tojson }} {{ messages | tojson(indent=2, sort_keys=true) }}",
        "{{ messages | tojson(ensure_ascii=true, separators=(',', ':')) }} {{ messages }}",
        "  {% if nothing %}x{% endif %}\n{{ nothing }}{{ documents }}{{ tools }}\n\n",
        "{% for i in range(9) %}{% if i == 1 %}{% continue %}{% elif i > 3 %}{% break %}"
        "{% endif %}{{ i ** 2 * 3 % 5 }}{{ loop.previtem }}{{ loop.cycle(1, 2) }}{% endfor %}",
        "{{ dict(a=1) }}{{ dict.fromkeys('ab', 0) }}{{ strftime_now('%Y') | length }}",
        "{{ '%s-%03d' % ('a', 7) }}{{ '{}{x:>4}'.format(1, x=2) }}{{ '%d' | format(2) }}",
        "{{ messages | map(attribute='role') | join(', ') | replace('s', 'z') | indent(2, true) }}",
        "{{ '-'.join(messages[0].keys()).replace('o', '0').center(20) }}{{ 2.55 | round(1) }}",
        "{% for k, v in messages[0].items() %}{{ [k, v] }}{{ k ~ v }}{{ {k: v} }}{% endfor %}",
        "{% macro f(x) %}{{ x }}{{ caller() }}{% endmacro %}{% call f(1) %}b{% endcall %}",
        "{% set x = 1 %}{% generation %}{% set x = 2 %}{{ x }}{% endgeneration %}{{ x }}",
        "{% for x in [[1], 2] recursive %}{{ loop(x) if x is iterable else x }}{% endfor %}",
        "{{ 1 if [] | select else 0 }}{{ [1, 0, 2] | select | first }}{{ 3 is odd }}{{ 5 - 2 }}",
        "{% set g = [3, 1, 3] | unique %}{{ g | sort }}{{ g | list }}{{ 'ab' | reverse }}",
        "{{ '<' | safe + '<' }}{{ ('a<' | safe).replace('a', '>') }}{{ '<' | e ~ '<' ~ 1 }}",
        "{% set n = namespace({'a': 1}, b=[2] | select) %}{% set n.a %}x{% endset %}{{ n.a }}",
        "{% macro f() %}{{ varargs }}{{ kwargs }}{% endmacro %}{{ f(*'ab', **{'c': 1}) }}",
        "{{ messages | groupby('role') }}{{ {'b': 1, 'a': 2} | dictsort }}{{ dict([(1, 2)]) }}",
        "{{ range(5) | batch(2, 0) | sum(start=[]) }}{{ 'a b c'.rsplit(' ', 1) }}{{ [1] | max }}",
        "{% set c = cycler(1, 2) %}{{ c.next() }}{{ c.next() }}{{ joiner()() }}",
        "{% block a %}{{ 1 + 1 }}{% endblock %}{{ self.a() }}{% with b = 1 %}{{ b }}{% endwith %}",
        "{% filter upper %}a{% endfilter %}{% set b | trim %} b {% endset %}{{ b }}",
    ],
)
def test_the_template_language(small, source):
    assert_same(small, conversation("é <b> & 'c'"), source)


def test_objects_become_plain_data(small):
    @dataclasses.dataclass
    class Message:
        role: str
        content: Any
        name: str | None = None

    role = enum.StrEnum("Role", ["user"]).user
    content = [np.zeros(2), np.bool_(False), np.int8(3), np.float64(0.5), (1,)]
    assert_same(small, [Message(role, content)], "{{ messages | tojson }}")


def test_functions_become_schemas(small):
    unit = enum.Enum("Unit", {"c": "celsius", "k": "kelvin"})

    def weather(
        place: str,
        units: unit,
        days: list[int] | None = None,
        level: Literal[1, 2] = 1,
        at: tuple[float, float] | dict[str, bool] = (0, 0),
        key: int | str = 0,
        other: Any = None,
    ) -> float:
        """Look up the weather.

        It may be wrong.

        Args:
            place: A town, or
                a region (choices: ["here", "there"])
            units: Which
            days: From today
            level: Of detail
            at: Where
            key: Which key
            other: Anything

        Returns:
            The temperature
        """

    assert_same(small, conversation("hi"), "{{ tools | tojson }}", tools=[weather])
    with pytest.raises(ArgumentError, match="needs a docstring"):
        small.ours.encode_chat(conversation("hi"), template=QWEN, tools=[lambda: 0])


def test_choosing_a_template(tok, small):
    messages = conversation("hi")
    assert "<tools>" in tok.encode_chat(messages, tools=[WEATHER]).text
    assert "<tools>" not in tok.encode_chat(messages, tools=[WEATHER], template="default").text
    with pytest.raises(ArgumentError, match="tool_use"):
        tok.encode_chat(messages, template="rag")
    with pytest.raises(ArgumentError, match="has no chat template"):
        small.ours.encode_chat(messages)


def test_bad_conversations(tok):
    endless = {"role": "user"}
    endless["content"] = endless
    for messages, error in [("hi", ArgumentTypeError), (["hi"], ArgumentTypeError)]:
        with pytest.raises(error, match="must be a"):
            tok.encode_chat(messages)
    with pytest.raises(ArgumentError, match="no messages"):
        tok.encode_chat([])
    with pytest.raises(ArgumentError, match="contains itself"):
        tok.encode_chat([endless])
    with pytest.raises(ArgumentError, match="not both"):
        tok.encode_chat(conversation("a"), add_generation_prompt=True, continue_final_message=True)
    with pytest.raises(ArgumentError, match="roles must alternate"):
        tok.encode_chat(conversation("a") * 2, template=TEMPLATES["llama2"])
