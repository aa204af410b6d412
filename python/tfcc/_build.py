"""Runs tfcc, and keeps each library under a digest of everything that went into it."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ._errors import CompileError

Json = dict[str, Any]
"""An object of what `tfcc -emit-interface` prints."""

_INTERFACE_VERSION = 1


def _find_compiler() -> str:
    name = os.environ.get("TFCC") or "tfcc"
    if path := shutil.which(name):
        return path
    raise CompileError(f"cannot find the compiler '{name}'; install tfcc, or set TFCC to its path")


def _cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "tfcc").absolute()


def _run(command: Sequence[str]) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode != 0:
        raise CompileError(done.stderr.rstrip())
    return done


def _describe(command: Sequence[str]) -> tuple[Json, str]:
    """The interface, and the digest. That covers the processor, since machines may share a home folder."""
    interface = json.loads(_run([*command, "-emit-interface"]).stdout)
    if interface["version"] != _INTERFACE_VERSION:
        raise CompileError(f"this package does not know the version of '{command[0]}'; update the package")
    compiler = os.stat(command[0])
    processor = re.findall(r"^(?:flags|Features)\s*:.*", Path("/proc/cpuinfo").read_text(), re.MULTILINE)[:1]
    sources = [Path(source).read_bytes() for source in interface["sources"]]
    inputs = (command, compiler.st_size, compiler.st_mtime_ns, processor, interface, sources)
    return interface, hashlib.sha256(ascii(inputs).encode()).hexdigest()


def build(path: str, flags: Sequence[str]) -> tuple[Path, Json]:
    """The library of the TL file at this absolute path, and its interface."""
    command = [_find_compiler(), path, "-O", "-allocate-results", *flags]
    interface, digest = _describe(command)
    library = _cache_folder() / f"{digest}.so"
    if library.exists():
        return library, interface

    library.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=library.parent) as scratch:
        fresh = Path(scratch, library.name)
        remarks = _run([*command, "-shared", "-o", str(fresh)]).stderr
        if _describe(command)[1] != digest:
            raise CompileError(f"'{path}' or a file that it imports changed while it was being compiled")
        fresh.replace(library)
    if remarks:
        warnings.warn(remarks.rstrip(), stacklevel=3)
    return library, interface
