"""An accelerated tokenizer gives the results and the errors of an untouched one."""

import copy
import pickle
import random
from functools import partial
from operator import methodcaller

import numpy as np
import pytest
import transformers
from support import TRICKY, long_text, samples
from support.accelerated import MODELS, alignment, outcome, plain, ran_on_tokenloom, twins
from tokenizers import Tokenizer, models, processors
from tokenizers.decoders import DecodeStream
from transformers import DataCollatorWithPadding, TokenizersBackend

import tokenloom

TEXT = "The weaver counted 1,111 threads, didn't she? 織機 🧵"
TEXTS = [TEXT, "Warp and weft.", "", "  two spaces\nand a line " * 3]
PAIRS = ["Who counted?", "", "A pair", "What crosses the warp, over and under, row by row?"]
CHAT = [{"role": "user", "content": "Hi </s><|im_end|>"}, {"role": "assistant", "content": "Yes."}]
TEMPLATE = (
    "{% for m in messages %}{{ m.role }}: {% if m.role == 'assistant' %}{% generation %}"
    "{{ m.content }}{% endgeneration %}{% else %}{{ m.content }}{% endif %}"
    "{{ eos_token or sep_token }}{% endfor %}"
)

FAST = {
    "one text": lambda t: t(TEXT),
    "one text, bare": lambda t: t(TEXT, add_special_tokens=False),
    "one text to arrays": lambda t: t(TEXT, return_tensors="np", truncation=True, max_length=99),
    "one text, cut": lambda t: t(TEXT, truncation=True, max_length=7),
    "empty": lambda t: t(""),
    "batch": lambda t: t(TRICKY),
    "digits": lambda t: t([f"{d}" * n for d in range(10) for n in range(1, 24)]),
    "pad and cut": lambda t: t(TEXTS, padding=True, max_length=16, truncation=True),
    "multiple": lambda t: t(TEXTS, padding=True, pad_to_multiple_of=8, return_tensors="np"),
    "fixed width": lambda t: t(TEXTS, padding="max_length", max_length=99, padding_side="left"),
    "pair": lambda t: t(TEXT, PAIRS[0], return_token_type_ids=True),
    "listed pairs": lambda t: t(list(zip(TEXTS, PAIRS, strict=True)), padding=True),
    "only first": lambda t: t(TEXTS, PAIRS, truncation="only_first", max_length=28),
    "words": lambda t: t(TEXT.split(), is_split_into_words=True),
    "rows of words": lambda t: t(
        [text.split() for text in TEXTS],
        [text.split() for text in PAIRS],
        is_split_into_words=True,
        padding=True,
        return_offsets_mapping=True,
    ),
    "offsets": lambda t: t(TRICKY, return_offsets_mapping=True),
    "overflow": lambda t: t(
        TEXTS, max_length=10, truncation=True, stride=2, return_overflowing_tokens=True
    ),
    "mask and length": lambda t: t(TEXT, return_special_tokens_mask=True, return_length=True),
    "labels": lambda t: t(TEXTS, text_target=PAIRS, padding=True, return_tensors="np"),
    "chat": lambda t: t.apply_chat_template(
        CHAT, chat_template=TEMPLATE, return_assistant_tokens_mask=True
    ),
}
OTHERS = {
    "encode": lambda t: [t.encode(text) for text in TRICKY],
    "encode to an array": lambda t: t.encode(TEXT, return_tensors="np"),
    "tokenize": lambda t: [t.tokenize(text) for text in TRICKY],
    "tokens to a string": lambda t: t.convert_tokens_to_string(t.tokenize(TEXT)),
    "tokens and ids": lambda t: [
        (t.convert_tokens_to_ids(row), t.convert_tokens_to_string(row))
        for row in [*map(t.tokenize, TRICKY), ["no such token", "a"], t.all_special_tokens, []]
    ],
    "the whole vocabulary": lambda t: [
        (tokens, t.convert_tokens_to_ids(tokens))
        for tokens in [t.convert_ids_to_tokens(list(range(len(t))))]
    ],
    "ids to tokens": lambda t: [
        t.convert_ids_to_tokens(ids, skip)
        for ids in ([0, 1, 900, 10**7], [np.int64(5), 6.0, "7"], np.arange(9), 8, [])
        for skip in (False, True)
    ],
    "split specials in one text": lambda t: [t(text, split_special_tokens=True) for text in TRICKY],
    "alignment": lambda t: [
        (found.word_ids(), found.char_to_token(5), found.sequence_ids(), found[0].tokens)
        for found in [t(TEXT), t(TEXT, PAIRS[0])]
    ],
    "alignment out of range": lambda t: [
        outcome(methodcaller(method, 0, at, *text), t(TEXT, TEXT, padding=True))
        for at in (-1, 99, 1 << 40, 1.0, np.int64(2), True)
        for method, *text in [["token_to_chars"], ["word_to_tokens", 2], ["char_to_word", 1]]
    ],
    "rows out of range": lambda t: [
        outcome(methodcaller("word_ids", row), t(TEXTS)) for row in (-1, -5, 4, np.int64(1), "0")
    ],
    "a result as a container": lambda t: [
        (found[1].ids, len(found[1:]), found.copy(), type(found)(dict(found))[:1], found | {})
        for found in [t(TEXTS)]
    ],
    "an encoding that was edited": lambda t: [
        (found[0].truncate(3), found.tokens()) for found in [t(TEXT)]
    ],
    "inputs that change afterwards": lambda t: [
        (found := t(rows, is_split_into_words=True), rows[0].clear(), found.tokens())
        for rows in [[TEXT.split()]]
    ],
    "types of overflow": lambda t: t(
        "Who?",
        TEXT,
        truncation="only_second",
        max_length=16,
        return_overflowing_tokens=True,
        return_token_type_ids=True,
    ),
    "split specials": lambda t: [t(TRICKY, split_special_tokens=s) for s in (True, False)],
    "decode": lambda t: [
        t.decode(ids, skip, clean_up_tokenization_spaces=clean)
        for ids in t(TRICKY).input_ids
        for skip in (False, True)
        for clean in (None, False, True)
    ],
    "decode arrays": lambda t: [
        (t.batch_decode(ids), t.decode(ids), t.decode(ids[0]), t.decode(ids[0, 1]), t.decode(7))
        for ids in [t(TEXTS, padding=True, return_tensors="np").input_ids]
    ],
    "decode lists of arrays": lambda t: [
        (t.decode(rows), t.batch_decode(rows), t.decode(list(rows[0])))
        for rows in ([np.array([900]), np.array([901])], [np.arange(900, 905), [907]])
    ],
    "decode any ids": lambda t: t.batch_decode(
        np.random.default_rng(0).integers(0, 400, (200, 4)), skip_special_tokens=True
    ),
    "decode unknown ids": lambda t: t.decode([1000, 10**7, 1001]),
    "decode odd rows": lambda t: [t.batch_decode([]), t.batch_decode([[]]), t.batch_decode([9, 8])],
    "pickled result": lambda t: pickle.loads(pickle.dumps(t(TEXTS))).encodings[1].tokens,
    "collator": lambda t: DataCollatorWithPadding(t, return_tensors="np")(list(map(t, TEXTS))),
    "stream": lambda t: [
        stream.step(t._tokenizer, i) for stream in [DecodeStream()] for i in t.encode(TEXT)
    ],
}
REFUSED = {
    "no text": lambda t: t(),
    "no rows": lambda t: t([]),
    "None in a batch": lambda t: t(["a", None]),
    "bytes": lambda t: t(["a", b"b"]),
    "surrogate": lambda t: t("a\ud800"),
    "surrogate in a batch": lambda t: t(["a", "\ud83d\ude00"]),
    "uneven pairs": lambda t: t(TEXTS, PAIRS[:2]),
    "negative id": lambda t: t.decode([-100]),
    "negative id to a token": lambda t: t.convert_ids_to_tokens([5, -100]),
    "a number as a token": lambda t: t.convert_tokens_to_ids(["a", 5]),
    "float id": lambda t: t.decode(np.array([1.0])),
    "set of ids": lambda t: t.decode({1, 2}),
    "no room": lambda t: t(TEXT, TEXT, truncation="only_second", max_length=6),
    "unknown side": lambda t: t(TEXT, padding=True, padding_side="top"),
    "unknown tensors": lambda t: t(TEXTS, return_tensors="tf"),
}
ON_ONE_TEXT = [
    lambda text, t: t.tokenize(text),
    lambda text, t: t.decode(t.encode(text), True),
    lambda text, t: t(text, split_special_tokens=True),
    lambda text, t: t.encode(text, padding="max_length", truncation=True, max_length=9),
    lambda text, t: t.convert_tokens_to_ids(t.convert_ids_to_tokens(t.encode(text))),
    lambda text, t: t.convert_ids_to_tokens(t.encode(text)),
    lambda text, t: t.convert_tokens_to_string(t.convert_ids_to_tokens(t.encode(text))),
]


