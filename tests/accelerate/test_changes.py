"""An accelerated tokenizer through its life: changed, copied, saved, and sent to workers."""

import copy
import inspect
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.accelerated import MODELS, load, plain, ran_on_tokenloom, twins
from tokenizers import AddedToken, decoders, models, normalizers, pre_tokenizers
from transformers import (
    AutoTokenizer,
    BertTokenizer,
    ByT5Tokenizer,
    CodeLlamaTokenizer,
    NllbTokenizer,
)

import tokenloom

TEXT = "The Weaver, the <loom> and  the 2024 threads"
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "The", "weave", "##r", ",", "and"]


def small(kind=BertTokenizer):
    return kind(vocab={word: number for number, word in enumerate(WORDS)})


def use(tokenizer):
    found = tokenizer(TEXT)
    return plain(found), tokenizer.decode(found.input_ids), tokenizer.tokenize(TEXT)


@pytest.mark.parametrize("name", MODELS)
def test_add_tokens_copy_save_and_reload(name, tmp_path):
    original, first = twins(name)
    before = use(original)
    stock, fast = copy.deepcopy(original), copy.deepcopy(first)
    assert use(fast) == before
    for tokenizer in (stock, fast):
        tokenizer.add_tokens(["<loom>", "the"])
        tokenizer.add_special_tokens({"pad_token": "<filler>"})
        tokenizer.add_bos_token = True
    assert use(fast) == use(stock) != before == use(first)
    padded = tokenloom.accelerate(fast)([TEXT, ""], padding=True)
    assert ran_on_tokenloom(padded)
    assert plain(padded) == plain(stock([TEXT, ""], padding=True))
    assert use(fast) == use(stock)
    stock.save_pretrained(tmp_path / "stock")
    fast.save_pretrained(tmp_path / "fast")
    saved = [{f.name: f.read_bytes() for f in (tmp_path / d).iterdir()} for d in ("stock", "fast")]
    assert saved[0] == saved[1]


