"""The sentences and words of the bpe-tokenizer crate, by UAX #29."""

from tokenloom.errors import MissingExtraError

try:
    from unicode_segmentation_rs import unicode_sentences, unicode_words
except ImportError:
    raise MissingExtraError(
        "the preset 'bpe-tokenizer' needs unicode-segmentation-rs: "
        "pip install unicode-segmentation-rs"
    ) from None


def split_sentences(text: str) -> list[str]:
    """Those with a letter or a digit."""
    try:
        return unicode_sentences(text)
    except UnicodeEncodeError:
        return unicode_sentences(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


def mark_sentence(sentence: str) -> str:
    """`Hi, you` is `<s>`, `▁Hi`, `▁you` and `</s>`, one a line. A word can hold a space."""
    return "\n▁".join(["<s>", *unicode_words(sentence)]) + "\n</s>"


def mark_text(text: str) -> str:
    return "".join(map(mark_sentence, split_sentences(text)))
