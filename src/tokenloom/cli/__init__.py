"""The `tokenloom` command.

Each command is the function of its name in the module of its name, imported only when it is run.
A module's `VARIADIC` lists the options that take several values, as in `--on a.txt b.txt`.
"""

import os
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import wraps
from importlib import import_module
from typing import Annotated, Any, NoReturn

import typer

from tokenloom import __version__
from tokenloom.cli.output import harmless
from tokenloom.errors import TokenloomError

COMMANDS = {
    "encode": "Turn each line of text into ids.",
    "decode": "Turn each line of ids into text.",
    "count": "Count the tokens of each file.",
    "show": "Show the tokens of a text in colour, or as a web page.",
    "inspect": "Describe a vocabulary.",
    "compare": "Compare how many tokens vocabularies spend on your files.",
    "chunk": "Cut text into chunks that fit a token budget.",
    "convert": "Write a vocabulary in another format.",
    "verify": "Check the ids against the library that the vocabulary came from.",
    "train": "Train a vocabulary.",
    "corpus": "Tokenize a corpus for pre-training.",
}

# What a shell reports for a program that SIGINT or SIGPIPE ended.
INTERRUPTED, PIPE_CLOSED = 130, 141


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run one command, and exit. A failure is one line on standard error."""
    try:
        status = _run(list(sys.argv[1:] if arguments is None else arguments) or ["--help"])
    except typer.TyperException as error:
        _fail(_usage_message(error), 2)
    except TokenloomError as error:
        _fail("; ".join([str(error), *getattr(error, "__notes__", ())]))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError:
        _fail("out of memory")
    except (KeyboardInterrupt, typer.Abort):
        status = INTERRUPTED
    sys.exit(status or 0)


def _run(arguments: list[str]) -> Any:
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.callback(context_settings={"help_option_names": ["-h", "--help"]})(_top)
    chosen = next((argument for argument in arguments if not argument.startswith("-")), None)
    if chosen in COMMANDS:
        module = import_module(f"{__name__}.{chosen}")
        app.command(chosen)(_quiet_on_closed_pipe(getattr(module, chosen)))
        arguments = list(_repeat_options(arguments, getattr(module, "VARIADIC", ())))
    else:
        for name, summary in COMMANDS.items():
            app.command(name, help=summary)(lambda: None)
    return typer.main.get_command(app).main(arguments, "tokenloom", standalone_mode=False)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"tokenloom {__version__}")
        raise typer.Exit


def _top(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    """Text to token ids and back for any language model.

    Try: tokenloom show openai-community/gpt2 --text "Hello, world!"
    """


def _repeat_options(arguments: list[str], variadic: Collection[str]) -> Iterator[str]:
    """`--on a b` becomes `--on a --on b`."""
    option = previous = ""
    for argument in arguments:
        if argument.startswith("-") and argument != "-":
            option = argument.partition("=")[0]
        elif option in variadic and previous != option:
            yield option
        yield (previous := argument)


def _quiet_on_closed_pipe(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(**options: Any) -> None:
        try:
            command(**options)
            sys.stdout.flush()
        except BrokenPipeError:
            _abandon_output()
            raise typer.Exit(PIPE_CLOSED) from None

    return run


def _abandon_output() -> None:
    """Python flushes standard output as it exits, and would report the same failure again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _usage_message(error: Any) -> str:
    context = getattr(error, "ctx", None)
    advice = f" Try '{context.command_path} --help'." if context else ""
    return f"{error.format_message()}{advice}"


def _fail(message: str, status: int = 1) -> NoReturn:
    try:
        sys.stdout.flush()
    except OSError:
        _abandon_output()
    print("tokenloom:", harmless(" ".join(message.splitlines())), file=sys.stderr)
    sys.exit(status)
