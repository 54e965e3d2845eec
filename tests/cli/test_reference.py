"""The manual names every option of every command, and no other."""

import re
from importlib import import_module
from pathlib import Path

import pytest

from tokenloom.cli import COMMANDS

DOCS = Path(__file__).parents[2] / "docs"
OWN_PAGES = {"train": "training.md", "corpus": "corpus.md"}


def documented(command):
    page = (DOCS / "cli.md").read_text("utf-8")
    sections = dict(section.split("\n", 1) for section in page.split("\n## "))
    if command in OWN_PAGES:
        text = (DOCS / OWN_PAGES[command]).read_text("utf-8")
        text = re.sub("python -m tools.*", "", text)
    else:
        rows = re.findall(rf"(?m)^\| (`--.*?) \|.*`{command}`", sections["Input"])
        text = " ".join([sections[command], *rows])
    return set(re.findall(r"--\w[\w-]*", text + sections["Loading"] * (command != "train")))


@pytest.mark.parametrize("name", COMMANDS)
def test_the_manual_matches_the_options(name):
    command = getattr(import_module(f"tokenloom.cli.{name}"), name)
    options = [
        {*each.opts, *each.secondary_opts} for each in command.params if each.opts[0][0] == "-"
    ]
    named = documented(name)
    assert [spellings for spellings in options if not spellings & named] == []
    assert named <= set().union(*options)
