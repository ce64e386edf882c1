"""What the functions that report return."""

import functools
import json
import warnings
from typing import Any, NoReturn


class Report:
    """The answer of the command of the same name. `str` gives what it prints."""

    def __init__(self, ok: bool, text: str, json_text: str) -> None:
        self.ok = ok
        """Whether the command would exit with 0: the models agree, or nothing is wrong."""
        self._text = text
        self._json_text = json_text

    @functools.cached_property
    def data(self) -> Any:
        """What the command prints with --json."""
        return json.loads(self._json_text)

    def __repr__(self) -> str:
        return self._text

    def __bool__(self) -> NoReturn:
        # `if diff(a, b)` could mean either, and `assert verify(a, b)` would always pass.
        raise TypeError("a report is neither true nor false; ask for its .ok")


def warn(notes: list[str]) -> None:
    """Tells the caller of a public function what the command line says on standard error."""
    for note in notes:
        warnings.warn(note, stacklevel=3)
