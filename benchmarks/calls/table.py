"""What is timed. In a call, `t` is the library's tokenizer and `x` is one input.

Calls are listed under the kind of input that they take (`timing.INPUTS`). A call is one expression
for all libraries, or a dict from libraries to their own expressions, with tokenloom's first.
"""

from typing import NamedTuple

Call = str | dict[str, str]


class Group(NamedTuple):
    vocabularies: tuple[str, ...]
    calls: dict[str, list[Call]]
    peers: tuple[str, ...] = ()
    """For a drop-in, the library that it replaces, and then other drop-ins for that."""


def ours(call: str, **peers: str) -> Call:
    """A keyword names peers, joined by `_`. `tk` is tokenizers 0.23, and `tk1` is 1.0."""
    names = {"tk": "tokenizers-0.23", "tk1": "tokenizers-1.0", "sp": "sentencepiece"}
    listed = ((name, own) for key, own in peers.items() for name in key.split("_"))
    return {"tokenloom": call} | {names.get(name, name): own for name, own in listed}


CUT = "max_length=512"
COUNT = {
    "tokie": "t.count_tokens(x)",
    "gigatoken_nanotoken_kitoken_sp_tk_tk1_fastokens": "len(t.encode(x))",
}
SAMPLING = "enable_sampling=True, alpha=0.1"

