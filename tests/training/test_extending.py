import pickle

import pytest
import sentencepiece
import tokenizers

import tokenloom
from tokenloom.trainer import extend, train


def check_extension(old, texts, count):
    new = extend(old, texts, new_tokens=count)
    assert new.vocab_size == old.vocab_size + count
    before, after = old.definition.model.vocabulary, new.definition.model.vocabulary
    assert list(after)[: len(before)] == list(before)
    assert new.special_tokens == old.special_tokens
    encoded = [t.encode_batch(texts, add_special_tokens=False) for t in (old, new)]
    assert (new.tokens_before, new.tokens_after) == tuple(len(batch.ids) for batch in encoded)
    bare = tokenloom.Tokenizer(tokenloom.Definition(new.definition.model))
    for token_id in range(old.vocab_size, new.vocab_size):
        # A byte-level token may hold part of a character, which no text does alone.
        if after[token_id].decode(errors="ignore").encode() == after[token_id]:
            assert bare.encode(after[token_id]) == [token_id]
    return new


@pytest.mark.parametrize(
    "options",
    [{}, {"byte_level": False}, {"byte_level": False, "pattern": "gpt2"}, {"algorithm": "unigram"}],
)
def test_a_new_language_takes_fewer_tokens(corpus, held_out, new_language, options):
    old = train(corpus, vocab_size=700, special_tokens=["<s>"], **options)
    new = check_extension(old, new_language, 200)
    assert new.tokens_saved > new.tokens_before / 2
    assert sum(map(new.count, held_out)) <= sum(map(old.count, held_out))
    assert new.decode_batch(new.encode_batch(new_language)) == new_language
    assert pickle.loads(pickle.dumps(new)).tokens_saved == new.tokens_saved


def test_extending_bpe_on_its_own_corpus_is_training_for_longer(corpus):
    extended = extend(train(corpus, vocab_size=500), corpus, new_tokens=400)
    assert extended.definition == train(corpus, vocab_size=900).definition


def test_unknown_characters_come_first(corpus, new_language):
    old = train(corpus, algorithm="unigram", byte_fallback=False, vocab_size=400)
    new = check_extension(old, new_language, 60)
    assert 0 in old.encode("βα ᚠᚨ")
    assert new.decode(new.encode("βα ᚠᚨ")) == "βα ᚠᚨ"


@pytest.mark.parametrize("name", ["llama2.model", "xlnet_base_cased.model"])
def test_sentencepiece_loads_an_extended_model(new_language, vocab_file, tmp_path, name):
    new = check_extension(tokenloom.load(vocab_file(name)), new_language, 150)
    new.save(tmp_path / name)
    theirs = sentencepiece.SentencePieceProcessor(model_file=str(tmp_path / name))
    assert theirs.encode(new_language) == new.encode_batch(new_language).tolist()


@pytest.mark.parametrize("name", ["llama2.json", "modernbert.json", "p50k_base.tiktoken"])
def test_tokenizers_loads_an_extended_model(new_language, vocab_file, tmp_path, name):
    new = check_extension(tokenloom.load(vocab_file(name)), new_language, 150)
    new.save(tmp_path / "a.json")
    theirs = tokenizers.Tokenizer.from_file(str(tmp_path / "a.json")).encode_batch(new_language)
    assert [encoding.ids for encoding in theirs] == new.encode_batch(new_language).tolist()


def test_what_cannot_be_extended_is_refused(corpus):
    wordpiece = train(corpus, algorithm="wordpiece", vocab_size=300)
    with pytest.raises(tokenloom.ArgumentError, match="only BPE and Unigram"):
        extend(wordpiece, corpus, new_tokens=5)
    with pytest.raises(tokenloom.ArgumentError, match="new_tokens"):
        extend(train(corpus, vocab_size=300), corpus, new_tokens=0)
