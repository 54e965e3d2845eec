"""One state of a backend, as tokenloom runs it."""

import re
from array import array
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import tokenizers
from transformers.utils.import_utils import is_torch_available

from tokenloom.compat.transformers.results import BatchEncoding
from tokenloom.definition import BPE, ByteFallback, ByteLevelDecoder, Definition, Unigram
from tokenloom.engine.patterns import refuse_doubtful_patterns
from tokenloom.errors import TokenloomError, UnsupportedError
from tokenloom.formats import tokenizer_json
from tokenloom.formats.file import File, Options
from tokenloom.kernels.calls.transformers.state import State
from tokenloom.tokenizer import Tokenizer

STEPS = ("normalizer", "pre_tokenizer", "post_processor", "decoder")
_MODEL_OPTIONS = (
    "alpha",
    "byte_fallback",
    "continuing_subword_prefix",
    "dropout",
    "end_of_word_suffix",
    "fuse_unk",
    "ignore_merges",
    "max_input_chars_per_word",
    "nbest_size",
    "unk_token",
)
_ENCODING_FIELDS = {
    "input_ids": "ids",
    "token_type_ids": "type_ids",
    "attention_mask": "attention_mask",
    "special_tokens_mask": "special_tokens_mask",
    "offset_mapping": "offsets",
}


class _Scored(msgspec.Struct):
    vocab: list[tuple[str, float]]


class Compiled(State):
    """`opening` and `closing` are the template's ids around one text, and `untyped` says that
    it gives them all the type 0. With `joins_bytes`, pieces decode without being looked up.
    """

    def __init__(self, backend: Any) -> None:
        self.array_kinds = ("np", "pt") if is_torch_available() else ("np",)
        self.result_type = BatchEncoding
        definition = _read_definition(backend)
        self.tokenizer = Tokenizer(definition)
        self.encoder = self.tokenizer.engine.encoder(True)
        self.inputs, self.names = self.tokenizer._features.inputs, self.tokenizer.engine.names
        model = definition.model
        self.is_bpe = isinstance(model, BPE)
        # tokenizers counts the bytes of an affix as text, and so gives offsets past the end.
        self.gives_offsets = not (
            isinstance(model, BPE) and model.byte_fallback and (model.prefix or model.suffix)
        )
        self.told_of_clean_up = False
        # Where one byte of a run is bad, tokenizers replaces them all, and tokenloom only that.
        self._loses_byte_runs = ByteFallback() in (definition.decoders or ())
        self.joins_bytes = isinstance(backend.decoder, tokenizers.decoders.ByteLevel)
        single = definition.template.single
        items: list[Any] = [slot.content for slot in single]
        self.opening, self.closing = items[: items.index("A")], items[items.index("A") + 1 :]
        self.untyped = not any(slot.type_id for slot in single)
        # In overflowing rows, tokenizers gives the texts the types 0 and 1, whatever the template.
        slots = single + definition.template.pair
        self.retypes_texts = any(
            {"A": 0, "B": 1}.get(str(s.content), s.type_id) != s.type_id for s in slots
        )
        self.most_template_tokens = max(map(backend.num_special_tokens_to_add, (False, True)))
        self._frozen = _light_copy(backend)
        self._model_options = options_of(backend.model)
        self._spare: list[Any] = []
        # The ids whose token, to tokenizers, may not be their one piece: in a list, and in a text.
        self.renamed = {
            token.id
            for token in definition.added_tokens
            if (token.normalized and definition.normalizers)
            or backend.model.id_to_token(token.id) not in (None, token.content)
        }
        self.spelled = self.renamed | {
            t.id for t in definition.added_tokens if t.lstrip or t.rstrip
        }
        if isinstance(model, Unigram) and model.unknown_id is not None:
            self.spelled.add(model.unknown_id)
        # A template spells its tokens itself, and need not do so as the vocabulary does.
        misspelled = {
            token
            for row in self.encodings(["", ("", "")], True)
            for token, piece in zip(row.ids, row.tokens, strict=True)
            if piece != backend.id_to_token(token) or token in self.renamed
        }
        self.spelled |= misspelled
        paired = [slot.content for slot in definition.template.pair]
        self._lays_texts = self.gives_offsets and not misspelled
        self._lays_pairs = self._lays_texts and paired.count("A") == paired.count("B") == 1
        self._has_processor = backend.post_processor is not None

    def lays_plainly(self, paired: bool, overflows: bool, pads: bool) -> bool:
        """Whether an `Encoding` says of each token no more and no less than the template does."""
        # With no post-processor, padding counts as part of a lone text, and overflow as of none.
        if not self._has_processor and (overflows if paired else pads):
            return False
        return self._lays_pairs if paired else self._lays_texts

    def restore_encodings(self, columns: dict[str, Any], rows: list[Any]) -> list[Any]:
        """`tokenizers.Encoding`s by way of their pickled state, which is their one constructor."""
        found = []
        for i, row in enumerate(rows):
            ranges = row.sequence_ranges
            has_ranges = self._has_processor or len(ranges) > 1
            state = {field: columns[name][i] for name, field in _ENCODING_FIELDS.items()}
            state.update(tokens=row.tokens, words=row.word_ids, overflowing=())
            state["sequence_ranges"] = {
                text: {"start": start, "end": end}
                for text, (start, end) in enumerate(ranges if has_ranges else ())
            }
            found.append(encoding := tokenizers.Encoding())
            encoding.__setstate__(msgspec.json.encode(state))
        return found

    def decode(self, ids: Any, skip_special_tokens: bool) -> str | None:
        """None for ids that are to be handed back."""
        try:
            text = self.tokenizer.decode(ids, skip_special_tokens=skip_special_tokens)
        except TokenloomError:
            return None
        return None if self._loses_byte_runs and "\ufffd" in text else text

    @cached_property
    def find_special(self) -> Callable[[str], object]:
        """False of a text in which no special token can be, so splitting them changes nothing."""
        definition = self.tokenizer.definition
        specials = [token for token in definition.added_tokens if token.special]
        if definition.normalizers and any(token.normalized for token in specials):
            return bool
        return re.compile("|".join(re.escape(t.content) for t in specials) or "(?!)").search

    def encodings(
        self,
        inputs: Any,
        add_special_tokens: bool,
        cutting: Any = None,
        padding: Any = None,
        in_words: bool = False,
    ) -> Any:
        """What the backend gave for `inputs` in this state, whatever has become of it since."""
        # Truncation and padding are stored on a backend, so each thread takes its own.
        try:
            backend = self._spare.pop()
        except IndexError:
            backend = _light_copy(self._frozen)
        model = backend.model
        for option, value in self._model_options.items():
            if getattr(model, option) != value:
                backend.model = model = copy(model)
                setattr(model, option, value)
        backend.enable_truncation(**cutting) if cutting else backend.no_truncation()
        backend.enable_padding(**padding) if padding else backend.no_padding()
        found = backend.encode_batch(inputs, in_words, add_special_tokens)
        self._spare.append(backend)
        return found


