"""What the names in the table's expressions stand for, in each library.

`ids` and `piece` make inputs, before the clock starts. `load` opens the vocabulary anew.
"""

import importlib
import os
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.engines import ENGINES
from benchmarks.suite import OURS, Trial, as_list
from benchmarks.suites import accelerate, clip
from benchmarks.vocabularies import vocabulary_file

Names = dict[str, Any]


def stacked(rows: list[Any]) -> Any:
    return np.array([row.ids for row in rows]), np.array([row.attention_mask for row in rows])


def masked(ids: Any, lengths: Any) -> Any:
    return ids.astype(np.int64), (np.arange(ids.shape[1]) < lengths[:, None]).astype(np.int64)


def tokenizer(trial: Trial) -> Names:
    library, path = trial.engine.partition(":")[0], str(trial.file())
    engine = trial.load()
    t = engine.tokenizer

    def load() -> Any:
        return ENGINES[library](path, 1).tokenizer

    names = {"t": t, "engine": engine, "load": load, "stacked": stacked, "masked": masked}
    names["ids"] = lambda text: as_list(next(engine.encode_each([text])))
    names["piece"] = getattr(t, "id_to_token", None) or getattr(t, "id_to_piece", None)
    if library in ("tokenizers-0.23", "tokie", "fastokens"):
        padding = names["padding"] = load()
        padding.enable_truncation(512)
        padding.enable_padding()
    if library == "tokenizers-0.23":
        from tokenizers.decoders import DecodeStream

        names |= {"DecodeStream": DecodeStream, "sampling": load()}
        for option in {"dropout", "alpha"} & set(dir(t.model)):
            setattr(names["sampling"].model, option, 0.1)
    elif library == "tokenizers-1.0":
        from tokenizers import Padding, Tokenizer, Truncation

        padding = Tokenizer.from_file(path)
        padding.padding, padding.truncation = Padding(), Truncation(512)
        names["padding"] = padding.compile()
    elif library == "fastokens":
        names["DecodeStream"] = importlib.import_module("fastokens._native").DecodeStream
    elif library == "tokie":
        import semchunk

        names["chunker"] = semchunk.chunkerify(t.count_tokens, 256)
    elif library == "gigatoken":
        names["ak"] = importlib.import_module("awkward")
    return names


def tiktoken(trial: Trial) -> Names:
    path = str(trial.file())

    def load() -> Any:
        if trial.engine == "gigatoken":
            return importlib.import_module("gigatoken").Tokenizer.from_tiktoken(path).as_tiktoken()
        loaded = ENGINES[trial.engine](path, 1).tokenizer
        if trial.engine != OURS:
            return loaded
        from tokenloom.compat.tiktoken import Encoding

        return Encoding._of(trial.row, loaded.definition)

    t = load()
    return {"t": t, "load": load, "ids": t.encode, "piece": t.decode_single_token_bytes}


def sentencepiece(trial: Trial) -> Names:
    spm = importlib.import_module("tokenloom.compat." * (trial.engine == OURS) + "sentencepiece")
    path = str(vocabulary_file(trial.row, "model"))
    load = partial(spm.SentencePieceProcessor, path, num_threads=1)
    t, normalizer = load(), spm.SentencePieceNormalizer(path)
    return {"t": t, "load": load, "ids": t.encode, "piece": t.id_to_piece, "normalizer": normalizer}


def transformers(trial: Trial) -> Names:
    t = accelerate.load(trial)
    if trial.engine not in (OURS, "transformers"):
        t = importlib.import_module(trial.engine).Tokenizer(t).as_hf()
    piece = t.convert_ids_to_tokens
    return {"t": t, "ids": t.encode, "piece": piece, "TEMPLATE": accelerate.TEMPLATE}


def instant_clip(trial: Trial) -> Names:
    if trial.engine != OURS:
        load = importlib.import_module("instant_clip_tokenizer").Tokenizer
        return {"t": (t := load()), "load": load, "ids": t.encode}
    from tokenloom.compat.clip import SimpleTokenizer, Tokenizer

    load = partial(Tokenizer, clip.merges_file())
    openai = SimpleTokenizer(clip.merges_file())
    return {"t": (t := load()), "load": load, "ids": t.encode, "openai": openai}


def bpe_tokenizer(trial: Trial) -> Names:
    from tokenloom.compat.bpe_tokenizer import BytePairEncoder

    path = Path(os.getenv("TOKENLOOM_VOCAB_DIR", ""), "multi.wiki.bpe.vs100000.vocab")
    t = BytePairEncoder(path if path.exists() else "bpemb-100k")
    return {"t": t, "ids": t.tokenize}


OPENERS = {
    "tokenizer": tokenizer,
    "tiktoken": tiktoken,
    "sentencepiece": sentencepiece,
    "transformers": transformers,
    "clip": instant_clip,
    "bpe_tokenizer": bpe_tokenizer,
}
