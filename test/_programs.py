"""The test format. A file with RUN lines is a shell test, as is usual in lit. Any other .tl file is a program."""

import shlex
import zlib
from pathlib import Path

import lit.formats
import lit.Test
from _expected import command_fault, marks_of

MODES = ["-O", "-O0", "-interpret"]
DEVICE_MODES = ["-O -device=dxil", "-O -device=dxil -T cs_6_2"]  # for conformance programs; the first in a full run
DEBUG_MODES = ["-O -g -verify-each", "-O0 -g -verify-each"]  # in a full run only
LARGE = {"scale", "cost"}  # folders whose programs are too long for the interpreter
SAMPLED_ONE_IN = 4  # of the programs, this share runs in every mode even in a quick run


def program_fault(tfcc: Path, program: Path, flags: str, environment: dict[str, str]) -> str | None:
    marks = marks_of(program)
    command = [str(tfcc), str(program), "-stats", *shlex.split(flags)]
    if any(mark.kind == "compile error" for mark in marks):
        command.append("-check")
    return command_fault(command, program, marks, environment)


class TestFormat(lit.formats.ShTest):
    def __init__(self, tfcc: Path, everything: bool, flags: str | None):
        super().__init__(execute_external=True)
        self.tfcc, self.everything, self.flags = tfcc, everything, flags

    def getTestsForPath(self, suite, path_in_suite, lit_config, local_config):
        if not any(part.startswith("_") or part.endswith(".files") for part in path_in_suite):
            yield from super().getTestsForPath(suite, path_in_suite, lit_config, local_config)

    def modes(self, program: Path) -> list[str]:
        if self.flags is not None:
            return [self.flags]
        is_large = program.parent.name in LARGE
        is_for_devices = program.parent.parent.name == "conformance" and not is_large
        if self.everything:
            modes = [mode for mode in MODES if not (is_large and mode == "-interpret")]
            return modes + DEBUG_MODES + (DEVICE_MODES if is_for_devices else [])
        is_sampled = zlib.crc32(program.name.encode()) % SAMPLED_ONE_IN == 0
        modes = MODES if is_sampled and not is_large else MODES[:1]
        return modes + (DEVICE_MODES[1:] if is_for_devices else [])

    def execute(self, test, lit_config):
        path = Path(test.getSourcePath())
        if path.suffix != ".tl" or b"RUN:" in path.read_bytes():
            return super().execute(test, lit_config)
        for flags in self.modes(path):
            if fault := program_fault(self.tfcc, path, flags, test.config.environment):
                return lit.Test.Result(lit.Test.FAIL, fault)
        return lit.Test.Result(lit.Test.PASS)
