"""Fills a draft with a new vocabulary."""

from itertools import islice

from tokenloom import limits
from tokenloom.definition import BPE, ByteAlphabet, Definition, Unigram, WordLevel
from tokenloom.definition.alphabet import BYTE_ALPHABET
from tokenloom.errors import ArgumentError
from tokenloom.kernels.train.words import WordCounts
from tokenloom.training.alphabet import Spelling, choose_letters, coverage_for
from tokenloom.training.boundaries import with_word_boundaries
from tokenloom.training.counting import Corpus, count_words
from tokenloom.training.drafts import BYTE_TOKENS
from tokenloom.training.growing import Learned, grown, is_sentencepiece, next_id, taken_tokens
from tokenloom.training.merging import learn_merges
from tokenloom.training.options import Options
from tokenloom.training.progress import Progress


def fill(
    draft: Definition,
    corpus: Corpus,
    vocab_size: int,
    initial_alphabet: str,
    options: Options,
    progress: Progress,
) -> Definition:
    """The result has at most `vocab_size` ids."""
    model, spelling, taken = draft.model, Spelling.of(draft.model), taken_tokens(draft)
    alphabet = initial_alphabet + _needed_characters(draft)
    # What can be refused without reading the corpus is refused at once.
    letters = choose_letters(WordCounts(), spelling, alphabet, 1, taken)
    _check_size(draft, vocab_size, 1 if isinstance(model, WordLevel) else len(letters))
    _check_specials(draft)
    words = count_words(with_word_boundaries(draft), corpus, options, progress).words
    room = vocab_size - next_id(draft)
    if isinstance(model, WordLevel):
        return grown(draft, Learned(_commonest(words, room, taken, options)))
    letters = choose_letters(words, spelling, alphabet, coverage_for(model, options), taken)
    _check_size(draft, vocab_size, len(letters))
    if isinstance(model, Unigram):
        from tokenloom.training.unigram import learn_pieces

        pieces = learn_pieces(
            words,
            letters,
            count=room - len(letters),
            old_scores={},
            taken=taken,
            options=options,
            progress=progress,
        )
        return grown(draft, pieces)
    cells = spelling.cells(words, letters)
    del words
    symbols = dict(enumerate(map(spelling.token, letters), next_id(draft)))
    merged = learn_merges(
        cells,
        symbols,
        spelling,
        new_ids=range(next_id(draft) + len(letters), vocab_size),
        taken=taken,
        options=options,
        progress=progress,
    )
    return grown(draft, merged._replace(tokens=[*symbols.values(), *merged.tokens]))


def _needed_characters(draft: Definition) -> str:
    """Those without which some text would decode wrongly, whether or not the corpus has them."""
    steps = (*draft.normalizers, *draft.splitters)
    if ByteAlphabet() in steps:
        return BYTE_ALPHABET
    # Byte fallback would spell the space's stand-in, and that does not decode as a space.
    needed = "▁" if getattr(draft.model, "byte_fallback", False) else ""
    if isinstance(draft.model, Unigram) and (needed or is_sentencepiece(draft.model)):
        # Were these unknown, tokenizers would read text such as "<0x41>" or "<unk>" as that token.
        needed += b"".join(draft.model.vocabulary).decode()
    return needed


def _check_size(draft: Definition, vocab_size: int, letters: int) -> None:
    reserved = next_id(draft)
    if vocab_size < reserved + letters:
        remedy = f"ask for at least {reserved + letters:,}"
        if isinstance(draft.model, BPE | Unigram) and not Spelling.of(draft.model).byte_level:
            remedy += ", or lower the character coverage"
        raise ArgumentError(
            f"a vocabulary of {vocab_size:,} cannot hold {reserved:,} reserved tokens and an "
            f"alphabet of {letters:,}: {remedy}"
        )


def _check_specials(draft: Definition) -> None:
    """No text yields a special token, so none may be a token that text cannot do without."""
    vital = set(BYTE_ALPHABET if Spelling.of(draft.model).byte_level else "")
    if getattr(draft.model, "byte_fallback", False):
        vital.update(["▁", *map(bytes.decode, BYTE_TOKENS)])
    for token in draft.added_tokens:
        if token.special and token.content in vital:
            raise ArgumentError(
                f"{token.content!r} cannot be a special token: it is the token of a byte or a space"
            )


def _commonest(words: WordCounts, count: int, taken: set[bytes], options: Options) -> list[bytes]:
    words.sort()
    longest = options.longest_token or limits.MAX_TOKEN_BYTES
    usable = (
        word
        for word, seen in words
        if seen >= options.min_frequency
        and word not in taken
        and len(word) <= limits.MAX_TOKEN_BYTES
        and len(word.decode()) <= longest
    )
    return list(islice(usable, count))
