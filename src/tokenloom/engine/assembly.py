"""Puts the kernels together for one Definition."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from tokenloom import limits
from tokenloom.definition import BPE, Definition, Unigram
from tokenloom.engine import added
from tokenloom.engine.cuts import build_cuts, segment_rules, splits_text
from tokenloom.engine.models import Built, build_model, within_reach
from tokenloom.engine.plain import build_plain_chunks
from tokenloom.engine.rules import Rule
from tokenloom.engine.seams import find_seams
from tokenloom.engine.sequels import digit_group, sequel_of
from tokenloom.engine.splitting import build_pipeline, end_sensitive, keep_spaces_leading
from tokenloom.errors import ArgumentError, ArgumentTypeError, DefinitionError, LimitError
from tokenloom.kernels.encoding.encoder import Encoder
from tokenloom.kernels.encoding.id_lists import expect_ids
from tokenloom.kernels.encoding.program import Program
from tokenloom.kernels.tokens import Tokens

if TYPE_CHECKING:
    from tokenloom.kernels.decoding.decoder import Decoder
    from tokenloom.kernels.decoding.names import Names

K = TypeVar("K")
V = TypeVar("V")

_NONE: frozenset[int] = frozenset()
_KEPT_ENCODERS = 16
_KEPT_PROGRAMS = 3


class _Compiled(NamedTuple):
    program: Program
    rules: list[Rule]


class Engine:
    """Builds each kernel when it is first needed. Two threads may build one twice, harmlessly.

    With `independent_cuts`, a caller may use any of the scanner's cuts and pass over the others.
    The tables of the model are taken from the engine `like`, if that has the same one.
    """

    def __init__(
        self,
        definition: Definition,
        *,
        independent_cuts: bool = False,
        like: "Engine | None" = None,
    ) -> None:
        if not isinstance(definition, Definition):
            raise ArgumentTypeError(f"expected a Definition, not {type(definition).__name__}")
        self.definition, self._independent_cuts = definition, independent_cuts
        like = like if like and like.definition.model is definition.model else None
        self.tokens: Tokens = like.tokens if like else Tokens(definition.model.vocabulary)
        self._models: dict[frozenset[int], Built] = like._models if like else {}
        self._simplified = _with_raw_tokens(definition)
        self.id_count = _count_ids(definition)
        expect_ids(self.id_count)
        self.special_ids = {t.content: t.id for t in definition.added_tokens if t.special}
        self._all_specials = frozenset(self.special_ids.values())
        self._encoders: dict[frozenset[int], Encoder] = {}
        self._programs: dict[frozenset[int], _Compiled] = {}

    def encoder(self, parse_special_tokens: bool | Collection[str]) -> Encoder:
        specials = _NONE if parse_special_tokens is False else self.specials(parse_special_tokens)
        encoder = self._encoders.get(specials)
        if encoder is None:
            try:
                encoder = self._build_encoder(specials)
            except (UnicodeEncodeError, OverflowError) as error:
                raise DefinitionError(f"the definition has an impossible value: {error}") from None
            self._encoders = _with_newest(self._encoders, specials, encoder, _KEPT_ENCODERS)
        return encoder

    def specials(self, parse_special_tokens: bool | Collection[str]) -> frozenset[int]:
        """The ids of the special tokens that may match."""
        if parse_special_tokens is True:
            return self._all_specials
        if isinstance(parse_special_tokens, str | bytes):
            raise ArgumentTypeError("parse_special_tokens takes a set of tokens, not one string")
        if not isinstance(parse_special_tokens, Collection):
            return self._all_specials if parse_special_tokens else _NONE
        try:
            return frozenset(self.special_ids[token] for token in parse_special_tokens)
        except KeyError as error:
            raise ArgumentError(f"{error} is not one of the special tokens") from None

    def is_surely_over(self, text: str, limit: int) -> bool:
        """Whether the text's length alone shows that it has over `limit` ids."""
        span = self._longest_span
        return span is not None and len(text) > limit * span

    @cached_property
    def _longest_span(self) -> int | None:
        from tokenloom.engine.spans import longest_span

        return longest_span(self.definition, self.tokens)

    @cached_property
    def names(self) -> "Names":
        from tokenloom.engine.pieces import build_names

        return build_names(self.definition, self.tokens)

    @cached_property
    def decoder(self) -> "Decoder":
        from tokenloom.engine.decoding import build_decoder

        return build_decoder(self.definition, self.tokens)

    def _build_encoder(self, specials: frozenset[int]) -> Encoder:
        definition = self._simplified
        program, rules = self._program(specials)
        raw_tokens = [token for token in definition.added_tokens if not token.normalized]
        finder = added.build_added_tokens(raw_tokens, specials)
        rules = keep_spaces_leading(rules, inside_runs=True)
        if finder is not None:
            rules = added.pull_back(raw_tokens, rules, edges_used=program.pipeline.edges_used)
        part_cuts = build_cuts(rules, digit_group=digit_group(definition))
        cleanup = None
        if definition.cleanup is not None:
            from tokenloom.engine.cleanup import build_cleanup

            cleanup = build_cleanup(definition.cleanup)
        items = [slot.content for slot in definition.template.single]
        if items.count("A") != 1 or "B" in items:
            raise DefinitionError('the template for one text must have one "A" and no "B"')
        ids = [item for item in items if isinstance(item, int)]
        opening = items.index("A")
        return Encoder(program, finder, part_cuts, cleanup, ids[:opening], ids[opening:])

    def _program(self, specials: frozenset[int]) -> _Compiled:
        """Choices of special tokens share a program and its caches wherever they can."""
        kept_out = [t for t in self._simplified.added_tokens if t.special and t.id not in specials]
        hidden = within_reach(self.definition.model, [t.id for t in kept_out])
        key = hidden | {t.id for t in kept_out if t.normalized}
        compiled = self._programs.get(key)
        if compiled is None:
            compiled = self._build_program(specials, hidden)
            self._programs = _with_newest(self._programs, key, compiled, _KEPT_PROGRAMS)
        return compiled

    def _build_program(self, specials: frozenset[int], hidden: frozenset[int]) -> _Compiled:
        definition = self._simplified
        if not any(
            t.normalized and (not t.special or t.id in specials) for t in definition.added_tokens
        ):
            definition = replace(definition, added_tokens=())
        if (built := self._models.get(hidden)) is None:
            built = build_model(definition.model, self.tokens, hidden)
            self._models = _with_newest(self._models, hidden, built, _KEPT_PROGRAMS)
        model, reach = built
        pipeline = build_pipeline(definition, specials)
        one_piece = not splits_text(definition)
        by_character = not (isinstance(definition.model, BPE) and definition.model.byte_level)
        # A chunk is a whole piece to the model, so the model must not care where a piece ends.
        cuts_inside = reach is not None and one_piece and by_character and not model.ends_used
        model_rules = reach.rules if reach is not None and cuts_inside else []
        rules = segment_rules(definition, model_rules, pipeline.edges_used)
        fragmenter, seams = None if reach is None else reach.fragmenter, None
        # A piece's running score cannot be resumed, but a segment's can.
        resumes = one_piece or not isinstance(definition.model, Unigram)
        if reach is not None and resumes and not model.ends_used:
            seams = find_seams(definition, reach.known_characters)
        sequel = None if self._independent_cuts else partial(sequel_of, definition)
        program = Program(
            pipeline,
            model,
            build_cuts(keep_spaces_leading(rules), seams, fragmenter, sequel),
            fragmenter,
            build_plain_chunks(definition),
            width=2 if self.id_count <= 1 << 16 else 4,
            carries_score=one_piece and isinstance(definition.model, Unigram),
            end_matters=_end_matters(definition),
        )
        return _Compiled(program, rules)