# fmt: off
TOKENIZER: dict[str, list[Call]] = {
    "text": [
        ours("t.encode(x)", gigatoken_nanotoken_kitoken_sp="t.encode(x)",
             tk_tk1_tokie_fastokens="t.encode(x).ids"),
        "engine.encode_batch([x])",
        ours("t.encode(x, parse_special_tokens=True)", gigatoken_nanotoken="t.encode(x)",
             kitoken="t.encode(x, True)", tk_tk1_tokie_fastokens="t.encode(x).ids"),
        ours("t.encode(x.encode())", gigatoken_sp="t.encode(x.encode())"),
        ours("t.pieces(x)", nanotoken_tk1="t.tokenize(x)", sp="t.encode(x, out_type=str)",
             tk_tokie="t.encode(x).tokens"),
        ours("t.count(x)", **COUNT),
        ours("t.count(x, limit=256)", **COUNT),
        ours("t.truncate(x, 256)", gigatoken_nanotoken_kitoken_sp="t.decode(t.encode(x)[:256])",
             tk_tk1_tokie_fastokens="t.decode(t.encode(x).ids[:256])"),
        ours("t.chunk(x, 256)", tokie="chunker(x)"),
        ours("t.chunk(x, 256, overlap=32)", tokie="chunker(x, overlap=32)"),
        ours("t.analyze(x).offsets", tk="t.encode(x).offsets",
             sp="t.encode(x, out_type='offset_mapping')"),
        ours("t.analyze(x, offsets='bytes').offsets", tokie="t.encode_with_offsets(x).offsets"),
        ours("t.analyze(x).word_ids", tk="t.encode(x).word_ids"),
        ours("t.analyze(x, x).type_ids", tk="t.encode(x, x).type_ids"),
        ours("t.model_inputs([x], [x])", tk="stacked([t.encode(x, x)])",
             tokie="stacked([t.encode_pair(x, x)])"),
        ours("t.analyze(x.split()).ids", tk="t.encode(x.split(), is_pretokenized=True).ids"),
    ],
    "texts": [
        "engine.encode_batch(x)",
        ours("t.encode_batch(x).tolist()", gigatoken_nanotoken="t.encode_batch_list(x)",
             kitoken="t.encode_all(x)", sp="t.encode(x)",
             tk_tk1_tokie_fastokens="[e.ids for e in t.encode_batch(x)]"),
        ours(f"t.model_inputs(x, {CUT}, pad_id=0)",
             nanotoken=f"engine.front.encode_batch_padded(x, {CUT})",
             gigatoken=f"masked(*engine.front.encode_batch_padded(x, 0, {CUT}, truncate=True))",
             tk_tk1_tokie_fastokens="stacked(padding.encode_batch(x))"),
        ours(f"t.model_inputs(x, x, {CUT}, pad_id=0)",
             tk="stacked(padding.encode_batch(list(zip(x, x))))"),
        ours(f"t.model_inputs(x, {CUT}, pad_id=0, offsets=True)",
             tk="np.array([e.offsets for e in padding.encode_batch(x)])"),
    ],
    "arrow": [ours("t.encode_batch(x)")],
    "batch": [
        ours("len(x)", gigatoken_nanotoken_tk_tk1="len(x)"),
        ours("x[1]", gigatoken_nanotoken="x[1]", tk_tk1="x[1].ids"),
        ours("list(x)", gigatoken_nanotoken="list(x)", tk_tk1="[e.ids for e in x]"),
        ours("x.tolist()", gigatoken_nanotoken="x.to_list()", tk_tk1="[e.ids for e in x]"),
        ours("x.ids, x.starts", gigatoken="x.layout.content.data, x.layout.offsets.data"),
        ours("x.to_arrow()", gigatoken="ak.to_arrow(x, extensionarray=False)"),
        ours("pickle.dumps(x)", gigatoken_tk="pickle.dumps(x)"),
        ours("t.decode_batch(x)", nanotoken="t.decode_batch(x.to_list())",
             tk="t.decode_batch([e.ids for e in x])"),
    ],
    "ids": [
        ours("t.decode(x)", nanotoken_sp_tk_tk1_tokie_fastokens="t.decode(x)",
             gigatoken_kitoken="t.decode(x).decode(errors='replace')"),
        ours("t.decode_bytes(x)", gigatoken_kitoken="t.decode(x)", tokie="t.decode_bytes(x)",
             sp="t.decode(x, out_type=bytes)"),
        ours("list(map(t.stream_decoder().step, x))", tk1="list(map(t.decode_stream().step, x))",
             tk_fastokens="list(map(DecodeStream().step, repeat(t), x))"),
        ours("t.stream_decoder(x).step(x[0])", tk1="t.decode_stream(x).step(x[0])",
             tk_fastokens="DecodeStream(x).step(t, x[0])"),
    ],
    "array": [ours("t.decode(x)", gigatoken="t.decode(x).decode(errors='replace')",
                   nanotoken_sp_tk_tk1_tokie="t.decode(x)")],
    "rows": [
        ours("t.decode_batch(x)", nanotoken_tk_tokie_fastokens="t.decode_batch(x)",
             kitoken="[b.decode(errors='replace') for b in t.decode_all(x)]", sp="t.decode(x)"),
    ],
    "id": [
        ours("t.id_to_token(x)", nanotoken_tk_tk1_tokie_fastokens="t.id_to_token(x)",
             sp="t.id_to_piece(x)"),
    ],
    "piece": [
        ours("t.token_to_id(x)", nanotoken_tk_tk1_tokie_fastokens="t.token_to_id(x)",
             sp="t.piece_to_id(x)"),
    ],
    "nothing": [
        ours("t.vocab_size", gigatoken_tokie_fastokens="t.vocab_size", sp="t.vocab_size()",
             nanotoken_tk1="t.get_vocab_size()"),
        ours("t.special_tokens", tk_tk1="t.get_added_tokens_decoder()"),
        ours("t.roles.get('eos')", sp="t.eos_id()"),
        ours("t.definition"),
        ours("t.stream_decoder()", tk1="t.decode_stream()", tk_fastokens="DecodeStream()"),
    ],
    "start": [
        "load()",
        # This starts a second tokenizer, where the peer's call changes the first.
        ours("t.with_tokens(['<new>'])", tk="t.add_tokens(['<new>'])"),
    ],
    "pickled": [ours("pickle.loads(x)", sp_tk_tk1="pickle.loads(x)")],
    "once": [
        ours("pickle.dumps(t)", sp_tk_tk1="pickle.dumps(t)"),
        ours("t.with_tokens(['<other>'])", tk="deepcopy(t).add_tokens(['<other>'])"),
    ],
    "path": [
        ours("t.save(f'{x}.loom')", tokie_tk="t.save(x)", kitoken="t.to_file(x)"),
        ours("t.save(f'{x}.json', lossy=True)", tk="t.save(x)"),
    ],
}

