"""Runs a program, and judges the result. It needs neither lit nor tfcc.

A program must print what NAME.out holds. Words, integers and punctuation match exactly, and floats to 1e-3 relative or
1e-5 absolute, unless it has a line `// tolerance: RELATIVE ABSOLUTE`. A comment `// compile error: a b`,
`// run error: a b` or `// warning: a b` marks the line that a diagnostic must point at, and lists words of its message.
NAME.files/ is copied into the program's working directory. A program that succeeds must leak nothing.
"""

import math
import re
import shlex
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

TOKEN = re.compile(r"[-+]?(?:\d+\.?\d*(?:e[-+]?\d+)?|inf\b)|\w+|\S")
FLOAT = re.compile(r"[-+]?(?:\d+\.\d*(?:e[-+]?\d+)?|\d+e[-+]?\d+)")
MARK = re.compile(r"// (compile error|run error|warning):(.*)")
TOLERANCE = re.compile(r"// tolerance: (\S+) (\S+)")

TIMEOUT_SECONDS = 600  # more than any program needs, even under sanitizers: it only ends a hang


@dataclass
class Mark:
    line: int
    kind: str
    words: list[str]


def same_token(got: str, want: str, relative: float, absolute: float) -> bool:
    if FLOAT.fullmatch(got) and FLOAT.fullmatch(want):
        return math.isclose(float(got), float(want), rel_tol=relative, abs_tol=absolute)
    return got == want


def output_fault(got: str, want: str, source: str) -> str | None:
    stated = TOLERANCE.search(source)
    relative, absolute = map(float, stated.groups()) if stated else (1e-3, 1e-5)
    got_lines, want_lines = got.splitlines(), want.splitlines()
    for number, (got_line, want_line) in enumerate(zip(got_lines, want_lines, strict=False), 1):
        a, b = TOKEN.findall(got_line), TOKEN.findall(want_line)
        if len(a) != len(b) or not all(same_token(x, y, relative, absolute) for x, y in zip(a, b, strict=False)):
            return f"line {number} of the output is\n  {got_line[:500]}\nand should be\n  {want_line[:500]}"
    if len(got_lines) != len(want_lines):
        return f"{len(got_lines)} lines of output, expected {len(want_lines)}"
    return None


def mark_fault(stderr: str, program: Path, mark: Mark) -> str | None:
    level = "warning" if mark.kind == "warning" else "error"
    for message in re.findall(rf"{re.escape(program.name)}:{mark.line}:\d+: {level}: (.*)", stderr):
        if all(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", message) for word in mark.words):
            return None
    return f"no {level} on line {mark.line} that names {mark.words}"


def run_fault(run: subprocess.CompletedProcess[str], program: Path, source: str, marks: list[Mark]) -> str | None:
    status = 1 if any(mark.kind != "warning" for mark in marks) else 0
    if run.returncode != status:
        return f"exit status {run.returncode}, expected {status}"
    for mark in marks:
        if fault := mark_fault(run.stderr, program, mark):
            return fault
    if status == 0 and "stat live_bytes 0" not in run.stderr.splitlines():
        return "memory is still live at the end of the run"
    expected = program.with_suffix(".out")
    if expected.exists():
        return output_fault(run.stdout, expected.read_text(encoding="utf-8"), source)
    return None if status else f"the program has no RUN line, no error mark and no {expected.name}"


def run_in_scratch(command: list[str], files: Path, environment: dict[str, str]) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as scratch:
        if files.is_dir():
            shutil.copytree(files, scratch, dirs_exist_ok=True)
        return subprocess.run(
            command,
            cwd=scratch,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=TIMEOUT_SECONDS,
            check=False,
        )


def marks_of(program: Path) -> list[Mark]:
    found = enumerate(map(MARK.search, program.read_text(encoding="utf-8-sig").splitlines()), 1)
    return [Mark(line, match[1], match[2].split()) for line, match in found if match]


def command_fault(command: list[str], program: Path, marks: list[Mark], environment: dict[str, str]) -> str | None:
    try:
        run = run_in_scratch(command, program.with_suffix(".files"), environment)
    except subprocess.TimeoutExpired:
        return f"{shlex.join(command)}\nno result in {TIMEOUT_SECONDS} s"
    fault = run_fault(run, program, program.read_text(encoding="utf-8-sig"), marks)
    return fault and f"{shlex.join(command)}\n{fault}\n{run.stderr[:4000]}"
