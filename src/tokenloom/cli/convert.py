"""`tokenloom convert`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tokenloom.cli import options
from tokenloom.cli.output import harmless
from tokenloom.saving import SUFFIXES, check_destination, save


@options.with_loading
def convert(
    loading: options.Loading,
    vocab: options.Vocab,
    out: Annotated[Path, Argument(metavar="OUT", help=f"Ends in one of {', '.join(SUFFIXES)}.")],
    lossy: Annotated[bool, Option("--lossy", help="Write it even if ids may differ.")] = False,
) -> None:
    """Write a vocabulary in another format, unless that would change its ids."""
    check_destination(out)
    losses = save(loading.load(vocab).definition, out, lossy=lossy)
    notes = [f"ids may differ: {loss}" for loss in losses]
    if out.suffix.lower() == ".tiktoken":
        notes.append("a rank file holds no pattern or special tokens; `inspect VOCAB` shows them")
    for note in notes:
        print("tokenloom:", harmless(note), file=sys.stderr)