DROPOUT: dict[str, list[Call]] = {
    "text": [ours("t.sample(x)", sp=f"t.encode(x, {SAMPLING})", tk="sampling.encode(x).ids")],
}
UNIGRAM: dict[str, list[Call]] = {
    "text": [
        *DROPOUT["text"],
        ours("t.sample(x, nbest=8)", sp=f"t.encode(x, {SAMPLING}, nbest_size=8)"),
        ours("t.nbest(x, 8)", sp="t.nbest_encode(x, nbest_size=8)"),
    ],
}

TIKTOKEN: dict[str, list[Call]] = {
    "text": [
        "t.encode(x)", "t.encode(x + '|')", "t.encode(x + '<|endoftext|>', allowed_special='all')",
        "t.encode(x, disallowed_special=())", "t.encode_ordinary(x)", "t.encode_to_numpy(x)",
        "t.encode(x + '<|endoftext|>', allowed_special={'<|endoftext|>'})",
        "sorted(t.encode_with_unstable(x.rstrip())[1])",
    ],
    "texts": ["t.encode_batch(x)", "t.encode_ordinary_batch(x)"],
    "ids": [
        "t.decode(x)", "t.decode(x, errors='strict')", "t.decode_bytes(x)",
        "t.decode_tokens_bytes(x)", "t.decode_with_offsets(x)",
    ],
    "array": ["t.decode(x)"],
    "rows": ["t.decode_batch(x)", "t.decode_bytes_batch(x)"],
    "id": ["t.decode_single_token_bytes(x)", "t.decode([x])", "t.is_special_token(x)"],
    "piece": ["t.encode_single_token(x)"],
    "nothing": ["t.eot_token", "t.n_vocab", "t.max_token_value", "t.special_tokens_set"],
    "start": ["load()"],
    "once": ["t.token_byte_values()", "pickle.dumps(t)"],
    "pickled": ["pickle.loads(x)"],
}

FORMS = ("str", "bytes", "'numpy'", "'proto'", "'serialized_proto'", "'offset_mapping'")
SENTENCEPIECE: dict[str, list[Call]] = {
    "text": [
        "t.encode(x)", *(f"t.encode(x, out_type={form})" for form in FORMS),
        "t.encode(x.encode())", "t.encode(x, add_eos=True, reverse=True)",
        "t.encode(x, out_type=str, emit_unk_piece=True)", "t.encode_as_numpy(x)",
        "t.parallel_encode(x, chunk_len=1000, num_threads=1)",
        "t.sample_encode_as_ids(x, -1, 0.1)", "t.sample_encode_as_pieces(x, -1, 0.1)",
        "t.sample_encode_as_proto(x, -1, 0.1)",
        "t.normalize(x)", "t.normalize(x, with_offsets=True)", "normalizer.normalize(x)",
        "normalizer.normalize(x, with_offsets=True)",
    ],
    "texts": [
        "t.encode(x)", *(f"t.encode(x, out_type={form})" for form in FORMS), "t.normalize(x)",
    ],
    "ids": [
        "t.decode(x)", "t.decode(x, out_type=bytes)", "t.decode(x, out_type='proto')",
        "t.decode(x, out_type='offset_mapping')", "t.id_to_piece(x)",
        "t.get_score(x)", "t.is_control(x)",
    ],
    "array": ["t.decode(x)"],
    "pieces": ["t.decode(x)", "t.decode(x, out_type='proto')", "t.piece_to_id(x)"],
    "rows": ["t.decode(x)"],
    "id": ["t.decode(x)", "t.id_to_piece(x)", "t.get_score(x)", "t.is_unknown(x)",
           "t.is_control(x)", "t.is_unused(x)", "t.is_byte(x)"],
    "piece": ["t.piece_to_id(x)", "t[x]"],
    "nothing": ["t.get_piece_size()", "len(t)", "t.unk_id()", "t.bos_id()", "t.eos_id()",
                "t.pad_id()"],
    "start": ["load()"],
    "once": ["t.serialized_model_proto()", "pickle.dumps(t)"],
    "pickled": ["pickle.loads(x)"],
}
NBEST: dict[str, list[Call]] = {
    "text": [f"t.nbest_encode_as_{form}(x, 8)" for form in ("ids", "pieces", "numpy", "proto")],
}

