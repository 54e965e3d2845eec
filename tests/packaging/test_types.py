"""A type checker knows the public calls, in an environment that has no Cython."""

import os
import subprocess
import sys
from pathlib import Path

import tokenloom

SETTINGS = """
[mypy]
strict = True
# Cython is hidden as it is from users, and the large optional packages only to save time.
[mypy-cython.*,huggingface_hub.*,pyarrow.*,ray.*,rich.*,torch.*,transformers.*]
follow_imports = skip
ignore_missing_imports = True
"""


def test_a_users_program_type_checks(tmp_path):
    (tmp_path / "mypy.ini").write_text(SETTINGS)
    # From the module path, mypy reads a package only if it has its `py.typed`.
    environment = os.environ | {"PYTHONPATH": str(Path(tokenloom.__file__).parent.parent)}
    command = [sys.executable, "-m", "mypy", Path(__file__).with_name("typed_program.py")]
    child = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert child.returncode == 0, child.stdout + child.stderr