def _read_definition(backend: Any) -> Definition:
    for option in ("dropout", "alpha"):
        if getattr(backend.model, option, None):
            raise UnsupportedError(f"backend_tokenizer: a model with {option} gives random ids")
    file = File(Path("backend_tokenizer"))
    try:
        file.data = backend.to_str().encode()
    except Exception as error:  # tokenizers has no narrower type
        raise UnsupportedError(f"backend_tokenizer: {error}") from None
    definition = tokenizer_json.read(file, Options())
    refuse_doubtful_patterns(definition)
    added = {i: token.content for i, token in backend.get_added_tokens_decoder().items()}
    if added != {token.id: token.content for token in definition.added_tokens}:
        raise UnsupportedError("backend_tokenizer: its added tokens have the ids of another model")
    if isinstance(model := definition.model, Unigram):
        # The reader rounds scores as tokenizers does on loading, but these are loaded already.
        listed = msgspec.json.decode(file.fields["model"], type=_Scored).vocab
        scores = array("d", [score for _, score in listed]).tobytes()
        model = replace(model, vocabulary=replace(model.vocabulary, scores=scores))
        definition = replace(definition, model=model)
    if isinstance(backend.decoder, tokenizers.decoders.ByteLevel):
        # The reader adds a step that turns CLIP's "</w>" into a space.
        return replace(definition, decoders=(ByteLevelDecoder(),))
    return definition


def _light_copy(backend: Any) -> Any:
    """A copy that shares the model, which is nearly all of the memory and of the time."""
    twin = tokenizers.Tokenizer(backend.model)
    # Some steps cannot be copied on their own, but all can as part of a tokenizer.
    carrier = tokenizers.Tokenizer(tokenizers.models.WordLevel())
    _give_steps(backend, carrier)
    _give_steps(copy(carrier), twin)
    added = backend.get_added_tokens_decoder()
    twin.add_tokens([added[token_id] for token_id in sorted(added)])
    return twin if twin.get_added_tokens_decoder() == added else copy(backend)


def _give_steps(giver: Any, taker: Any) -> None:
    for step in STEPS:
        setattr(taker, step, getattr(giver, step))


def options_of(model: Any) -> dict[str, Any]:
    return {option: getattr(model, option) for option in _MODEL_OPTIONS if hasattr(model, option)}