CHANGES = {
    "known token": lambda b: b.add_tokens([","]) + b.add_tokens(["weave"]),
    "special token": lambda b: b.add_special_tokens([AddedToken("<loom>", lstrip=True)]),
    "normalizer": lambda b: setattr(b, "normalizer", None),
    "normalizer's option": lambda b: setattr(b.normalizer, "lowercase", False),
    "pre-tokenizer": lambda b: setattr(b, "pre_tokenizer", pre_tokenizers.WhitespaceSplit()),
    "post-processor": lambda b: setattr(b, "post_processor", None),
    "decoder": lambda b: setattr(b, "decoder", decoders.Fuse()),
    "decoder's option": lambda b: setattr(b.decoder, "cleanup", False),
    "model": lambda b: setattr(
        b, "model", models.WordPiece({w: i for i, w in enumerate(WORDS[:7])})
    ),
    "model's option": lambda b: setattr(b.model, "max_input_chars_per_word", 3),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_to_the_backend_is_followed(change):
    stock, fast = small(), tokenloom.accelerate(small())
    backend, before, unread = fast.backend_tokenizer, use(fast), fast(TEXT)
    CHANGES[change](stock.backend_tokenizer)
    CHANGES[change](backend)
    assert use(fast) == use(stock) != before
    assert ran_on_tokenloom(fast(TEXT))
    assert plain(unread) == before[0]


def test_a_step_is_followed_through_an_old_reference():
    fast = tokenloom.accelerate(small())
    fast.backend_tokenizer.normalizer = normalizers.Sequence([normalizers.Lowercase()])
    steps = fast.backend_tokenizer.normalizer
    assert fast.tokenize("The") == ["the"]
    steps[0] = normalizers.NFC()
    assert fast.tokenize("The") == ["The"]


def test_added_tokens_keep_their_ids_under_another_model():
    stock, fast = small(), tokenloom.accelerate(small())
    for tokenizer in (stock, fast):
        tokenizer.backend_tokenizer.model = models.WordPiece({"[UNK]": 1, "and": 5})
    assert use(fast) == use(stock)


def test_compiling_waits_until_it_pays():
    fast = tokenloom.accelerate(load("bert"))
    fast.add_tokens(["<loom>"])
    assert not ran_on_tokenloom(fast(TEXT))
    assert ran_on_tokenloom(fast([TEXT] * 3000))
    small().backend_tokenizer.normalizer.lowercase = False
    assert ran_on_tokenloom(fast(TEXT))


def test_what_tokenloom_cannot_run_is_refused_or_handed_back():
    class Upper:
        def normalize(self, text):
            text.uppercase()

    stock, fast = small(), tokenloom.accelerate(small())
    for tokenizer in (stock, fast):
        tokenizer.backend_tokenizer.normalizer = normalizers.Normalizer.custom(Upper())
    assert use(fast) == use(stock)
    for refused in (stock, ByT5Tokenizer()):
        with pytest.raises(tokenloom.UnsupportedError):
            tokenloom.accelerate(refused)
    assert type(stock) is BertTokenizer
    with pytest.raises(tokenloom.ArgumentTypeError, match="not str"):
        tokenloom.accelerate("gpt2")


def test_a_class_keeps_its_own_methods():
    class Shouting(BertTokenizer):
        def _encode_plus(self, text, **options):
            return super()._encode_plus(text + " and", **options)

        def _decode(self, token_ids, **options):
            return super()._decode(token_ids, **options).upper()

    fast = tokenloom.accelerate(small(Shouting))
    assert use(fast) == use(small(Shouting))
    assert ran_on_tokenloom(fast(TEXT))


def test_code_llama_still_fills_in():
    def build():
        return CodeLlamaTokenizer(
            vocab={"<unk>": 0, "<s>": 1, "</s>": 2, "▁": 3, "a": 4}, merges=[]
        )

    stock, fast = build(), tokenloom.accelerate(build())
    for text in ("a a", "a<FILL_ME> a", "a a"):
        assert plain(fast(text)) == plain(stock(text))


def test_translation_switches_languages():
    def build():
        vocab = {piece: i for i, piece in enumerate(["<s>", "<pad>", "</s>", "<unk>", "▁", "a"])}
        return NllbTokenizer(vocab=vocab, merges=[], src_lang="eng_Latn", tgt_lang="fra_Latn")

    stock, fast = build(), tokenloom.accelerate(build())
    for text in ("a", "a a", "aa"):
        found = fast(text, text_target=text)
        assert ran_on_tokenloom(found)
        assert found.labels != found.input_ids
        assert plain(found) == plain(stock(text, text_target=text))


def test_a_custom_class_saves_its_own_source(tmp_path, monkeypatch):
    source = "import transformers\nclass Own(transformers.BertTokenizer): pass\n"
    (tmp_path / "own_tokenizer.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    from own_tokenizer import Own

    Own.register_for_auto_class()
    tokenloom.accelerate(small(Own)).save_pretrained(tmp_path / "saved")
    assert [file.read_text() for file in (tmp_path / "saved").glob("*.py")] == [source]


def test_it_looks_like_its_class(tmp_path):
    stock, fast = twins("smollm2")
    assert isinstance(fast, type(stock))
    assert repr(fast) == repr(stock)
    assert vars(fast).keys() == vars(stock).keys()
    assert inspect.signature(fast.encode) == inspect.signature(stock.encode)
    fast.save_pretrained(tmp_path)
    for loader in (AutoTokenizer, type(fast)):
        reloaded = loader.from_pretrained(tmp_path)
        assert use(reloaded) == use(stock)
        assert repr(reloaded._tokenizer.pre_tokenizer) == repr(stock._tokenizer.pre_tokenizer)


def test_training_a_new_one():
    fast = tokenloom.accelerate(small())
    new = fast.train_new_from_iterator([TEXT] * 9, 200, show_progress=False)
    assert new.tokenize(TEXT)[:3] == ["the", "weaver", ","]
    assert ran_on_tokenloom(new([TEXT] * 9))


def test_a_pickle_loads_in_a_new_process():
    fast = tokenloom.accelerate(small())
    program = (
        "import pickle, sys; sys.modules['torch'] = None; "
        "print(pickle.load(sys.stdin.buffer).encode('the weaver'))"
    )
    run = subprocess.run([sys.executable, "-c", program], input=pickle.dumps(fast), stdout=-1)
    assert run.stdout.decode().strip() == str(small().encode("the weaver"))


@pytest.mark.skipif(sys.version_info >= (3, 15), reason="dill cannot pickle any function there")
def test_datasets_maps_in_workers_and_keeps_its_fingerprint():
    from datasets import Dataset
    from datasets.fingerprint import Hasher

    fast = tokenloom.accelerate(small())
    fingerprint = Hasher.hash(fast)
    rows = Dataset.from_dict({"text": [TEXT, "the weaver"] * 20})
    mapped = rows.map(lambda batch: fast(batch["text"]), batched=True, num_proc=2)
    assert mapped["input_ids"][:] == small()(rows["text"][:]).input_ids
    fast([TEXT], truncation=True, max_length=5).word_ids()
    assert Hasher.hash(fast) == fingerprint


def test_chonkie_takes_it():
    from chonkie import TokenChunker

    stock, fast = (TokenChunker(t, chunk_size=5).chunk(TEXT) for t in twins("gpt2"))
    assert [chunk.text for chunk in fast] == [chunk.text for chunk in stock]


def test_threads_keep_their_own_settings():
    stock, fast = twins("bert")
    expected = {n: plain(stock([TEXT] * 2, truncation=True, max_length=n)) for n in (5, 99)}

    def agrees(n):
        return plain(fast([TEXT] * 2, truncation=True, max_length=n)) == expected[n]

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(agrees, [5, 99] * 300))
