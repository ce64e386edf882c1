"""Generates each input once, and again when a generator changes."""

import hashlib
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Input:
    name: str
    # In the unit that `write` takes: nodes or bytes.
    size: int
    write: Callable[[Path, int], None]

    def path(self, cache: Path, scale: float) -> Path:
        size = max(1, round(self.size * scale))
        path = _current_folder(cache) / f"{size}_{self.name}"
        if not path.exists():
            print(f"generating {path}", file=sys.stderr)
            unfinished = path.with_suffix(".unfinished")
            self.write(unfinished, size)
            unfinished.rename(path)
        return path


def _current_folder(cache: Path) -> Path:
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    folder = cache / hashlib.sha256(sources).hexdigest()[:8]
    if not folder.exists():
        shutil.rmtree(cache, ignore_errors=True)
        folder.mkdir(parents=True)
    return folder
