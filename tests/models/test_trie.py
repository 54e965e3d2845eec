import random

from tokenloom.definition import Vocabulary
from tokenloom.kernels.tokens import Tokens
from tokenloom.kernels.trie import Trie


def test_longest_match_agrees_with_a_dict():
    rng = random.Random(0)
    for count in (0, 1, 2, 40, 3000):
        for alphabet in (b"a", b"ab\0\xff", bytes(range(256))):
            keys = [bytes(rng.choices(alphabet, k=rng.randrange(7))) for _ in range(count)]
            entries = [(key, value) for value, key in enumerate(keys)]
            trie, values = Trie(entries), dict(entries)
            for key in [*keys, b"", b"\0\0", b"\xff\xff"]:
                text = key + bytes(rng.choices(alphabet, k=2))
                found = [
                    (n, values[text[:n]]) for n in range(1, len(text) + 1) if text[:n] in values
                ]
                assert trie.longest(text) == max(found, default=None)


def test_only_wanted_tokens_are_keys():
    tokens = Tokens(Vocabulary.from_tokens(["a", "ab", "abc", "a" * 60_000]))
    trie = Trie.of_tokens(tokens, b"\1\1\0\1")
    assert trie.longest(b"abc") == (2, 1)
    assert trie.longest(b"a" * 70_000) == (60_000, 3)
