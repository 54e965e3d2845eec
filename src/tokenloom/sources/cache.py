"""Where downloads are kept, and how files get there."""

import os
from pathlib import Path


def user_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))


def own_cache() -> Path:
    return Path(os.environ.get("TOKENLOOM_CACHE_DIR") or user_cache() / "tokenloom")


def write_atomically(path: Path, data: bytes | memoryview) -> None:
    """Readers see the old file or the new one, never a part. A link's target is what changes."""
    path = Path(os.path.realpath(path))
    temporary = path.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        with temporary.open("xb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        if path.is_file():
            temporary.chmod(path.stat().st_mode)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
