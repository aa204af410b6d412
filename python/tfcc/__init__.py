"""Compiles a TL file with tfcc, and calls its exported functions on NumPy arrays and DLPack tensors."""

import ctypes
import os
from collections.abc import Sequence

from . import _build
from ._errors import ArgumentError, CompileError, Error, RunError
from ._function import Function

__all__ = ["ArgumentError", "CompileError", "Error", "Function", "Library", "RunError", "load"]


class Library:
    """A compiled TL file. Each of its exported functions is an attribute."""

    def __init__(self, functions: dict[str, Function]) -> None:
        vars(self).update(functions)

    def __getattr__(self, name: str) -> Function:
        raise AttributeError(f"the library exports no '{name}', only {', '.join(vars(self))}")


def load(path: str | os.PathLike[str], flags: Sequence[str] = ()) -> Library:
    """Compiles `path` with -O and then `flags`, unless the cache has the library for these contents already."""
    file, interface = _build.build(os.path.abspath(path), flags)
    code = ctypes.CDLL(os.fspath(file))
    return Library({export["name"]: Function(code, interface, export) for export in interface["exports"]})