ARRAYS = f"padding=True, truncation=True, {CUT}, return_tensors='np'"
ANSWERS = "truncation='only_second', max_length=128, stride=16, return_overflowing_tokens=True"
TRANSFORMERS: dict[str, list[Call]] = {
    "text": [
        "t(x)", "t.encode(x)", "t.tokenize(x)", f"t(x, {ARRAYS})", "t(x, x)",
        "t(x, return_offsets_mapping=True)", "t(x).word_ids()", "t(x).tokens()",
        "t(x).char_to_token(3)", "t(x.split(), is_split_into_words=True)",
        "t(x, split_special_tokens=True)", "t(x, x).sequence_ids()", "t(x).token_to_chars(1)",
        "t(x).word_to_tokens(1)", "t(x)[0].offsets", "t(text_target=x)",
        "t.encode(x, truncation=True, max_length=64)", "t(x, return_special_tokens_mask=True)",
        "t(x, padding='max_length', truncation=True, max_length=128)",
        "t.apply_chat_template([{'role': 'user', 'content': x}], chat_template=TEMPLATE)",
    ],
    "texts": [
        "t(x)", f"t(x, {ARRAYS})", f"t(x, x, {ARRAYS})",
        "t(x, truncation=True, max_length=128, stride=16, return_overflowing_tokens=True)",
        "list(map(t(x).word_ids, range(len(x))))", "t(x, padding=True)",
        f"t(['Who?'] * len(x), x, {ANSWERS}).sequence_ids(1)",
        f"t([s.split() for s in x], is_split_into_words=True, {ARRAYS}).word_ids(1)",
    ],
    "ids": ["t.decode(x)", "t.decode(x, skip_special_tokens=True)", "t.convert_ids_to_tokens(x)"],
    "pieces": ["t.convert_tokens_to_ids(x)", "t.convert_tokens_to_string(x)"],
    "rows": ["t.batch_decode(x)"],
    "array": ["t.decode(x)", "t.convert_ids_to_tokens(x)"],
    "id": ["t.decode(x)", "t.convert_ids_to_tokens(x)"],
    "piece": ["t.convert_tokens_to_ids(x)"],
}

CLIP: dict[str, list[Call]] = {
    "text": ["t.encode(x)", "t.tokenize_batch(x)", ours("openai.encode(x)")],
    "texts": ["t.tokenize_batch(x)", ours("openai.tokenize(x, truncate=True)")],
    "ids": ["t.decode(x)"],
    "nothing": ["t.start_of_text()", "t.end_of_text()"],
    "start": ["load()"],
}

# The crate has no Python binding to run beside these.
BPE_TOKENIZER: dict[str, list[Call]] = {
    "text": ["t.tokenize(x)", "t.tokenize_sentences(x)", "list(t.tokenize_iter(x))",
             "list(map(list, t.tokenize_sentences_iter(x)))"],
}
# fmt: on

GROUPS = {
    "tokenizer": Group(("gpt2", "llama2", "t5", "bert"), TOKENIZER),
    "tokenizer-dropout": Group(("llama2",), DROPOUT),
    "tokenizer-unigram": Group(("t5",), UNIGRAM),
    "tiktoken": Group(("cl100k",), TIKTOKEN, ("tiktoken", "gigatoken")),
    "sentencepiece": Group(("llama2", "t5"), SENTENCEPIECE, ("sentencepiece",)),
    "sentencepiece-nbest": Group(("t5",), NBEST, ("sentencepiece",)),
    "transformers": Group(
        ("gpt2", "bert"), TRANSFORMERS, ("transformers", "gigatoken", "nanotoken")
    ),
    "clip": Group(("clip",), CLIP, ("instant-clip",)),
    "bpe_tokenizer": Group(("bpemb",), BPE_TOKENIZER),
}
