"""`tokenloom corpus`."""

import os
import re
import sys
import warnings
from decimal import Decimal
from typing import Annotated, Any, cast

from typer import Argument, Option

from tokenloom.cli import options
from tokenloom.cli.output import harmless, write_text
from tokenloom.corpus import LeftOutWarning, Manifest, write_corpus
from tokenloom.corpus.manifest import SKIPPED, Format
from tokenloom.errors import ArgumentError

_INPUTS_HELP = "Files, folders, globs or URLs: text, JSON Lines (maybe compressed) or Parquet."
_RAY_ADDRESS = re.compile(r"auto|local|ray://.+|[^/]+:[0-9]+")
_POWERS = {"": 0, "k": 3, "m": 6, "b": 9, "g": 9, "t": 12}


def _option(name: str, metavar: str, text: str) -> Any:
    return Option(name, metavar=metavar, help=text)


def _flag(name: str, text: str) -> Any:
    return Option(name, help=text)


@options.with_loading
def corpus(
    vocab: options.Vocab,
    inputs: Annotated[list[str], Argument(metavar="INPUT...", help=_INPUTS_HELP)],
    out: Annotated[str, Option("--out", "-o", metavar="DIR", help="The folder for the shards.")],
    loading: options.Loading,
    format: Annotated[str, _option("--format", "NAME", "megatron, nanogpt or llmc.")] = "megatron",
    shard_tokens: Annotated[str, _option("--shard-tokens", "N", "The most in a shard.")] = "100M",
    field: Annotated[str | None, _option("--field", "NAME", "By default, text.")] = None,
    whole_files: Annotated[
        bool, _flag("--whole-files", "A text file, and not each line, is a document.")
    ] = False,
    eos: Annotated[bool, Option(help="End each document with the end-of-text id.")] = True,
    eos_token: Annotated[str | None, _option("--eos-token", "TOKEN", "That, or its id.")] = None,
    add_special_tokens: options.AddSpecialTokens = False,
    skip_bad_rows: Annotated[bool, _flag("--skip-bad-rows", f"List them in {SKIPPED}.")] = False,
    restart: Annotated[bool, _flag("--restart", "Delete an earlier job's shards first.")] = False,
    threads: options.Threads = None,
    ray: Annotated[bool, _flag("--ray", "Run on Ray. The cluster's ADDRESS may follow.")] = False,
    progress: Annotated[bool | None, Option(help="By default, on a terminal.")] = None,
) -> None:
    """Tokenize a corpus for pre-training. After an interruption, the same command resumes.

    Try: tokenloom corpus openai-community/gpt2 data/ --out shards/
    """
    if eos_token is not None and not eos:
        raise ArgumentError("give --eos-token or --no-eos, not both")
    # An option cannot have an optional value, so the address arrives among the inputs.
    address = next(filter(_is_ray_address, inputs), None) if ray else None
    with warnings.catch_warnings(action="always", category=LeftOutWarning):
        warnings.showwarning = _show_warning
        manifest = write_corpus(
            loading.load(vocab),
            [name for name in inputs if name != address],
            out,
            format=cast(Format, format.lower().replace(".", "")),
            shard_tokens=_count(shard_tokens),
            field=field,
            whole_files=whole_files,
            eos=eos if eos_token is None else _token(eos_token),
            add_special_tokens=add_special_tokens,
            skip_bad_rows=skip_bad_rows,
            restart=restart,
            threads=threads,
            ray=address or ray,
            progress=progress,
        )
    write_text(_summary(out, manifest))


def _is_ray_address(text: str) -> bool:
    return bool(_RAY_ADDRESS.fullmatch(text)) and not os.path.exists(text)


def _count(text: str) -> int:
    match = re.fullmatch(r"([0-9][0-9_]{0,30}(?:\.[0-9]+)?)([kmbgt]?)", text.lower())
    if not match:
        raise ArgumentError(f"--shard-tokens takes a count such as 5000 or 100M, not {text!r}")
    return int(Decimal(match[1]).scaleb(_POWERS[match[2]]))


def _token(text: str) -> int | str:
    return int(text) if re.fullmatch("[0-9]{1,18}", text) else text


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    print("tokenloom:", harmless(str(message)), file=sys.stderr)


def _summary(out: str, manifest: Manifest) -> str:
    counts = {
        "document": manifest.documents,
        "token": manifest.tokens,
        "shard": len(manifest.shards),
        "skipped row": manifest.skipped_rows,
    }
    listed = ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items())
    where = f" (see {os.path.join(out, SKIPPED)})" if manifest.skipped_rows else ""
    return f"{out}: {listed}{where}\n"
