import pytest
from support.chats import conversation

from tokenloom import FormatError, LimitError, TokenloomError, limits

DOUBLING = (
    "{%% set n = namespace(x=%s) %%}{%% for _ in range(99) %%}{%% set n.x = %s %%}{%% endfor %%}"
)


@pytest.fixture
def render(tok, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CHAT_CHARS", 100_000)
    return lambda source: tok.encode_chat(conversation("hi"), template=source).text


@pytest.mark.parametrize(
    "source",
    [
        "{{ messages.append(1) }}",
        "{{ messages[0].update(a=1) }}",
        "{{ messages.__class__.__name__ }}",
        "{{ 'a'.__class__.__name__ }}",
        "{{ '{0.__class__.__name__}'.format(1) }}",
        "{{ namespace().__class__.__name__ }}",
        "{{ namespace(__html__=1) }}",
        "{% for m in messages %}{{ loop._iterator.x }}{% endfor %}",
        "{{ 'a'.replace.__self__.x }}",
        "{{ raise_exception.__globals__.x }}",
        "{{ ('{0.__class__.__name__}' | attr('format'))(1) }}",
        "{{ ('{0.__class__}' | safe).format(1) }}",
        "{{ '{a.__class__}'.format_map({'a': 1}) }}",
        "{{ 'a'.encode() }}",
        "{% for m in messages %}{% for again in loop %}{% endfor %}{% endfor %}",
    ],
)
def test_only_data_is_in_reach(render, source):
    with pytest.raises(FormatError, match="unsafe"):
        render(source)


@pytest.mark.parametrize(
    "source",
    [
        "{{ 'a' * 10 ** 12 }}",
        "{{ [['a' * 999] * 999] * 999 }}",
        "{{ 9 ** (9 ** 12) }}",
        "{{ 'a' | center(10 ** 12) }}",
        "{{ ['a'] | map('center', 10 ** 12) | list }}",
        "{{ 'a'.ljust(10 ** 12) }}",
        "{{ '%999999999999s' % 'a' }}",
        "{{ '{:{}}'.format('a', 10 ** 12) }}",
        "{{ [[1]] | tojson(indent=10 ** 12) }}",
        "{{ [1] | slice(10 ** 12) | list }}",
        "{{ ('a' * 9999).replace('a', 'b' * 9999) }}",
        "{{ range(9999) | join('b' * 9999) }}",
        "{% for _ in range(99999) %}more{% endfor %}",
        "{% for _ in range(99999) %}{{ 'a' * 9999 }}{% endfor %}",
        "{{ ('a' * 99999).strip('b' * 99999) }}",
        "{{ ('a' * 99999) | trim('b' * 99999) }}",
        "{{ ('a' * 99999).rfind('ab' * 9999) }}",
        "{{ ('a' * 99999) | sort | length }}",
        "{{ range(99999) | map('center', 999) | list | length }}",
        "{{ strftime_now('%c' * 9999) }}",
        DOUBLING % ("'a'", "n.x + n.x"),
        DOUBLING % ("'a'", "n.x ~ n.x"),
        DOUBLING % ("'a'", "[n.x, n.x]"),
        DOUBLING % ("'a'", "dict(a=n.x, b=n.x)"),
        DOUBLING % ("'\"'", "n.x | tojson"),
        DOUBLING % ("3", "n.x * n.x"),
    ],
)
def test_sizes_are_limited(render, source):
    with pytest.raises(LimitError, match="over"):
        render(source)


@pytest.mark.parametrize(
    "source",
    [
        "{% for _ in range(99999) %}{% for _ in range(99999) %}{% endfor %}{% endfor %}",
        "{% for _ in range(99999) if range(999) | list is none %}{% endfor %}",
        "{% macro f(n) %}{% if n %}{{ f(n - 1) ~ f(n - 1) }}{% endif %}{% endmacro %}{{ f(50) }}",
        "{{ range(99999) | select('in', range(99999) | list) | max }}",
    ],
)
def test_time_is_limited(tok, monkeypatch, source):
    monkeypatch.setattr(limits, "CHAT_SECONDS", 0.02)
    with pytest.raises(LimitError, match="seconds"):
        tok.encode_chat(conversation("hi"), template=source)


def test_values_count_together_only_while_they_are_held(render, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CHAT_HELD_CHARS", 300_000)
    start = "{% set n = namespace(x='a' * 7000) %}"
    assert render(start + "{% set n.x = n.x + 'b' %}" * 99 + "{{ n.x | length }}") == "7099"
    with pytest.raises(LimitError, match="holds over"):
        render(start + "{% macro f(s) %}{{ f(s + 'b') }}{% endmacro %}{{ f(n.x) }}")


def test_what_the_caller_gives_does_not_count(tok, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CHAT_CHARS", 10_000)
    monkeypatch.setattr(limits, "MAX_CHAT_HELD_CHARS", 100_000)
    messages = conversation("a", [{"type": "video", "data": "v" * 999_999}])
    source = "{% for _ in range(9) %}{{ messages[1:] | selectattr('role') | list | length }}"
    assert tok.encode_chat(messages, template=source + "{% endfor %}").text == "1" * 9


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("\n{% if %}", "line 2"),
        ("{{ a | nonsense }}", "nonsense"),
        ("{% include 'other' %}", "no loader"),
        ("{{" + "(" * 999 + "1" + ")" * 999 + "}}", "cannot be compiled"),
        ("{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", "recursion"),
        ("{{ 1 }}" * 200_000, "over 1,048,576 characters"),
    ],
    ids=range(6),
)
def test_a_broken_template_names_the_cause(render, source, reason):
    with pytest.raises(TokenloomError, match=reason):
        render(source)
