"""The Python examples in the README and the manual work as written."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import hub_file

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^```python\n(.*?)^```$", re.DOTALL | re.MULTILINE)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def program_of(page):
    """A page's blocks in order, each at its own lines, so that a traceback points into the page."""
    text, program = page.read_text("utf-8"), ""
    for block in BLOCK.finditer(text):
        program += "\n" * (text.count("\n", 0, block.start(1)) - program.count("\n")) + block[1]
    return program


@pytest.mark.parametrize("page", list(filter(program_of, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    hub_file("openai-community/gpt2")  # skips if the hub, which examples use, is out of reach
    script = tmp_path / f"{page.name.replace('.', '_')}.py"
    script.write_text(program_of(page), "utf-8")
    child = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert child.returncode == 0, child.stderr
