"""Chat templates that try to get past the limits, each with what its refusal says.

`python costly_templates.py` tries all, under caps, and prints those that end in any other way.
"""

from itertools import product

from past_limits import cap, chat

from tokenloom import TokenloomError, limits

MAKES, HOLDS, RAN, UNSAFE = "makes over", "holds over", "ran for over", "unsafe"
SLOW = "compiled for over"


def repeated(body, start="''", times="range(99999)"):
    """`body` again and again, with `n.x` to keep things in."""
    loops = "{% for i in " + times + " %}{% for j in range(99999) %}"
    return "{% set n = namespace(x=" + start + ") %}" + loops + body + "{% endfor %}" * 2


def grown(expression, start="'a'"):
    return repeated("{% set n.x = " + expression + " %}", start)


def chained(expression):
    """Each value is kept in a namespace, which the next one keeps."""
    return grown("namespace(last=n.x, value=" + expression + ")")


BIG = "{% set s = 'a' * 8000000 %}{% set t = 'a' * 7999999 + 'b' %}"
# 2 ** 61 - 1 is the modulus of Python's hash of numbers.
COLLIDING = "range(0, 99998 * (2 ** 61 - 1), 2 ** 61 - 1)"
NAMES = ["".join(letters) for letters in product("abcdefghjk", repeat=2)]
CLOSURE = "{% macro keep(last) %}{% set own = 'a' * 9999 %}{% macro f() %}{{ last }}{{ own }}"
CLOSURE += "{% endmacro %}{% set n.x = f %}{% endmacro %}"

