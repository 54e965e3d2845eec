"""Every published vocabulary on the benchmark's corpora, every code point, and 4 MB runs.

    python -m pytest tests/exactness/long_run.py

The first run asks the origins, for half an hour, and keeps checksums of their answers in the
benchmark's work folder. TOKENLOOM_LONG_RUN_MB limits the text taken from each corpus.
"""

import functools
import os
import zlib
from itertools import count, islice

import numpy as np
import pytest
from support import PUBLISHED, locate, origin
from support.comparing import origin_answer, report_ids

import tokenloom
from benchmarks import corpora
from benchmarks.suites.stress import stress_text
from benchmarks.vocabularies import VOCABULARIES, vocabulary_file
from benchmarks.work import remembered

MEGABYTES = float(os.getenv("TOKENLOOM_LONG_RUN_MB", corpora.MOST_MEGABYTES))
BLOCK = 400  # texts whose checksums are kept together
DECODED_EVERY = 10


@functools.cache
def texts_of(source):
    if source in corpora.KINDS:
        return list(corpora.first_megabytes(corpora.read_documents(source), MEGABYTES))
    if source == "one-string":
        return [
            "".join(t for kind in corpora.KINDS for t in islice(corpora.read_documents(kind), 80))
        ]
    if source == "runs":
        return [each * (4_000_000 // len(each.encode())) for each in "a7 🧵"]
    points = [chr(point) for point in range(0x110000) if not 0xD800 <= point < 0xE000]
    return ["".join(map(in_company, points[at : at + 256])) for at in range(0, len(points), 256)]


def in_company(character):
    """More kinds of neighbour in the planes whose characters differ in kind."""
    varied = ord(character) >> 16 in (0, 1, 14)
    return ("a_b _ 1_.\n" if varied else "_a ").replace("_", character)


def checksum(ids):
    return None if ids is None else zlib.crc32(np.asarray(ids, np.uint32))


def origin_checksums(name, texts):
    """For each text, the checksum of its ids and, for some, of those ids decoded."""
    theirs, sums = origin(name), []
    for place, text in enumerate(texts):
        ids = origin_answer(theirs.encode, text, parse_special_tokens=theirs.parses)
        decoded = None
        if ids and place % DECODED_EVERY == 0:
            text = theirs.decode(ids, skip_special_tokens=True)
            decoded = None if theirs.garbles(text) else zlib.crc32(theirs.mend(text).encode())
        sums.append((checksum(ids), decoded))
    return theirs.parses, sums


def expected_checksums(name, texts):
    sums = []
    for start in range(0, len(texts), BLOCK):
        block = texts[start : start + BLOCK]
        key = f"exactness/{name}/{zlib.crc32(chr(0).join(block).encode()):08x}"
        parses, more = remembered(key, functools.partial(origin_checksums, name, block))
        sums += more
    return parses, sums


@pytest.mark.parametrize("source", [*corpora.KINDS, "one-string", "code-points", "runs"])
@pytest.mark.parametrize("name", PUBLISHED)
def test_same_as_the_origin(source, name):
    texts = texts_of(source)
    parses, expected = expected_checksums(name, texts)
    assert any(ids_sum is not None for ids_sum, _ in expected)
    tokenizer = tokenloom.load(locate(name))
    batch = tokenizer.encode_batch(texts, parse_special_tokens=parses)
    for place, text, (ids_sum, text_sum) in zip(count(), texts, expected):
        ids = batch[place]
        if ids_sum not in (None, checksum(ids)):
            report_ids(tokenizer, origin(name), text, parse_special_tokens=parses)
        if text_sum is not None:
            decoded = tokenizer.decode(ids, skip_special_tokens=True)
            assert zlib.crc32(decoded.encode()) == text_sum, f"text {place} decodes differently"


@pytest.mark.parametrize("name", VOCABULARIES)
def test_full_caches_change_nothing(name):
    """More distinct words than any cache holds, against new tokenizers that see only a few."""
    text = stress_text("distinct", 40)
    texts = [text[at : at + 4_000] for at in range(0, len(text), 4_000)]
    tokenizer = tokenloom.load(vocabulary_file(name))
    batch = tokenizer.encode_batch(texts + texts[:100], threads=1)
    for start in range(0, len(texts), 1_000):
        fresh = tokenloom.Tokenizer(tokenizer.definition)
        for place in range(start, start + 100):
            assert batch[place].tolist() == fresh.encode(texts[place])
    assert all(np.array_equal(batch[len(texts) + place], batch[place]) for place in range(100))
