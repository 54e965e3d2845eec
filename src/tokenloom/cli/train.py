"""`tokenloom train`."""

import os
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from tokenloom import saving, texts, trainer
from tokenloom.cli import options
from tokenloom.cli.output import write_text
from tokenloom.errors import ArgumentError, UnsupportedError
from tokenloom.loading import load
from tokenloom.tokenizer import Tokenizer
from tokenloom.training.counting import Corpus

_FILES_HELP = "Text or JSON Lines, maybe compressed. None, or -, is standard input."


def _option(metavar: str, text: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=text, show_default=False)


def train(
    out: Annotated[Path, _option("FILE", "A .loom, .json, .model or .tiktoken.", "--out", "-o")],
    files: Annotated[list[Path] | None, Argument(metavar="[FILE]...", help=_FILES_HELP)] = None,
    vocab_size: Annotated[int | None, _option("N", "All ids, special tokens included.")] = None,
    algorithm: Annotated[str | None, _option("NAME", "bpe, unigram, wordpiece, wordlevel.")] = None,
    like: Annotated[str | None, _option("VOCAB", "Keep this one's pipeline and specials.")] = None,
    extend: Annotated[str | None, _option("VOCAB", "Add --new-tokens to this one.")] = None,
    new_tokens: Annotated[int | None, _option("N", "How many --extend adds.")] = None,
    special_token: Annotated[list[str] | None, _option("TOKEN", "May be repeated.")] = None,
    min_frequency: Annotated[int, _option("N", "Learn no token that occurs less often.")] = 0,
    longest_token: Annotated[int | None, _option("N", "In characters, or in bytes.")] = None,
    initial_alphabet: Annotated[str | None, _option("TEXT", "Characters to include.")] = None,
    pattern: Annotated[str | None, _option("REGEX", "What a word is, or gpt2.")] = None,
    normalization: Annotated[
        list[str] | None, _option("NAME", "NFC, NFKC, lowercase... May be repeated.")
    ] = None,
    byte_level: Annotated[bool | None, Option(help="BPE from bytes, as by default.")] = None,
    byte_fallback: Annotated[bool | None, Option(help="Spell rare characters as bytes.")] = None,
    character_coverage: Annotated[
        float | None, _option("SHARE", "Of the text, that the alphabet must cover.")
    ] = None,
    field: Annotated[str | None, _option("NAME", "Of JSON Lines. By default, text.")] = None,
    threads: options.Threads = None,
) -> None:
    """Train a vocabulary, or extend one.

    Try: tokenloom train corpus.txt --vocab-size 32000 --out tokenizer.json
    """
    target = saving.check_destination(out)
    if target.exists() and any(path.exists() and path.samefile(target) for path in files or ()):
        raise ArgumentError(f"{out} is part of the corpus: choose another --out")
    design = {
        "vocab_size": vocab_size,
        "algorithm": algorithm,
        "like": None if like is None else load(like),
        "special_tokens": special_token,
        "initial_alphabet": initial_alphabet,
        "pattern": pattern,
        "normalization": normalization,
        "byte_level": byte_level,
        "byte_fallback": byte_fallback,
    }
    learn = partial(
        _learner(
            {name: value for name, value in design.items() if value is not None}, extend, new_tokens
        ),
        min_frequency=min_frequency,
        longest_token=longest_token,
        character_coverage=character_coverage,
        field=field,
        threads=threads,
    )
    _rehearse(learn, target)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", trainer.SmallCorpusWarning)
        tokenizer = learn(_corpus(files or [Path("-")], field))
    tokenizer.save(target)
    for warning in caught:
        print(f"tokenloom: {warning.message}", file=sys.stderr)
    write_text(f"{out}: {_summary(tokenizer)}\n")


def _learner(
    design: dict[str, Any], extend: str | None, new_tokens: int | None
) -> Callable[..., Tokenizer]:
    if extend is None and new_tokens is None and "vocab_size" in design:
        return partial(trainer.train, **design)
    if extend is None or new_tokens is None:
        raise ArgumentError("give either --vocab-size, or both --extend and --new-tokens")
    if design:
        raise ArgumentError(f"--extend keeps the vocabulary's own {', '.join(design)}")
    return partial(trainer.extend, load(extend), new_tokens=new_tokens)


def _rehearse(learn: Callable[..., Tokenizer], target: Path) -> None:
    """Find out now, on a few words, whether the format can hold such a tokenizer."""
    with warnings.catch_warnings(action="ignore"), tempfile.TemporaryDirectory() as folder:
        try:
            learn(["a a"], progress=False).save(Path(folder, target.name))
        except UnsupportedError as error:
            reason = str(error).replace(f"{folder}{os.sep}", "").partition(", or accept that")[0]
            raise UnsupportedError(reason) from None
        except ArgumentError:
            pass  # The real corpus decides whether it has words, and what size would do.


def _corpus(files: list[Path], field: str | None) -> Corpus:
    if Path("-") not in files:
        return files
    if sys.stdin is None:
        raise ArgumentError("standard input is closed: name a file")
    name = "standard input"
    piped = texts.read_stream(sys.stdin.buffer, name, texts.layout_of(name, field, keep_ends=True))
    return chain([path for path in files if path != Path("-")], piped)


def _summary(tokenizer: Tokenizer) -> str:
    summary = f"{type(tokenizer.definition.model).__name__}, {tokenizer.vocab_size:,} ids"
    if isinstance(tokenizer, trainer.ExtendedTokenizer):
        before, after = tokenizer.tokens_before, tokenizer.tokens_after
        summary += f"; the corpus takes {after:,} tokens, not {before:,}: {before - after:,} saved"
    return summary
