#!/usr/bin/env python3
"""Runs random TL programs on the interpreter, at -O0 and at -O, and reduces those that fail.

The three must agree and leak nothing, and each gradient must agree with forward mode and with finite differences.
"""

import argparse
import dataclasses
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from census import Census
from judge import Fault, Output, Skipped, by_threads, judge, without_threads
from marked import reduce, render
from programs import WORKLOAD_EVERY, Program, generate, source
from tally import Record, print_summary

MODES = ["-interpret", "-O0", "-O"]
ALL_MODES = ["-interpret", "-O0", "-O -threads=1", "-O -threads=3", "-O -device=dxil"]
PROGRAMS_IN_A_FILE = 20
CPU_SECONDS_FOR_A_RUN = 60


def execute(command: list[str], folder: str, mode: str) -> subprocess.CompletedProcess[str]:
    limit = ["prlimit", f"--cpu={CPU_SECONDS_FOR_A_RUN}:", "--core=0"]
    with tempfile.TemporaryFile("w+") as errors:  # a pipe would wake this process for each line of a dump
        run = subprocess.run([*limit, *command], cwd=folder, stdout=subprocess.PIPE, stderr=errors, text=True)
        errors.seek(0)
        run.stderr = errors.read()
    if run.returncode == -signal.SIGXCPU:
        raise Fault([mode], f"{mode}: out of time", "")
    if run.returncode != 0:
        message = re.search(r"(error|Assertion|fault).*", run.stderr)
        summary = re.sub(r"[%@][\w.]+|p?\d\w*", "_", message[0]) if message else ""
        raise Fault([mode], f"{mode}: status {run.returncode}: {summary}", run.stderr[-1500:])
    return run


def outputs_of(run: subprocess.CompletedProcess[str], mode: str) -> dict[int, Output]:
    """By seed."""
    if "stat live_bytes 0\n" not in run.stderr:
        raise Fault([mode], f"{mode}: a leak", run.stderr[-300:])
    outputs: dict[int, Output] = {}
    for line in run.stdout.splitlines():
        seed, label, *numbers = re.findall(r"[^][(), ]+", line)
        outputs.setdefault(int(seed), {}).setdefault(label, []).append([float(number) for number in numbers])
    return outputs


