"""Changes that keep a file's structure. Those of libFuzzer seldom get past a parser."""

import json
from collections.abc import Iterator
from copy import deepcopy
from random import Random
from typing import Any

_NUMBERS = [-1, 0, 1, 2, 255, 256, 65_535, 65_536, 1 << 22, 1 << 31, (1 << 32) - 1, 1 << 64]
_FLOATS = [0.0, -1e39, 1e308, float("nan"), float("-inf")]
_TEXTS = [
    "",
    " ",
    "\0",
    "a",
    "ab" * 150,
    "▁",
    "é",
    "🧵",
    "\ud800",
    "<0x41>",
    "<unk>",
    "a*",
    "(?=a)",
]
_ODD: dict[type, list[Any]] = {
    int: _NUMBERS,
    float: _FLOATS,
    str: _TEXTS,
    bool: [True, False],
    list: [[]],
    dict: [{}],
    type(None): [None],
}


def overwrite(data: bytes, random: Random) -> bytes:
    """A few bytes change and none moves, so the lengths in a binary file stay true."""
    if len(data) < 8:
        return data
    size = random.choice([1, 1, 2, 4])
    at, other = (random.randrange(len(data) - size + 1) for _ in range(2))
    nearby = int.from_bytes(data[at : at + size], "little") + random.choice([-2, -1, 1, 2])
    copied = int.from_bytes(data[other : other + size], "little")
    value = random.choice([nearby, copied, random.choice(_NUMBERS)]) % 256**size
    return data[:at] + value.to_bytes(size, "little") + data[at + size :]


def mutate_json(data: bytes, random: Random) -> bytes | None:
    """None unless a line of `data`, picked at random from the first few, is a JSON object."""
    lines = data.split(b"\n")
    objects = [at for at, line in enumerate(lines[:9]) if line.startswith(b'{"')]
    try:
        document = json.loads(lines[at := random.choice(objects)])
        holders = list(_holders(document))
        holder = random.choice(holders)
    except (ValueError, IndexError, RecursionError):
        return None
    key, action = _any_key(holder, random), random.random()
    if action < 0.1:
        del holder[key]
    elif action < 0.2 and isinstance(holder, list):
        holder.append(holder[key])
    elif action < 0.2:
        holder[random.choice(_TEXTS)] = holder.pop(key)
    elif action < 0.4:
        other = random.choice([holder, random.choice(holders)])
        holder[key] = deepcopy(other[_any_key(other, random)])
    else:
        kind = type(holder[key]) if action < 0.85 else random.choice(list(_ODD))
        holder[key] = random.choice(_ODD[kind])
    lines[at] = json.dumps(document).encode()
    return b"\n".join(lines)


def _any_key(holder: Any, random: Random) -> Any:
    return random.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))


def _holders(value: Any) -> Iterator[Any]:
    """Lists and objects that hold something. A long list stands in for most of its items."""
    if value and isinstance(value, dict | list):
        yield value
        for item in value.values() if isinstance(value, dict) else value[:6]:
            yield from _holders(item)
