"""Judges what one program printed in each mode."""

import dataclasses
import math
import re

from programs import OFFSETS, STEP, Program

STEEPEST = 1e8  # beyond this slope, rounding alone moves a result visibly

Numbers = list[float]
Output = dict[str, list[Numbers]]  # one program's lines, by their label


@dataclasses.dataclass
class Fault(Exception):
    modes: list[str]  # that are enough to show it
    kind: str  # equal for faults that are likely to have one cause
    details: str


class Skipped(Exception):
    """The point is at a kink, or is too ill-conditioned to tell right from wrong."""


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


def without_threads(mode: str) -> str:
    return re.sub(r" ?-threads=\d+", "", mode)


def by_threads(modes: list[str]) -> list[list[str]]:
    """In groups that differ only in their threads."""
    groups: dict[str, list[str]] = {}
    for mode in modes:
        groups.setdefault(without_threads(mode), []).append(mode)
    return list(groups.values())


def require_same_bits(outputs: dict[str, Output]) -> None:
    for first, *others in by_threads(list(outputs)):
        for mode in others:
            if repr(outputs[mode]) != repr(outputs[first]):
                raise Fault([first, mode], f"{mode}: other bits", f"found  {outputs[mode]}\nwanted {outputs[first]}")


def judge(program: Program, outputs: dict[str, Output]) -> None:
    """The first mode is the reference."""
    require_same_bits(outputs)
    first, reference = next(iter(outputs.items()))
    values = [row[0] for row in reference["reverse"]]
    y, *gradient = reference["reverse"][0]
    scale = 1 + abs(y) + max((abs(slope) for slope in gradient if math.isfinite(slope)), default=0)
    if not all(map(math.isfinite, reference["plain"][0])) or scale > STEEPEST:
        raise Skipped
    is_f64 = not program.constructs["in_f32"]
    if is_f64:
        tolerance = 1e-8 * scale
    else:
        # Rounding moves a result no further than the nearby points do.
        spread = max(abs(a - b) for row in reference["reverse"] for a, b in zip(row, [y, *gradient], strict=True))
        if spread > 1e-2 * scale:
            raise Skipped
        tolerance = 1e-3 * scale + 10 * spread

    slope = dot(gradient, program.direction)
    difference = finite_difference(values, scale) if is_f64 else None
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