@dataclasses.dataclass
class Runner:
    command: list[str]
    modes: list[str]  # the first is the reference
    step: int  # from one seed to the next

    def is_one_in(self, files: int, programs: list[Program]) -> bool:
        return programs[0].seed // (PROGRAMS_IN_A_FILE * self.step) % files == 0

    def flags(self, programs: list[Program], mode: str) -> list[str]:
        return mode.split() + ["-g"] * self.is_one_in(10, programs)

    def run(self, programs: list[Program], modes: list[str], census: Census | None) -> dict[str, dict[int, Output]]:
        """Modes that differ only in their threads share an executable, since compiling takes most of the time."""
        mode = modes[0] if len(modes) == 1 else without_threads(modes[0]) + " -o random"
        command = [*self.command, *self.flags(programs, mode), *(census.flags(modes) if census else [])]
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "random.tl").write_text(source(programs, self.modes[0] in modes))
            compiled = execute(command, folder, modes[0])
            if census:
                census.read(modes, compiled.stderr)
            if len(modes) == 1:
                return {mode: outputs_of(compiled, mode)}
            outputs = {}
            for mode in modes:
                setting = [f"TFCC_THREADS={threads}" for threads in re.findall(r"-threads=(\d+)", mode)]
                outputs[mode] = outputs_of(execute(["env", *setting, "./random"], folder, mode), mode)
            return outputs

    def check(self, programs: list[Program], census: Census | None = None) -> list[Exception | None]:
        """A Fault, Skipped or None for each program."""
        outputs: dict[str, dict[int, Output]] = {}
        try:
            for modes in by_threads(self.modes):
                # The interpreter and the executor are in no executable.
                for group in [[mode] for mode in modes] if re.search("-interpret|-device", modes[0]) else [modes]:
                    outputs |= self.run(programs, group, census)
        except Fault as fault:
            if len(programs) == 1:
                return [fault]
            verdicts = [self.check([program], census)[0] for program in programs]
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

    def record(self, seeds: range) -> Record:
        programs = [generate(seed) for seed in seeds]
        census = Census(self.modes, self.is_one_in(5, programs))
        verdicts = list(zip(seeds, self.check(programs, census), strict=True))
        return Record(
            modes=self.modes,
            lines=[render(program.marked).count("\n") for program in programs],
            skipped=[seed for seed, verdict in verdicts if isinstance(verdict, Skipped)],
            faults=[(seed, verdict.kind) for seed, verdict in verdicts if isinstance(verdict, Fault)],
            constructs=dict(sum((program.constructs for program in programs), Counter())),
            ops=dict(census.ops),
            passes=census.passes,
        )

    def reduced(self, seed: int) -> str:
        """The smallest program found that fails as this one does, after a comment that says how."""
        program = generate(seed)
        [fault] = self.check([program])
        if not isinstance(fault, Fault):
            return f"// Seed {seed} does not fail alone.\n"
        runner, latest = dataclasses.replace(self, modes=list(dict.fromkeys([self.modes[0], *fault.modes]))), fault

        def still_fails(marked: str) -> bool:
            nonlocal latest
            [verdict] = runner.check([dataclasses.replace(program, marked=marked)])
            if isinstance(verdict, Fault) and verdict.kind == latest.kind:
                latest = verdict
                return True
            return False

        smallest = dataclasses.replace(program, marked=reduce(program.marked, still_fails))
        mode = fault.modes[-1]
        comment = [f"Seed {seed}, {fault.kind}", " ".join(self.flags([program], mode)), *latest.details.splitlines()]
        return "".join(f"// {line}\n" for line in comment) + source([smallest], mode == self.modes[0])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tfcc", default="tfcc", help="the compiler (default: the one on the path)")
    parser.add_argument("--flags", default="", help="more flags for every run, as in --flags=-verify-each")
    parser.add_argument("--mode", action="append", help="the flags of a run, in place of the usual three; repeatable")
    parser.add_argument(
        "--all-modes", dest="mode", action="store_const", const=ALL_MODES, help="add two thread counts, and shaders"
    )
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100, help="how many programs")
    parser.add_argument("--workloads", action="store_true", help="only the seeds that give workloads")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--log", type=argparse.FileType("a"), help="add results to it as they come, for tally.py")
    parser.add_argument("--reduce-into", type=Path, metavar="FOLDER", help="reduce failures, and write them here")
    parser.add_argument("--show", action="store_true", help="print the programs instead of running them")
    arguments = parser.parse_args()
    if arguments.first < 0 or arguments.count < 1 or arguments.jobs < 1:
        parser.error("seeds start at 0, and there must be a program and a job")
    if not arguments.show and not shutil.which(arguments.tfcc):
        parser.error(f"cannot run {arguments.tfcc}")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    step = WORKLOAD_EVERY if arguments.workloads else 1
    seeds = range(arguments.first + -arguments.first % step, sys.maxsize, step)[: arguments.count]
    if arguments.show:
        print(source([generate(seed) for seed in seeds], True), end="")
        return 0

    tfcc = os.path.abspath(shutil.which(arguments.tfcc) or "")
    runner = Runner([tfcc, "random.tl", "-w", "-stats", *arguments.flags.split()], arguments.mode or MODES, step)
    files = [seeds[at : at + PROGRAMS_IN_A_FILE] for at in range(0, len(seeds), PROGRAMS_IN_A_FILE)]
    records = []
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for record in pool.map(runner.record, files):
            records.append(record)
            if arguments.log:
                print(json.dumps(vars(record)), file=arguments.log, flush=True)
            for seed, kind in record.faults:
                print(f"seed {seed}: {kind}", flush=True)
        status = print_summary(records)

        if arguments.reduce_into:
            arguments.reduce_into.mkdir(parents=True, exist_ok=True)
            one_of_each_kind = list({kind: seed for record in records for seed, kind in record.faults}.values())
            for seed, text in zip(one_of_each_kind, pool.map(runner.reduced, one_of_each_kind), strict=True):
                (arguments.reduce_into / f"seed_{seed}.tl").write_text(text)
    return status


if __name__ == "__main__":
    sys.exit(main())
