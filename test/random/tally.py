#!/usr/bin/env python3
"""Sums the logs that runner.py has written, whether it has finished or not."""

import argparse
import json
import re
import statistics
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from programs import CONSTRUCTS

OPS_DEF = Path(__file__).resolve().parents[2] / "ir/ops.def"


@dataclass
class Record:
    """What came of one file of programs. A log has one on each line, as JSON."""

    modes: list[str]
    lines: list[int]  # of each program
    skipped: list[int]  # seeds
    faults: list[tuple[int, str]]  # seeds and kinds
    constructs: dict[str, int]
    ops: dict[str, int]
    passes: dict[str, bool]  # whether each changed the file; empty if it was not watched


def print_counts(what: str, parts: list[dict[str, int]], names: list[str]) -> None:
    counts = sum(map(Counter, parts), Counter())
    print(f"{what}:", ", ".join(f"{name} {counts[name]}" for name in sorted(names, key=lambda name: counts[name])))
    print(f"{what} that never occurred:", ", ".join(name for name in names if not counts[name]) or "none")


def print_summary(records: list[Record]) -> int:
    """Returns the exit status."""
    ops = re.findall(r'^(?:OP|SERVICE)\(\w+, "?([\w.]+)', OPS_DEF.read_text(), re.MULTILINE)
    print_counts("constructs", [record.constructs for record in records], CONSTRUCTS)
    print_counts("ops", [record.ops for record in records], ops)
    watched = [record.passes for record in records if record.passes]
    if watched:
        counts = {name: sum(file.get(name, False) for file in watched) for file in watched for name in file}
        changes = ", ".join(f"{name} {counts[name]}" for name in sorted(counts, key=lambda name: counts[name]))
        print(f"files that each pass changed, of the {len(watched)} watched: {changes}")
    for mode, programs in Counter(mode for record in records for mode in record.modes * len(record.lines)).items():
        print(f"{mode}: {programs} programs")

    lines = [count for record in records for count in record.lines]
    skipped = sum(len(record.skipped) for record in records) / len(lines)
    faults = [fault for record in records for fault in record.faults]
    median = statistics.median(lines)
    print(f"{len(lines)} programs, of {median:g} lines at the median: {len(faults)} failed, {skipped:.1%} skipped")
    for kind, times in Counter(kind for _, kind in faults).most_common():
        print(f"{times} times: {kind}; seeds", *[seed for seed, its_kind in faults if its_kind == kind][:10])
    return 1 if faults else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="+", type=argparse.FileType(), metavar="LOG")
    records = [Record(**json.loads(line)) for log in parser.parse_args().logs for line in log]
    if not records:
        parser.error("the logs are empty")
    return print_summary(records)


if __name__ == "__main__":
    sys.exit(main())
