"""A backend's own answers about ids and tokens, kept, since a dict is faster to ask."""

from typing import Any


class Tokens(dict[Any, str | None]):
    """`tokens[id]`, or None. What is no plain `int` raises `TypeError`, unless it equals one."""

    def __init__(self, backend: Any) -> None:
        self._ask = backend.id_to_token

    def __missing__(self, token_id: Any) -> str | None:
        if type(token_id) is not int or not 0 <= token_id < 1 << 32:
            raise TypeError
        token = self._ask(token_id)
        return token if token is None else self.setdefault(token_id, token)


class Ids(dict[Any, int | None]):
    """`ids[token]`, or None."""

    def __init__(self, backend: Any) -> None:
        self._ask = backend.token_to_id

    def __missing__(self, token: Any) -> int | None:
        token_id = self._ask(token)
        return token_id if token_id is None else self.setdefault(token, token_id)
