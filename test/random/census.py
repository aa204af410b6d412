"""Counts, from the compiler's dumps, which ops occurred and which passes changed something."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

# Some ops exist at one stage alone, so they are counted at three in the first mode, and at the end of the last.
FIRST_STAGES = ["check-activity", "partition", "count-tapes"]
LAST_STAGES = ["ownership"]


@dataclass
class Census:
    """Of one file. Its methods take the modes that share a compilation."""

    modes: list[str]
    watches_passes: bool  # those of -O, which takes a dump after each
    ops: Counter[str] = field(default_factory=Counter)
    passes: dict[str, bool] = field(default_factory=dict)  # whether each changed the IR

    def stages(self, modes: list[str]) -> list[str]:
        return FIRST_STAGES * (self.modes[0] in modes) + LAST_STAGES * (self.modes[-1] in modes)

    def watches(self, modes: list[str]) -> bool:
        return self.watches_passes and "-O" in modes[0].split()

    def flags(self, modes: list[str]) -> list[str]:
        if self.watches(modes):
            return ["-dump-intermediates"]
        return [f"-print-after={name}" for name in self.stages(modes)]

    def read(self, modes: list[str], errors: str) -> None:
        _, *pieces = re.split(r"^// IR after (\S+)$", errors, flags=re.MULTILINE)
        dumps = list(zip(pieces[::2], pieces[1::2], strict=True))
        for name, dump in dumps:
            if name in self.stages(modes):
                self.ops.update(re.findall(r"^ +(?:%[^=]*= )?([a-z][\w.]*)", dump, re.MULTILINE))
        if self.watches(modes):
            # Remarks and statistics lie among the dumps, and have no line like these.
            definitions = [(name, re.findall(r"\n +%.*", dump)) for name, dump in dumps]
            for (_, before), (name, after) in pairwise(definitions):
                self.passes[name] = self.passes.get(name, False) or before != after
