#!/usr/bin/env python3
"""Runs random TL programs on the interpreter, at -O0 and at -O, and reduces those that fail.

The three must agree and leak nothing, and each gradient must agree with forward mode and with finite differences.
"""

import argparse
import dataclasses
import math
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from marked import reduce, render
from programs import OFFSETS, PRELUDE, STEP, Program, all_constructs, generate

MODES = ["-interpret", "-O0", "-O"]
PROGRAMS_IN_A_FILE = 8
SECONDS_FOR_A_RUN = 60
OPS_DEF = Path(__file__).resolve().parents[2] / "ir/ops.def"

Numbers = list[float]
Output = dict[str, list[Numbers]]  # one program's lines, by their label


@dataclasses.dataclass
class Fault(Exception):
    modes: list[str]  # that are enough to show it
    kind: str  # equal for faults that are likely to have one cause
    details: str


class Skipped(Exception):
    """The point is at a kink, or is too ill-conditioned to tell right from wrong."""


def source(programs: list[Program]) -> str:
    main = "func main() {\n" + "".join(f"{program.call}\n" for program in programs) + "}"
    return "\n".join([PRELUDE, *(render(program.marked) for program in programs), render(main)])


# ---- Judging one program ----


def dot(a: Numbers, b: Numbers) -> float:
    return sum(x * y for x, y in zip(a, b, strict=True))


def finite_difference(values: Numbers, scale: float) -> float:
    """The slope through values at OFFSETS, if they lie on a gentle curve."""
    at = dict(zip(OFFSETS, values, strict=True))
    near, far = (at[1] - at[-1]) / (2 * STEP), (at[2] - at[-2]) / (4 * STEP)
    bend = (at[1] + at[-1] - 2 * at[0]) / STEP
    if not (abs(near - far) <= 1e-6 * scale and abs(bend) <= 1e-3 * scale):
        raise Skipped
    return near


def require_close(found: Numbers, wanted: Numbers, tolerance: float, modes: list[str], what: str) -> None:
    if not all(abs(a - b) <= tolerance for a, b in zip(found, wanted, strict=True)):
        raise Fault(modes, f"{modes[-1]}: {what}", f"found  {found}\nwanted {wanted}")


def judge(program: Program, outputs: dict[str, Output]) -> None:
    """The first mode is the reference."""
    first, reference = next(iter(outputs.items()))
    values = [row[0] for row in reference["reverse"]]
    y, *gradient = reference["reverse"][0]
    if not all(map(math.isfinite, reference["plain"][0])):
        raise Skipped
    scale = 1 + abs(y) + max((abs(slope) for slope in gradient if math.isfinite(slope)), default=0)
    if program.is_f64:
        tolerance = 1e-8 * scale
    else:
        # Rounding moves a result no further than the nearby points do.
        spread = max(abs(a - b) for row in reference["reverse"] for a, b in zip(row, [y, *gradient], strict=True))
        if spread > 1e-2 * scale:
            raise Skipped
        tolerance = 1e-3 * scale + 10 * spread

    slope = dot(gradient, program.direction)
    difference = finite_difference(values, scale) if program.is_f64 else None
    for mode, output in outputs.items():
        modes = list(dict.fromkeys([first, mode]))
        require_close(output["plain"][0], [y], tolerance, modes, "the value")
        require_close(output["reverse"][0], [y, *gradient], tolerance, modes, "reverse mode")
        require_close(output["forward"][0], [y, slope], tolerance, modes, "forward mode")
    if difference is None:
        return
    require_close([slope], [difference], 1e-5 * scale, [first], "finite differences")
    if "second" in reference:
        scale += max((abs(bend) for bend in reference["second"][0] if math.isfinite(bend)), default=0)
        columns = list(zip(*reference["reverse"], strict=True))[1:]
        differences = [finite_difference(list(column), scale) for column in columns]
        for mode, output in outputs.items():
            modes = list(dict.fromkeys([first, mode]))
            require_close(output["second"][0], differences, 1e-5 * scale, modes, "the second derivative")


# ---- Running ----


