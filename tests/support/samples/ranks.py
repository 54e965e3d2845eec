"""Random rank files, with random patterns."""

import base64

from support.origins import TiktokenOrigin
from support.samples import parts


def rank_file(random):
    atoms = parts.alphabet(random)
    words = [parts.text(random, atoms, 6).encode() for _ in range(25)]
    merges = parts.learn_merges(random, [[bytes([byte]) for byte in word] for word in words])
    tokens = [bytes([byte]) for byte in random.sample(range(256), 256)]
    tokens += [left + right for left, right in merges]
    # Tokens that no merge may reach, which only a whole piece can be.
    tokens += parts.some(random, parts.substrings(random, words), random.choice([0, 0.3]))
    ranks = {token: rank for rank, token in enumerate(dict.fromkeys(tokens))}

    names = random.sample(["<|end|>", "<| a|>", "\n<b> "], random.randrange(3))
    special_tokens = {name: len(ranks) + 2 * place for place, name in enumerate(names)}
    options = {"pattern": parts.pattern(random), "special_tokens": special_tokens}
    content = b"".join(b"%s %d\n" % (base64.b64encode(t), rank) for t, rank in ranks.items())
    return parts.Sample(content, TiktokenOrigin(ranks, **options), atoms + names, options)
