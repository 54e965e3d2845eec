"""vocab.txt, vocab.json with merges.txt, and the config files beside a vocabulary."""

import json
import shutil

import pytest
import tokenizers

import tokenloom
from tokenloom.errors import FormatError, UnsupportedError


def save(folder, name="tokenizer_config.json", **fields):
    (folder / name).write_text(json.dumps(fields))
    return folder


@pytest.fixture
def bert(wordpiece, tmp_path):
    wordpiece.save_model(str(tmp_path))
    return tmp_path


@pytest.fixture
def gpt(byte_level, tmp_path):
    byte_level.save_model(str(tmp_path))
    return tmp_path


@pytest.mark.parametrize(
    ("repo", "name"),
    [
        ("google-bert/bert-base-uncased", "vocab.txt"),
        ("google-bert/bert-base-cased", "vocab.txt"),
        ("FacebookAI/roberta-base", "vocab.json"),
        ("openai-community/gpt2", "merges.txt"),
    ],
)
def test_older_files_equal_the_tokenizer_json(repo, name, hub_file, samples, tmp_path):
    for each in [name] if name == "vocab.txt" else ["vocab.json", "merges.txt"]:
        shutil.copy(hub_file(repo, each), tmp_path)
    origin = tokenizers.Tokenizer.from_file(str(hub_file(repo)))
    tok = tokenloom.load(tmp_path / name)
    for text in samples[:500]:
        ids = origin.encode(text).ids
        assert tok.encode(text, parse_special_tokens=True) == ids, ascii(text)
        assert tok.decode(ids) == origin.decode(ids, skip_special_tokens=False)


def test_vocab_txt(bert, agrees):
    tok = agrees(bert / "vocab.txt")
    assert tok.pieces("The FOX") == ["[CLS]", "the", "fox", "[SEP]"]
    path = bert / "vocab.txt"
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b" \r\n"))
    assert tokenloom.load(bert).definition.model == tok.definition.model


def test_casing_comes_from_the_config_or_the_caller(bert):
    assert tokenloom.load(save(bert, do_lower_case=False)).pieces("FOX")[1] == "[UNK]"
    assert tokenloom.load(bert, preset="uncased").pieces("FOX")[1] == "fox"


def test_vocab_json(gpt, agrees):
    agrees(gpt / "vocab.json")
    assert tokenloom.load(save(gpt, add_prefix_space=True)).pieces("the") == ["Ġthe"]
    (gpt / "merges.txt").write_text("#version: 0.2\nt h\nq zzz\n")
    with pytest.raises(FormatError, match=r"merges\.txt: line 3: the merge needs 'zzz'"):
        tokenloom.load(gpt)
    (gpt / "merges.txt").unlink()
    with pytest.raises(FormatError, match=r"needs merges\.txt"):
        tokenloom.load(gpt)


def test_clip_as_vocab_json(vocab_file, samples, tmp_path):
    origin = tokenizers.Tokenizer.from_file(str(vocab_file("clip_base.json")))
    origin.model.save(str(tmp_path))
    tok = tokenloom.load(save(tmp_path, tokenizer_class="CLIPTokenizer", pad_token="!"))
    for text in samples[:500]:
        assert tok.encode(text, parse_special_tokens=True) == origin.encode(text).ids, ascii(text)
    assert tok.roles["pad"] == 0


def test_a_class_with_its_own_pipeline_is_refused(gpt, wordpiece):
    with pytest.raises(UnsupportedError, match="'XLMTokenizer'"):
        tokenloom.load(save(gpt, tokenizer_class="XLMTokenizer"))
    wordpiece.save_model(str(gpt))
    with pytest.raises(UnsupportedError, match="'BertJapaneseTokenizer'"):
        tokenloom.load(save(gpt, tokenizer_class="BertJapaneseTokenizer") / "vocab.txt")


def test_newer_config(gpt, byte_level):
    size = byte_level.get_vocab_size()
    added = {size + 5: {"content": "<|im_end|>", "special": True}, size: {"content": "<tool>"}}
    tok = tokenloom.load(
        save(gpt, added_tokens_decoder=added, eos_token="<|im_end|>", add_bos_token=True)
    )
    assert tok.roles["eos"] == size + 5
    assert tok.encode("<tool><|im_end|>", parse_special_tokens=True) == [0, size, size + 5]
    assert size + 5 not in tok.encode("<|im_end|>")


def test_older_config(gpt, byte_level):
    size = byte_level.get_vocab_size()
    byte_level.save(str(gpt / "tokenizer.json"))
    save(gpt, "added_tokens.json", **{"<sep>": size + 1, "zebra": size})
    save(gpt, "special_tokens_map.json", sep_token={"content": "<sep>"}, pad_token="<pad>")
    tok = tokenloom.load(save(gpt, add_bos_token=True))
    assert tok.roles == {"bos": 0, "eos": 0, "unk": 0, "sep": size + 1, "pad": size + 2}
    assert tok.encode("zebra") == [size]
    assert set(tok.special_tokens) == {"<|endoftext|>", "<sep>", "<pad>"}


def test_t5_sentinels_count_down(hub_file, tmp_path):
    for name in ("spiece.model", "tokenizer_config.json"):
        shutil.copy(hub_file("google-t5/t5-small", name), tmp_path)
    origin = tokenizers.Tokenizer.from_file(str(hub_file("google-t5/t5-small")))
    tok = tokenloom.load(tmp_path)
    added = origin.get_added_tokens_decoder()
    assert dict(tok.special_tokens) == {token.content: i for i, token in added.items()}


def test_template_files_outrank_the_field(gpt):
    def templates():
        return dict(tokenloom.load(gpt).definition.chat_templates)

    save(gpt, chat_template="field")
    assert templates() == {"default": "field"}
    save(gpt, chat_template=[{"name": "rag", "template": "listed"}])
    assert templates() == {"rag": "listed"}
    (gpt / "chat_template.jinja").write_bytes(b"a\r\nb")
    (gpt / "additional_chat_templates").mkdir()
    (gpt / "additional_chat_templates/tool_use.jinja").write_text("tools")
    assert templates() == {"default": "a\nb", "tool_use": "tools"}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"eos_token": 3}, "eos_token: expected a string"),
        ({"added_tokens_decoder": {"x": {"content": "a"}}}, r"added_tokens_decoder\.x"),
        ({"added_tokens_decoder": {"4000000000": {"content": "a"}}}, "past the limit"),
        ({"added_tokens_decoder": {"5": {}}}, r"5\.content: the field is missing"),
        ({"chat_template": 1}, "chat_template: expected a string"),
    ],
)
def test_a_bad_field_is_named(gpt, fields, message):
    with pytest.raises(FormatError, match=rf"tokenizer_config\.json: .*{message}"):
        tokenloom.load(save(gpt, **fields))


def test_a_blank_template_file_does_not_outrank_the_field(bert):
    save(bert, chat_template="{{ a }}")
    (bert / "chat_template.jinja").write_text("\n")
    assert tokenloom.load(bert).definition.chat_templates == (("default", "{{ a }}"),)


@pytest.mark.parametrize("name", ["tokenizer_config.json", "merges.txt", "chat_template.jinja"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [("{}".encode("utf-16"), "UTF-16"), (b"version https://git-lfs.github.com/", "a Git LFS")],
)
def test_a_foreign_file_beside_the_vocabulary_is_named(gpt, name, content, cause):
    (gpt / name).write_bytes(content)
    with pytest.raises(FormatError, match=f"{name}: this is {cause}"):
        tokenloom.load(gpt)