class Runner:
    def __init__(self, tfcc: str, flags: list[str]) -> None:
        self.command = [tfcc, "random.tl", "-w", "-stats", *flags]
        self.ops: list[Counter[str]] = []

    def run(self, programs: list[Program], mode: str, count_ops: bool) -> dict[int, Output]:
        dumps = [f"-print-after={name}" for name in ["check-activity", "partition", "ownership"]]
        command = [*self.command, *mode.split(), *(dumps if count_ops else [])]
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "random.tl").write_text(source(programs))
            try:
                run = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=SECONDS_FOR_A_RUN)
            except subprocess.TimeoutExpired:
                raise Fault([mode], f"{mode}: out of time", "") from None
        if run.returncode != 0:
            message = re.search(r"(error|Assertion|fault).*", run.stderr)
            summary = re.sub(r"[%@][\w.]+|p?\d\w*", "_", message[0]) if message else ""
            raise Fault([mode], f"{mode}: status {run.returncode}: {summary}", run.stderr[-1500:])
        if "stat live_bytes 0\n" not in run.stderr:
            raise Fault([mode], f"{mode}: a leak", run.stderr[-300:])

        self.ops.append(Counter(re.findall(r"^ +(?:%[^=]*= )?([a-z][\w.]*)", run.stderr, re.MULTILINE)))
        outputs: dict[int, Output] = {program.seed: {} for program in programs}
        for line in run.stdout.splitlines():
            seed, label, *numbers = re.findall(r"[^][(), ]+", line)
            outputs[int(seed)].setdefault(label, []).append([float(number) for number in numbers])
        return outputs

    def check(self, programs: list[Program], modes: list[str], count_ops: bool = False) -> list[Exception | None]:
        """A Fault, Skipped or None for each program."""
        try:
            outputs = {mode: self.run(programs, mode, count_ops and mode == modes[-1]) for mode in modes}
        except Fault as fault:
            if len(programs) == 1:
                return [fault]
            verdicts = [self.check([program], modes, count_ops)[0] for program in programs]
            if not any(isinstance(verdict, Fault) for verdict in verdicts):
                verdicts[0] = Fault(fault.modes, f"only beside other programs: {fault.kind}", fault.details)
            return verdicts
        verdicts = []
        for program in programs:
            try:
                judge(program, {mode: output[program.seed] for mode, output in outputs.items()})
                verdicts.append(None)
            except (Fault, Skipped) as verdict:
                verdicts.append(verdict)
        return verdicts

    def reduced(self, program: Program, fault: Fault) -> str:
        """The smallest program found with a fault of this kind, after a comment that describes it."""
        latest = fault

        def still_fails(marked: str) -> bool:
            nonlocal latest
            [verdict] = self.check([dataclasses.replace(program, marked=marked)], fault.modes)
            if isinstance(verdict, Fault) and verdict.kind == fault.kind:
                latest = verdict
                return True
            return False

        smallest = dataclasses.replace(program, marked=reduce(program.marked, still_fails))
        comment = [f"Seed {program.seed}, {fault.kind}", *latest.details.splitlines()]
        return "".join(f"// {line}\n" for line in comment) + source([smallest])


# ---- The command ----


def print_counts(what: str, counts: Counter[str], names: list[str]) -> None:
    print(f"{what}:", ", ".join(f"{name} {counts[name]}" for name in names if counts[name]))
    print(f"{what} that never occurred:", ", ".join(name for name in names if not counts[name]) or "none")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tfcc", default="tfcc", help="the compiler (default: the one on the path)")
    parser.add_argument("--flags", default="", help="more flags for every run, as in --flags=-verify-each")
    parser.add_argument("--mode", action="append", help="the flags of a run, in place of the usual three; repeatable")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100, help="how many programs")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--reduce-into", type=Path, metavar="FOLDER", help="reduce failures, and write them here")
    parser.add_argument("--reductions", type=int, default=1, help="how many to reduce of each kind of fault")
    parser.add_argument("--show", action="store_true", help="print the programs instead of running them")
    arguments = parser.parse_args()
    if arguments.first < 0 or arguments.count < 1 or arguments.jobs < 1:
        parser.error("seeds start at 0, and there must be a program and a job")
    if not arguments.show and not shutil.which(arguments.tfcc):
        parser.error(f"cannot run {arguments.tfcc}")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    programs = [generate(seed) for seed in range(arguments.first, arguments.first + arguments.count)]
    if arguments.show:
        print(source(programs), end="")
        return 0

    runner = Runner(os.path.abspath(shutil.which(arguments.tfcc) or ""), arguments.flags.split())
    modes = arguments.mode or MODES
    files = [programs[at : at + PROGRAMS_IN_A_FILE] for at in range(0, len(programs), PROGRAMS_IN_A_FILE)]
    with ThreadPoolExecutor(arguments.jobs) as pool:
        verdicts = [
            verdict for file in pool.map(lambda file: runner.check(file, modes, True), files) for verdict in file
        ]

    faults: dict[str, list[tuple[Program, Fault]]] = {}
    for program, verdict in zip(programs, verdicts, strict=True):
        if isinstance(verdict, Fault):
            faults.setdefault(verdict.kind, []).append((program, verdict))
    ops = re.findall(r'^(?:OP|SERVICE)\(\w+, "?([\w.]+)', OPS_DEF.read_text(), re.MULTILINE)
    print_counts("constructs", sum((program.constructs for program in programs), Counter()), all_constructs())
    print_counts("ops", sum(runner.ops, Counter()), ops)
    lines = statistics.median(render(program.marked).count("\n") for program in programs)
    skipped = sum(isinstance(verdict, Skipped) for verdict in verdicts) / len(programs)
    failed = sum(map(len, faults.values()))
    print(f"{len(programs)} programs, of {lines:g} lines at the median: {failed} failed, {skipped:.1%} skipped")

    for kind, cases in faults.items():
        cases.sort(key=lambda case: len(case[0].marked))
        print(f"{len(cases)} times: {kind}; seeds", *(program.seed for program, _ in cases[:10]), flush=True)
    if arguments.reduce_into:
        arguments.reduce_into.mkdir(parents=True, exist_ok=True)
        chosen = [case for cases in faults.values() for case in cases[: arguments.reductions]]
        with ThreadPoolExecutor(arguments.jobs) as pool:
            for (program, _), text in zip(chosen, pool.map(lambda case: runner.reduced(*case), chosen), strict=True):
                (arguments.reduce_into / f"seed_{program.seed}.tl").write_text(text)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