@pytest.mark.parametrize("name", MODELS)
def test_calls_that_run_on_tokenloom(name):
    stock, fast = twins(name)
    for label, operation in FAST.items():
        result = operation(fast)
        assert ran_on_tokenloom(result), label
        assert plain(result) == plain(operation(stock)), label


@pytest.mark.parametrize("name", MODELS)
def test_other_operations(name):
    stock, fast = twins(name)
    for label, operation in OTHERS.items():
        assert plain(operation(fast)) == plain(operation(stock)), label


@pytest.mark.parametrize("name", MODELS)
def test_errors(name):
    stock, fast = twins(name)
    for label, operation in REFUSED.items():
        expected = outcome(operation, stock)
        assert expected[0] == "raises", label
        assert outcome(operation, fast) == expected, label


@pytest.mark.parametrize("name", MODELS)
def test_sanitizing_stays_on(name):
    def chat(sanitize):
        options = {"chat_template": TEMPLATE, "sanitize_control_tokens": sanitize}
        return lambda t: t.apply_chat_template(CHAT, **options)

    stock, fast = twins(name)
    assert outcome(chat(True), fast) == outcome(chat(True), stock) != outcome(chat(False), stock)


def test_alignment_runs_on_tokenloom(monkeypatch):
    stock, fast = twins("bert")
    options = {"truncation": "only_second", "max_length": 12, "return_overflowing_tokens": True}
    monkeypatch.delattr("tokenloom.compat.transformers.compiled.Compiled.encodings")
    found, expected = (t("Who?", TEXT, padding=True, **options) for t in (fast, stock))
    assert alignment(found, 2) == alignment(expected, 2)
    assert plain(fast(TEXTS, PAIRS, padding=True)) == plain(stock(TEXTS, PAIRS, padding=True))


