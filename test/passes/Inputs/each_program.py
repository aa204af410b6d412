"""Holds a property of the passes against the programs below a folder: a fixed sample of them, or all."""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

SAMPLED_ONE_IN = 12


class Fault(Exception):
    pass


def tfcc(folder: Path, *args: str | Path, check: bool = True) -> subprocess.CompletedProcess[str]:
    run = subprocess.run(["tfcc", "-w", *args], cwd=folder, capture_output=True, encoding="utf-8", check=False)
    if check and run.returncode != 0:
        raise Fault(run.stderr[-2000:])
    return run


def dumps(folder: Path, program: Path, *flags: str) -> list[tuple[str, str]]:
    """Each pass's name, with the IR after it."""
    run = tfcc(folder, program, *flags, "-verify-each", "-dump-intermediates", "-emit-llvm", "-o", "out.ll")
    parts = re.split(r"^// IR after (.*)\n", run.stderr, flags=re.MULTILINE)
    return list(zip(parts[1::2], parts[2::2], strict=True))


def functions(text: str) -> list[str]:
    return sorted(text.strip().split("\n\n")[1:])


def parses_back(folder: Path, program: Path) -> None:
    for text, name in {text: name for name, text in dumps(folder, program, "-O")}.items():
        (folder / "dump.tir").write_text(text, encoding="utf-8")
        if tfcc(folder, "dump.tir", "-passes=", "-emit-ir").stdout != text:
            raise Fault(f"the IR after {name} prints differently once it is parsed")


def erases(folder: Path, program: Path) -> None:
    names, texts = zip(*dumps(folder, program, "-O"), strict=True)
    before, after = texts[names.index("partition") - 1], texts[names.index("erase-transfers")]
    has_on = re.search(r"[ =] on (host|device=)", before)
    if not has_on and functions(before) != functions(after):
        raise Fault("erasing does not restore the IR")


def runs_partitioned(folder: Path, program: Path) -> None:
    tfcc(folder, program, "-O", "-emit-ir", "-o", "partitioned.tir")
    erased = tfcc(folder, "partitioned.tir", "-interpret", check=False)
    kept = tfcc(folder, "partitioned.tir", "-passes=ownership", "-interpret", "-stats", check=False)
    if (kept.returncode, kept.stdout) != (erased.returncode, erased.stdout):
        raise Fault(f"it runs differently with its transfers\n{kept.stdout[-1000:]}{kept.stderr[-1000:]}")
    if kept.returncode == 0 and "stat live_bytes 0\n" not in kept.stderr:
        raise Fault("it leaks with its transfers")


PROPERTIES = {"parses-back": parses_back, "erases": erases, "runs-partitioned": runs_partitioned}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("property", choices=PROPERTIES)
    parser.add_argument("folders", type=Path, nargs="+", help="or single programs")
    parser.add_argument("--all", action="store_true")
    options = parser.parse_args()

    programs = [
        path.resolve()
        for folder in options.folders
        for path in (sorted(folder.rglob("[!_]*.tl")) if folder.is_dir() else [folder])
        if b"// compile error" not in path.read_bytes()
        if options.all or zlib.crc32(path.name.encode()) % SAMPLED_ONE_IN == 0
    ]
    faults = 0
    for program in programs:
        with tempfile.TemporaryDirectory() as scratch:
            if program.with_suffix(".files").is_dir():
                shutil.copytree(program.with_suffix(".files"), scratch, dirs_exist_ok=True)
            try:
                PROPERTIES[options.property](Path(scratch), program)
            except Fault as fault:
                print(f"{program}: {fault}")
                faults += 1
    print(f"{faults} of {len(programs)} programs failed")
    return 1 if faults or not programs else 0


if __name__ == "__main__":
    sys.exit(main())
