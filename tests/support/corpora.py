"""Small inputs for corpus jobs, and a vocabulary whose ids need no oracle."""

import json
import random

from tokenloom import Tokenizer
from tokenloom import definition as d
from tokenloom.corpus import open_corpus

END = 256
WORDS = [
    "the",
    "loom",
    "näht",
    "織る",
    "🧵",
    "<|end|>",
    '"',
    "\\",
    "\n",
    "\r\n",
    "\t",
    "\u2028",
    "42",
]


def byte_tokenizer(end=END, template=("A",)):
    """Each byte's id is its value."""
    vocabulary = d.Vocabulary.from_tokens([bytes([byte]) for byte in range(256)])
    return Tokenizer(
        d.Definition(
            d.BPE(vocabulary, byte_level=True),
            splitters=(d.Split(d.GPT2_PATTERN),),
            added_tokens=(d.AddedToken("<|end|>", end, special=True),),
            template=d.Template(tuple(map(d.Slot, template))),
            roles=(("eos", end),),
        )
    )


def documents(count, seed=0):
    """About 200 bytes each. Some are empty."""
    chance = random.Random(seed)
    return [" ".join(chance.choices(WORDS, k=chance.randrange(80))) for _ in range(count)]


def json_lines(texts, field="text"):
    rows = (json.dumps({"id": i, field: text}, ensure_ascii=i % 2) for i, text in enumerate(texts))
    return "".join(f"{row}\n" for row in rows).encode()


def written(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def texts_in(folder):
    """The documents of a corpus that `byte_tokenizer` made."""
    rows = [ids.tolist() for ids in open_corpus(folder)]
    assert all(row[-1] == END for row in rows)
    return [bytes(row[:-1]).decode() for row in rows]


def contents(folder):
    """The bytes of every file but those of the job's own records."""
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}