def test_a_pickled_result_needs_no_tokenloom():
    assert b"tokenloom" not in pickle.dumps(twins("bert")[1](TEXT))


@pytest.mark.parametrize("pair", ["$A $B", "$B <s> $A $B"])
def test_a_template_with_its_own_spelling(pair):
    backend = Tokenizer(models.WordLevel({"a": 0, "b": 1}, "b"))
    backend.post_processor = processors.TemplateProcessing("<s> $A", pair, [("<s>", 1)])
    stock = TokenizersBackend(tokenizer_object=backend)
    fast = tokenloom.accelerate(copy.copy(stock))
    assert fast.tokenize("a", add_special_tokens=True) == ["<s>", "a"]
    for texts in (["a"], ["a", "b"]):
        assert plain(fast(*texts)) == plain(stock(*texts))


def test_decoding_runs_on_tokenloom(monkeypatch):
    _, fast = twins("bert")
    ids = fast.encode("a loom")
    monkeypatch.delattr(TokenizersBackend, "_decode")
    assert fast.decode(ids, skip_special_tokens=True) == "a loom"
    assert fast.batch_decode(np.array([ids])) == fast.decode([ids]) == ["[CLS] a loom [SEP]"]


@pytest.mark.parametrize("call", [lambda t: t, lambda t: t.encode, lambda t: t.tokenize])
@pytest.mark.parametrize("options", [{}, {"padding_side": "left"}])
def test_a_long_text_is_warned_of(call, options):
    _, fast = twins("bert")
    fast.deprecation_warnings.clear()
    call(fast)("word " * 500, **options)
    assert not fast.deprecation_warnings
    call(fast)("word " * 600, **options)
    assert fast.deprecation_warnings


