"""Holds the derivative rules of each op against one another and against f64 finite differences, to second order.

Usage: op_rules.py OPS_DEF WORK_FOLDER [OP ...], with tfcc on the path. A case is IR that computes %y from the
matrices %a and %b and the scalars %s and %t. Elementwise ops get theirs from the table.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

MODES = ["-interpret", "-O0", "-O"]
STEP = 1e-5
POINT = [0.31, -0.72, 0.56, -0.17, 0.88, 0.43, -0.64, 0.23, 0.79, -0.37, 0.12, -0.51]
DIRECTION = [0.7, -0.3, 0.5, 0.9, -0.8, 0.2, 0.4, -0.6, 1.1, 0.3, -0.9, 0.6]
NEEDS_POSITIVE = {"log", "pow", "rsqrt", "sqrt"}

NO_DERIVATIVE = {
    "it gives no float": """and or xor shl shr eq ne lt le bound dim iota is_none list.len string args argsort str_of
        str_quote str_format str_join str_equal file_open file_has file_create random_get replica_id replica_count
        format_part""",
    "it gives nothing": "debug print progress fail_assert file_add file_mark file_close random_set",
    "its result depends on no float": "clock str_parse file_read",
    "no differentiated value may be stored in a variable": "var.new var.named var.read var.write var.peek",
    "it is placed after autodiff": "send recv unbox retain release unique count_tape",
    "it ends a derivative": "stop_gradient",
}
IN_EVERY_CASE = {"yield", "vjp", "pullback", "jvp"}

MATRIX = "f64[2, 3]"
ROWS = "%at = tensor 2, 0, 2 : i64[3]"
LIST = f"""%one = list.set none(list[{MATRIX}]), 0, %a : list[{MATRIX}]
    %two = list.set %one, 1, %b : list[{MATRIX}]"""
RECORD = f"""%record = pack %a, 7, %t : record
    %p, %k, %q = unpack %record : {MATRIX}, i64, f64
    %y = mul %p, %q : {MATRIX}"""

CASES = {
    "select": [f"%c = lt %a, %b : bool[2, 3]\n%y = select %c, %a, %t : {MATRIX}"],
    "where": [f"%c = lt 0.0, %a : bool[2, 3]\n%log = log %a : {MATRIX}\n%y = where %c, %log, %b : {MATRIX}"],
    "convert": [f"%narrow = convert %a : f32[2, 3]\n%y = convert %narrow : {MATRIX}"],
    "guard": ['%ok = lt %s, 9.0 : bool\n%y = guard %t, %ok "too large" : f64'],
    "tensor": ["%y = tensor %s, 2.0, %t, %s : f64[2, 2]"],
    "empty": ["%e = empty : f64[1, 2, 3]\n%y = insert %e[0], %a : f64[1, 2, 3]"],
    "broadcast": [
        "%y = broadcast %s : f64[2, 2]",
        "%y = broadcast %a axes=[2, 0] : f64[3, 4, 2]",
        "%row = extract %a[1 +: 1] : f64[1, 3]\n%y = broadcast %row axes=[-1, 0] : f64[3, 2]",
    ],
    "transpose": ["%cube = reshape %x : f64[2, 3, 2]\n%y = transpose %cube axes=[1, 2, 0] : f64[2, 2, 3]"],
    "reshape": ["%y = reshape %a : f64[3, 2]"],
    "window": ["%y = window %x, 4, 3 axis=0 step=2 : f64[4, 3]", "%y = window %a, 2, 2 axis=1 step=1 : f64[2, 2, 2]"],
    "concat": ["%y = concat %a, %b, %a axis=1 : f64[2, 9]"],
    "extract": ["%y = extract %a[1, 0 +: 2 by 2] : f64[2]", f"{ROWS}\n%y = extract %a[0 +: 2, %at] : {MATRIX}"],
    "insert": [
        f"%y = insert %a[0 +: 2, 1], %t : {MATRIX}",
        f"{ROWS}\n%y = insert %a[0 +: 2, %at], %b : {MATRIX}",
        f"{ROWS}\n%y = insert %a[1, %at], %t : {MATRIX}",
    ],
    "accumulate": [f"%y = accumulate %a[1], %t : {MATRIX}", f"{ROWS}\n%y = accumulate %a[0 +: 2, %at], %b : {MATRIX}"],
    "reduce": [f"%y = reduce {how} %a axes=[1] : f64[2]" for how in ["sum", "max", "min"]],  # std multiplies itself
    "contract": [
        '%y = contract %a, %b "ij,kj->ki" : f64[2, 2]',
        '%y = contract %a, %b "bi,bj->jbi" : f64[3, 2, 3]',
        '%y = contract %a, %a "ij,ij->" : f64',
    ],
    "if": [
        f"""%c = lt {order} : bool
        %y = if %c : {MATRIX} {{
          %product = mul %a, %b : {MATRIX}
          yield %product
        }} else {{
          yield %b
        }}"""
        for order in ["%s, %t", "%t, %s"]
    ],
    "loop": [
        f"""%trips, %y, %other = loop %i < 9 (%p = %a, %q = %b) : i64, {MATRIX}, {MATRIX} {{
          %next = fma %p, %q, %t : {MATRIX}
          %more = lt %i, 2 : bool
          yield %more, %q, %next
        }}"""
    ],
    "map": [
        f"""%y = map %i < 2 : {result} {{
          %row = extract %a[%i] : f64[3]
          %scaled = mul %row, %t : f64[3]
          yield %scaled
        }}"""
        for result in [f"stack {MATRIX}", "sum f64[3]"]
    ],
    "on": [f"%y = on device=0 : {MATRIX} {{\n%product = mul %a, %b : {MATRIX}\nyield %product\n}}"],
    "call": [f"%y = call @power(%a, 3) : {MATRIX}"],
    "list.get": [f"{LIST}\n%y = list.get %two, 1 : {MATRIX}"],
    "list.set": [f"{LIST}\n%again = list.set %two, 0, %b : list[{MATRIX}]\n%y = list.get %again, 0 : {MATRIX}"],
    "list.truncate": [f"{LIST}\n%short = list.truncate %two, 1 : list[{MATRIX}]\n%y = list.get %short, 0 : {MATRIX}"],
    "pack": [RECORD],
    "unpack": [RECORD],
    "all_reduce": [f"%y = all_reduce %a, 0 : {MATRIX}"],
}

# @f weighs the case's result through a curve, so that even a linear op has a second derivative.
PROGRAM = """
func @power(%a: f64[2, 3], %k: i64) -> f64[2, 3] {
  %done = le %k, 1 : bool
  %y = if %done : f64[2, 3] {
    yield %a
  } else {
    %less = sub %k, 1 : i64
    %rest = call @power(%a, %less) : f64[2, 3]
    %product = mul %rest, %a : f64[2, 3]
    yield %product
  }
  return %y
}