TEMPLATES = {
    # Many values, none of them too large.
    "small texts": (chained("'a' * 60000"), HOLDS),
    "slices": (BIG + chained("s[j:j + 60000]"), HOLDS),
    "lists": (chained("[j] * 60000"), HOLDS),
    "keys": (chained("{'a' * 60000: 1}"), HOLDS),
    "parts of dropped lists": (chained("(('a' * 60000) ~ ' b').split()[0]"), HOLDS),
    "methods": (chained("('a' * 60000).upper"), HOLDS),
    "lazy filters": (chained("['a' * 60000] | select"), HOLDS),
    "closures": (repeated(CLOSURE + "{{ keep(n.x) }}"), HOLDS),
    "operands": (BIG + "{{ [" + "s + 'b', " * 99 + "] | length }}", HOLDS),
    "arguments": (BIG + "{% macro f(s) %}{{ f(s[1:]) }}{% endmacro %}{{ f(s) }}", HOLDS),
    "with": (BIG + "{% with " + ", ".join(f"{n}=s[1:]" for n in NAMES) + " %}{% endwith %}", HOLDS),
    "blocks": (BIG + "".join(f"{{% set {n} %}}{{{{ s }}}}b{{% endset %}}" for n in NAMES), HOLDS),
    "mapped": ("{{ range(99999) | map('center', 99999) | list | length }}", HOLDS),
    "fixed output": (repeated("a{% if 0 %}{% endif %}" * 99), HOLDS),
    "fields": (BIG + "{{ ('{0}b{0!r}' * 999).format(s) }}", HOLDS),
    # One slow or huge step.
    "split": ("{{ ('ab ' * 9999999).split() | length }}", MAKES),
    "characters": ("{% for c in '中' * 30000000 if c %}{{ loop.length }}{% endfor %}", MAKES),
    "starred": ("{{ cycler(*'中' * 30000000) }}", MAKES),
    "title": ("{{ ('a ' * 9999999) | title }}", MAKES),
    "indent": ("{{ ('a\\r' * 99999) | indent(99999) }}", MAKES),
    "path": ("{{ (['a'] * 9999) | map(attribute='0.' * 9999 ~ 0) | list }}", MAKES),
    "sort keys": (BIG + "{{ [[s]] | sort(attribute='0,' * 999 ~ 0) }}", MAKES),
    "default": (BIG + "{{ range(9999) | groupby('x', s[:999999]) }}", MAKES),
    "percent test": ("{{ '%9999999999d' is odd }}", MAKES),
    "nested key": ("{{ '%(a(b))9999999999s' % {'a(b)': 1} }}", MAKES),
    "width as text": ("{{ '{0:{1}{1}}'.format('a', '99999') }}", MAKES),
    "deep indents": (grown("[n.x] if j < 200 else n.x | tojson(indent=9999)", "[1] * 99"), HOLDS),
    "sum": ("{{ ([[1]] * 99999) | sum(start=[]) }}", MAKES),
    "colliding keys": ("{{ dict.fromkeys(" + COLLIDING + ") | length }}", MAKES),
    "colliding pairs": ("{{ dict(" + COLLIDING + " | batch(2)) | length }}", MAKES),
    "colliding items": ("{{ " + COLLIDING + " | unique | list }}", MAKES),
    "colliding set": ("{{ " + COLLIDING + " - {}.keys() }}", UNSAFE),
    "bytes": ("{{ ('é' * 999999).encode('punycode') }}", UNSAFE),
    "slow filter": ("{{ ('<' * 999999) | striptags }}", "No filter"),
    # Numbers.
    "power": ("{{ 9 ** (9 ** 12) }}", MAKES),
    "square": (grown("n.x * n.x", "3"), "16,384 bits"),
    "doubled number": (grown("n.x + n.x", "3"), "16,384 bits"),
    "parsed number": ("{{ ('f' * 99999) | int(base=16) // 3 }}", "16,384 bits"),
    "printed numbers": ("{{ [2 ** 14000] * 999999 }}", MAKES),
    "rounded": ("{{ 5 | round(-999999999) }}", MAKES),
    # Structures that are shared, deep, or changed after they were weighed.
    "shared": (grown("[n.x, n.x]"), MAKES),
    "shared by a call": (
        "{% macro f() %}{{ f(varargs, varargs) }}{% endmacro %}{{ f(1) }}",
        MAKES,
    ),
    "deep": (grown("(n.x,)"), "nested over 256"),
    "namespaces": ("{{ ([namespace(x='a' * 9999999)] * 99999) | sort(attribute='x') }}", UNSAFE),
    "changed dict": ("{% set d = {} %}{% set d.x | default(d, 1) %}{% endset %}", "non-namespace"),
    "recursion": ("{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", "recursion"),
    # Steps that are quick one at a time.
    "loops": (repeated(""), RAN),
    "comparisons": (BIG + repeated("{% if s" + " < t > s" * 99 + " %}{% endif %}"), RAN),
    "tests": (BIG + repeated("{% if s is eq t %}{% endif %}" * 99), RAN),
    "lookups": ("{% set k = ((1,) * 999,) * 999 %}" + repeated("{{ {}[k] }}" * 99), RAN),
    "search": (
        BIG + "{{ t[-7000000:] in range(99999) | map(attribute='x', default=s[:7000000]) }}",
        RAN,
    ),
    "filters on filters": (grown("n.x | select", "[1]"), RAN),
    # Compiling.
    "constants": ("{{ 'a' | center(999999999) ~ 'b' }}", MAKES),
    "constant option": ("{% autoescape 'a' | center(9999999999) %}{% endautoescape %}", MAKES),
    "long text": (" " * 1_000_000 + "{{ raise_exception('read') }}", "read"),
    "parts": ("{{a}}" * 200_000, "over 32,768 parts"),
    "nested blocks": ("{% for a in b %}" * 99 + "{{a}}" * 999 + "{% endfor %}" * 99, SLOW),
}

if __name__ == "__main__":
    cap(1 << 29)
    limits.MAX_CHAT_HELD_CHARS //= 3  # which is reached sooner
    for name, (source, reason) in TEMPLATES.items():
        limits.CHAT_SECONDS = 0.05 if reason in (RAN, SLOW) else 5
        try:
            print(name, "gives", chat(source))
        except TokenloomError as error:
            if reason not in str(error):
                print(name, "raises", error)
