"""The exceptions, which carry a place in TL source."""

import re

_LOCATION = re.compile(r"^(.+?):(\d+):(\d+): error: ", re.MULTILINE)


class Error(Exception):
    """Its text is tfcc's own message. `file`, `line` and `column` locate the first error, or are None."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        place = _LOCATION.search(text)
        self.file: str | None = place[1] if place else None
        self.line: int | None = int(place[2]) if place else None
        self.column: int | None = int(place[3]) if place else None


class CompileError(Error):
    """The file could not be compiled."""


class RunError(Error, RuntimeError):
    """A call failed, and changed neither the library's variables nor its arguments."""


class ArgumentError(Error, TypeError, ValueError):
    """The arguments of a call do not fit the function's signature."""