func @f(%x: f64[12]) -> f64 {
  %both = reshape %x : f64[2, 2, 3]
  %a = extract %both[0] : f64[2, 3]
  %b = extract %both[1] : f64[2, 3]
  %s = extract %x[0] : f64
  %t = extract %x[7] : f64
  $CASE
  %flat = $FLATTEN %y : f64[$COUNT]
  %places = iota : i64[$COUNT]
  %phases = convert %places : f64[$COUNT]
  %angles = add %flat, %phases : f64[$COUNT]
  %curved = sin %angles : f64[$COUNT]
  %total = reduce sum %curved axes=[0] : f64
  return %total
}

func @gradient(%x: f64[12]) -> f64[12] {
  %y, %tape = vjp @f(%x) active=[1, 1] : f64, record
  %dx = pullback @f(%tape, f64(1.0)) active=[1, 1] : f64[12]
  return %dx
}

func @slope(%x: f64[12], %v: f64[12]) -> f64 {
  %y, %dy = jvp @f(%x, %v) active=[1, 1] : f64, f64
  return %dy
}

func @show(%numbers: f64[?]) {
  %text = str_of %numbers : str
  print %text
  return
}

func @main() {
  %replicas = replica_count : i64 // 1, which the optimiser cannot know
  %unit = convert %replicas : f64
  %point = tensor $POINT : f64[12]
  %x = mul %point, %unit : f64[12]
  %v = tensor $DIRECTION : f64[12]
  %zeros = broadcast 0.0 : f64[12]
  %table = empty : f64[6, 12]
  %trips, %columns = loop %i < 12 (%so_far = %table) : i64, f64[6, 12] {
    %axis = insert %zeros[%i], 1.0 : f64[12]
    %above = fma %axis, $STEP, %x : f64[12]
    %below = fma %axis, -$STEP, %x : f64[12]
    %f_above = call @f(%above) : f64
    %f_below = call @f(%below) : f64
    %forward = call @slope(%x, %axis) : f64
    %slope_above = call @slope(%above, %v) : f64
    %slope_below = call @slope(%below, %v) : f64
    %slope, %forward_forward = jvp @slope(%x, %v, %axis) active=[1, 0, 1] : f64, f64
    %column = tensor %f_above, %f_below, %forward, %slope_above, %slope_below, %forward_forward : f64[6]
    %more = insert %so_far[0 +: 6, %i], %column : f64[6, 12]
    yield true, %more
  }
  %shown = loop %k < 6 : i64 {
    %row = extract %columns[%k] : f64[12]
    call @show(%row)
    yield true
  }
  %reverse, %forward_reverse = jvp @gradient(%x, %v) active=[1, 1] : f64[12], f64[12]
  %same, %tape = vjp @gradient(%x) active=[1, 1] : f64[12], record
  %reverse_reverse = pullback @gradient(%tape, %v) active=[1, 1] : f64[12]
  %along, %slope_tape = vjp @slope(%x, %v) active=[1, 0, 1] : f64, record
  %reverse_forward = pullback @slope(%slope_tape, f64(1.0)) active=[1, 0, 1] : f64[12]
  call @show(%reverse)
  call @show(%forward_reverse)
  call @show(%reverse_reverse)
  call @show(%reverse_forward)
  return
}
"""


def elementwise_case(name: str, arity: int) -> str:
    """The op on tensors, on a tensor beside scalars either way round, and on scalars."""
    forms = [["%a", "%b", "%a"], ["%b", "%s", "%t"], ["%t", "%a", "%b"], ["%s", "%t", "%t"]]
    lines = []
    for k, operands in enumerate(forms):
        is_scalar = set(operands[:arity]) <= {"%s", "%t"}
        lines.append(f"%z{k} = {name} {', '.join(operands[:arity])} : {'f64' if is_scalar else MATRIX}")
    return "\n".join([*lines, f"%z = fma %z0, 0.5, %z1 : {MATRIX}", f"%y = fma %z2, %z3, %z : {MATRIX}"])


def program(case: str, point: list[float], step: float) -> str:
    result = re.search(r"%y\b.*: (?:i64, |stack |sum )?f64(\[[^]]*\])?", case)
    assert result, f"the case does not define %y:\n{case}"
    count = 1
    for size in json.loads(result[1] or "[]"):
        count *= size
    fields = {
        "CASE": case,
        "FLATTEN": "reshape" if result[1] else "broadcast",
        "COUNT": str(count),
        "POINT": ", ".join(map(str, point)),
        "DIRECTION": ", ".join(map(str, DIRECTION)),
        "STEP": str(step),
    }
    return re.sub(r"\$([A-Z]+)", lambda field: fields[field[1]], PROGRAM)


def disagreement(output: str, step: float, rough: bool) -> str | None:
    rows = [[float(number) for number in line.strip("[]").split(",")] for line in output.splitlines()]
    above, below, forward, slope_above, slope_below, forward_forward, reverse, *second_order = rows
    first = [(a - b) / (2 * step) for a, b in zip(above, below, strict=True)]
    second = [(a - b) / (2 * step) for a, b in zip(slope_above, slope_below, strict=True)]
    exact, approximate = (1e-6, 1e-3) if rough else (1e-11, 1e-5)
    comparisons = [
        ("reverse mode", reverse, forward, exact),
        ("finite differences", first, forward, approximate),
        ("forward over reverse", second_order[0], forward_forward, exact),
        ("reverse over reverse", second_order[1], forward_forward, exact),
        ("reverse over forward", second_order[2], forward_forward, exact),
        ("second finite differences", second, forward_forward, approximate),
    ]
    for what, found, wanted, tolerance in comparisons:
        if not all(abs(a - b) <= tolerance * (1 + abs(b)) for a, b in zip(found, wanted, strict=True)):
            return f"{what}: {found}\nforward mode: {wanted}"
    return None


def check_case(path: Path, name: str, case: str) -> list[str]:
    assert re.search(rf"= {re.escape(name)} ", case), f"a case of {name} does not use it"
    rough = "f32" in case
    step = 1e-2 if rough else STEP
    path.write_text(program(case, [abs(x) for x in POINT] if name in NEEDS_POSITIVE else POINT, step))
    faults = []
    for mode in MODES:
        run = subprocess.run(["tfcc", path, mode, "-verify-each", "-w"], capture_output=True, text=True)
        fault = run.stderr or "it failed" if run.returncode else disagreement(run.stdout, step, rough)
        if fault:
            faults.append(f"{path} {mode}: {fault}")
    return faults


def main() -> int:
    table, folder, only = Path(sys.argv[1]).read_text(), Path(sys.argv[2]), sys.argv[3:]
    folder.mkdir(parents=True, exist_ok=True)
    ops = re.findall(r'^(?:OP|SERVICE)\(\w+, "?([\w.]+)"?, "(.*?)", ".*?", ([^)]*)\)', table, re.MULTILINE)
    excused = IN_EVERY_CASE.union(*(names.split() for names in NO_DERIVATIVE.values()))
    faults = [f"{name} is not an op" for name in sorted((excused | CASES.keys()) - {name for name, _, _ in ops})]
    for name, operands, traits in ops:
        if name in excused or (only and name not in only):
            continue
        is_elementwise = re.search("ON_(FLOATS|NUMBERS|ALL)", traits)
        cases = CASES.get(name, [elementwise_case(name, len(operands))] if is_elementwise else [])
        if not cases:
            faults.append(f"{name} has neither a case nor a reason to have no derivative")
        for k, case in enumerate(cases):
            faults += check_case(folder / f"{name}.{k}.tir", name, case)
    print("\n".join(faults))
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
