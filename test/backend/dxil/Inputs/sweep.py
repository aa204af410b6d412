"""Compiles programs to shaders for three shader models, and has other tools read each distinct container.

LLVM must analyse and disassemble its bitcode. If dxv is on the PATH, it must accept the container, and sign it to the
same bytes. A program that is marked as an error need not compile.
"""

import argparse
import hashlib
import os
import re
import shutil
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TARGETS = ["-T cs_6_0", "-T cs_6_2", "-T cs_6_6", "-T cs_6_2 -enable-16bit-types", "-T cs_6_6 -enable-16bit-types"]
MAGIC = b"BC\xc0\xde"
DIGEST = slice(4, 20)
BATCH = 500


def run(*command: str | Path) -> str:
    """Nothing if it succeeds, and else what it said."""
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    return f"{command[0]} ended with {done.returncode}: {done.stdout[-2000:]}{done.stderr}" if done.returncode else ""


def compile_program(program: Path, flags: list[str], folder: Path) -> tuple[list[Path], str]:
    source = program.read_text(encoding="utf-8", errors="replace")
    if "-enable-16bit-types" in flags and "f16" not in source:
        return [], ""
    fault = run("tfcc", program, *flags, "-emit-dxil", "-o", folder)
    return sorted(folder.glob("*.dxil")), "" if re.search(r"// \w+ error:", source) else fault


def bitcode_of(container: bytes) -> bytes:
    (count,) = struct.unpack_from("<I", container, 28)
    (part,) = (at for at in struct.unpack_from(f"<{count}I", container, 32) if container[at : at + 4] == b"DXIL")
    offset, size = struct.unpack_from("<II", container, part + 24)
    return container[part + 16 + offset :][:size]


def read_with_llvm(containers: list[Path]) -> str:
    modules = [bitcode_of(path.read_bytes()) for path in containers]
    files = [path.with_suffix(".bc") for path in containers]
    for file, module in zip(files, modules, strict=True):
        file.write_bytes(module)
    joined = files[0].with_suffix(".joined")  # the analyser takes one file, of any number of modules
    joined.write_bytes(MAGIC + b"".join(module[len(MAGIC) :] for module in modules))
    return run("llvm-bcanalyzer", joined) or run("llvm-dis", "-disable-output", *files)


def sign_with_dxv(path: Path) -> str:
    ours, unsigned, signed = path.read_bytes(), path.with_suffix(".unsigned"), path.with_suffix(".signed")
    unsigned.write_bytes(ours[: DIGEST.start] + bytes(DIGEST.stop - DIGEST.start) + ours[DIGEST.stop :])
    fault = run("dxv", unsigned, "-o", signed) or ("" if signed.read_bytes() == ours else "dxv signs it otherwise")
    return fault and f"{path}: {fault}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path, help="a folder to make afresh")
    parser.add_argument("paths", nargs="+", type=Path, help="programs, or folders of them")
    parser.add_argument("--level", default="-O", help="as in --level=-O0")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    args = parser.parse_args()
    found = (program for path in args.paths for program in (sorted(path.rglob("*.tl")) if path.is_dir() else [path]))
    programs = [program for program in found if "func main(" in program.read_text(encoding="utf-8", errors="replace")]
    shutil.rmtree(args.scratch, ignore_errors=True)
    args.scratch.mkdir(parents=True)

    faults: list[str] = []
    distinct: dict[bytes, Path] = {}
    with ThreadPoolExecutor(args.jobs) as pool:
        for number, target in enumerate(TARGETS):
            flags, before = [args.level, *target.split()], len(distinct)
            folders = [args.scratch / f"{number}.{i}.{program.stem}" for i, program in enumerate(programs)]
            for paths, fault in pool.map(compile_program, programs, [flags] * len(programs), folders):
                faults.append(fault)
                distinct |= {hashlib.sha256(path.read_bytes()).digest(): path for path in paths}
            print(f"{target}: {len(distinct) - before} more containers", flush=True)

        containers = list(distinct.values())
        faults += pool.map(read_with_llvm, (containers[i : i + BATCH] for i in range(0, len(containers), BATCH)))
        if has_dxv := shutil.which("dxv"):
            faults += pool.map(sign_with_dxv, containers)

    faults = [fault for fault in faults if fault]
    readers = "LLVM and dxv" if has_dxv else "LLVM"
    print(*faults, f"{len(programs)} programs, {len(containers)} containers read by {readers}", sep="\n")
    print(f"{len(faults)} faults")
    return 1 if faults or not containers else 0


if __name__ == "__main__":
    sys.exit(main())
