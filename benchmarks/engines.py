"""Each library's fastest public calls, behind one interface. None adds special tokens.

Importing this module imports nothing else, so that start-up is timed in full.
"""


class Engine:
    """Loads a file. The `*_each` methods are lazy, and make one call of the library an item."""

    formats = ("json",)
    vocabularies = ()  # empty for a library that is not made for certain ones

    def __init__(self, path, threads):
        self.threads = threads
        self.tokenizer = self.load(path)

    def load(self, path):
        raise NotImplementedError

    def encode_each(self, texts):
        """Ids that Python can index."""
        return map(self.tokenizer.encode, texts)

    def encode_batch(self, texts):
        """Ids in whatever form the library gives fastest."""
        return list(self.encode_each(texts))

    def row(self, batch, index):
        return batch[index]

    def decode_each(self, rows):
        return map(self.tokenizer.decode, rows)


class Tokenloom(Engine):
    def load(self, path):
        import tokenloom

        tokenizer = tokenloom.load(path)
        self.has_template = bool(tokenizer.encode(""))
        return tokenizer

    def encode_each(self, texts):
        encode = self.tokenizer.encode
        if not self.has_template:
            return map(encode, texts)
        return (encode(text, add_special_tokens=False) for text in texts)

    def encode_batch(self, texts):
        return self.tokenizer.encode_batch(texts, add_special_tokens=False, threads=self.threads)


class Tokenizers(Engine):
    def load(self, path):
        import tokenizers

        return tokenizers.Tokenizer.from_file(path)

    def encode_each(self, texts):
        encode = self.tokenizer.encode
        return (encode(text, add_special_tokens=False).ids for text in texts)

    def encode_batch(self, texts):
        return self.tokenizer.encode_batch_fast(texts, add_special_tokens=False)

    def row(self, batch, index):
        return batch[index].ids

    def decode_each(self, rows):
        decode = self.tokenizer.decode
        return (decode(row, False) for row in rows)


class Tokenizers1(Tokenizers):
    def load(self, path):
        import tokenizers

        tokenizers.set_max_threads(self.threads)
        return super().load(path).compile()

    def encode_batch(self, texts):
        return self.tokenizer.encode_batch(texts, add_special_tokens=False)


class SentencePiece(Engine):
    formats = ("model",)

    def load(self, path):
        import sentencepiece

        return sentencepiece.SentencePieceProcessor(model_file=path)

    def encode_batch(self, texts):
        return self.tokenizer.encode(texts, return_type="numpy", num_threads=self.threads)


class Tiktoken(Engine):
    formats = ("tiktoken",)

    def load(self, path):
        import tiktoken
        from tiktoken_ext import openai_public

        from benchmarks.vocabularies import read_ranks

        # tiktoken's own settings, with the local file in place of its download.
        openai_public.load_tiktoken_bpe = lambda *_, **__: read_ranks(path)
        return tiktoken.Encoding(**openai_public.ENCODING_CONSTRUCTORS[encoding_name(path)]())

    def encode_each(self, texts):
        return map(self.tokenizer.encode_ordinary, texts)

    def encode_batch(self, texts):
        if self.threads == 1:
            return super().encode_batch(texts)
        return self.tokenizer.encode_ordinary_batch(texts, num_threads=self.threads)


class Gigatoken(Engine):
    formats = ("json", "model", "tiktoken")
    vocabularies = ("gpt2", "cl100k", "o200k", "llama2")

    def load(self, path):
        from gigatoken import Tokenizer

        readers = {"model": Tokenizer.from_sentencepiece, "tiktoken": Tokenizer.from_tiktoken}
        self.front = readers.get(path.rpartition(".")[2], Tokenizer)(path)
        return self.front.backend

    def encode_batch(self, texts):
        return self.tokenizer.encode_batch(texts, parallel=self.threads > 1)

    def decode_each(self, rows):
        decode = self.tokenizer.decode
        return (decode(row).decode("utf-8", "replace") for row in rows)


class Fastokens(Engine):
    formats = ("json", "tiktoken")
    vocabularies = Gigatoken.vocabularies

    def load(self, path):
        from fastokens import Tokenizer

        if path.endswith(".json"):
            return Tokenizer.from_file(path)
        return Tokenizer.from_tiktoken(path, encoding=encoding_name(path))

    def encode_each(self, texts):
        encode = self.tokenizer.encode
        return (encode(text).ids for text in texts)

    def encode_batch(self, texts):
        return self.tokenizer.encode_batch_flat(texts)

    def row(self, batch, index):
        ids, starts = memoryview(batch[0]).cast("I"), memoryview(batch[1]).cast("Q")
        return ids[starts[index] : starts[index + 1]]


class Tokie(Engine):
    def load(self, path):
        import tokie

        return tokie.Tokenizer.from_json(path)

    def encode_each(self, texts):
        encode = self.tokenizer.encode
        return (encode(text, False).ids for text in texts)

    def encode_batch(self, texts):
        return self.tokenizer.encode_batch_flat(texts, False)

    def row(self, batch, index):
        ids, lengths = batch
        return ids[int(lengths[:index].sum()) :][: lengths[index]]


class Nanotoken(Engine):
    vocabularies = ("bert",)

    def load(self, path):
        import nanotoken

        self.front = nanotoken.Tokenizer(path)
        return self.front.backend

    def encode_each(self, texts):
        encode = self.tokenizer.encode
        return (encode(text, False) for text in texts)

    def encode_batch(self, texts):
        return self.front.encode_batch(texts, add_special_tokens=False, parallel=self.threads > 1)


class Kitoken(Engine):
    formats = ("json", "model", "tiktoken")

    def load(self, path):
        import kitoken

        return kitoken.Kitoken.from_file(path)

    def encode_batch(self, texts):
        return self.tokenizer.encode_all(texts)

    def decode_each(self, rows):
        decode = self.tokenizer.decode
        return (decode(row, True).decode("utf-8", "replace") for row in rows)


class InstantClip(Engine):
    vocabularies = ("clip",)

    def load(self, path):
        import instant_clip_tokenizer

        return instant_clip_tokenizer.Tokenizer()  # its vocabulary is built in


def encoding_name(path):
    return path.rpartition("/")[2].removesuffix(".tiktoken")


PEERS = {
    "fastokens": Fastokens,
    "gigatoken": Gigatoken,
    "instant-clip": InstantClip,
    "kitoken": Kitoken,
    "nanotoken": Nanotoken,
    "sentencepiece": SentencePiece,
    "tiktoken": Tiktoken,
    "tokenizers-0.23": Tokenizers,
    "tokenizers-1.0": Tokenizers1,
    "tokie": Tokie,
}
ENGINES = {"tokenloom": Tokenloom, **PEERS}
ORIGINS = {"json": "tokenizers-0.23", "model": "sentencepiece", "tiktoken": "tiktoken"}