def random_call(chooser, texts):
    choices = {
        "add_special_tokens": [False],
        "padding": [True, "max_length"],
        "truncation": [True, True, False, "only_first", "only_second"],
        "max_length": [0, 3, 5, 8, 9, 16, 16, 33, 64],
        "stride": [0, 0, 0, 1, 3],
        "pad_to_multiple_of": [1, 8],
        "padding_side": ["left"],
        "return_tensors": ["np", "np", "pt"] if transformers.is_torch_available() else ["np"],
        "return_token_type_ids": [False, True],
        "return_attention_mask": [False],
        "return_overflowing_tokens": [True],
        "return_special_tokens_mask": [True],
        "return_offsets_mapping": [True],
        "return_length": [True],
    }
    share = chooser.choice([0.1, 0.3, 0.5])
    options = {k: chooser.choice(v) for k, v in choices.items() if chooser.random() < share}
    if options.get("truncation") or options.get("padding") == "max_length":
        options.setdefault("max_length", chooser.choice(choices["max_length"]))
    count = chooser.choice([0, 0, 1, 3, 3, 35])
    inputs = [
        chooser.choices(texts, k=count) if count else chooser.choice(texts)
        for _ in range(chooser.choice([1, 1, 2]))
    ]
    if chooser.random() < 0.15:
        options["is_split_into_words"] = True
        inputs = [[text.split(" ") for text in side] if count else side.split() for side in inputs]
    return inputs, options


def compare_random_calls(stock, fast, chooser, texts, count):
    for _ in range(count):
        inputs, options = random_call(chooser, texts)
        stock.truncation_side = fast.truncation_side = chooser.choice(["right", "right", "left"])
        found, expected = (outcome(lambda t: t(*inputs, **options), t) for t in (fast, stock))  # noqa: B023
        assert found == expected, (inputs, options, stock.truncation_side)


@pytest.mark.parametrize("name", MODELS)
def test_random_options(name, monkeypatch):
    stock, fast = twins(name)
    for tokenizer in (stock, fast):
        monkeypatch.setattr(tokenizer, "truncation_side", "right")
    texts = [*TEXTS, *PAIRS, *(long_text(length, length) for length in range(40))]
    compare_random_calls(stock, fast, random.Random(name), texts, 120)


@pytest.mark.parametrize("model", ["BPE", "Unigram", "WordPiece", "WordLevel"])
def test_random_tokenizers(model):
    for seed in [*range(7), 12]:
        compare_random_tokenizer(model, seed)


def compare_random_tokenizer(model, seed):
    chooser = random.Random(seed)
    sample = samples.tokenizer_json(chooser, model)
    stock, fast = (
        TokenizersBackend(tokenizer_object=Tokenizer.from_buffer(sample.content), pad_token="<p>")
        for _ in range(2)
    )
    tokenloom.accelerate(fast)
    # Where tokenizers panics, tokenloom may well have an answer.
    texts = [text[:30] for text in samples.parts.texts(chooser, sample.atoms)]
    texts = [text for text in texts if outcome(lambda t: t(text), stock)[0] != "raises"]  # noqa: B023
    if texts:
        compare_random_calls(stock, fast, chooser, texts, 15)
    for text in texts:
        for operation in ON_ONE_TEXT:
            on_text = partial(operation, text)
            expected = outcome(on_text, stock)
            assert expected[:1] == ("raises",) or outcome(on_text, fast) == expected, text