def _with_raw_tokens(definition: Definition) -> Definition:
    """With no normalizer and no raw token to go first, the quicker search finds the same."""
    tokens = definition.added_tokens
    if definition.normalizers or not tokens or not all(token.normalized for token in tokens):
        return definition
    return replace(definition, added_tokens=tuple(replace(t, normalized=False) for t in tokens))


def _with_newest(kept: dict[K, V], key: K, value: V, most: int) -> dict[K, V]:
    """A new dict, as other threads and engines may be reading the old one."""
    return dict([*kept.items(), (key, value)][-most:])


def _end_matters(definition: Definition) -> bytes:
    """By a segment's last byte: whether being last can change the ids of its last chunk."""
    if definition.normalizers or any(token.normalized for token in definition.added_tokens):
        return b"\1" * 256
    table = bytearray(128)
    end_sensitive(definition).paint(table, 1)
    return bytes(table) + b"\1" * 128


def _count_ids(definition: Definition) -> int:
    """One more than the highest id."""
    template = definition.template
    slots = [slot.content for slot in template.single + template.pair]
    ids = [token.id for token in definition.added_tokens] + [s for s in slots if isinstance(s, int)]
    if min(ids, default=0) < 0:
        raise DefinitionError(f"an added token or the template has the id {min(ids)}")
    count = max(len(definition.model.vocabulary), max(ids, default=-1) + 1)
    if count > limits.MAX_IDS:
        raise LimitError(f"a token has the id {count - 1:,}; ids must be below {limits.MAX_IDS:,}")
    return count
