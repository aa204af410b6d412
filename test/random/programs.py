"""Whole random programs, each a function and a point to differentiate it at. A seed fixes the program."""

from collections import Counter
from dataclasses import dataclass

from choices import Name, Size, known, rules_of
from exact import ELEMENT_TYPES
from loops import Loops
from marked import part, render
from nests import Nests
from operands import NOISE
from subscripts import Subscripts

INPUTS = 6
STEP = 1e-5
OFFSETS = [0, 1, -1, 2, -2]
WORKLOAD_EVERY = 3  # seeds

# What every file starts with. `report` prints what is judged.
PRELUDE = f"""import linalg
import nn

func places(t) {{ return arange(t.shape[-1]) + (t.rank == 1 ? 0 : 11 * places(zeros(t.shape[:-1]))[..., newaxis]) }}
func counters(shape) {{ return places(zeros(shape)) }}
func ramp(shape, dtype) {{ return dtype(i32(counters(shape) * 14 + 5) % 37) * 0.05 - 0.871 }}
func squash(t) {{ return t * rsqrt(1 + t * t) }}
func probe(t) {{ return squash(t.rank == 0 ? t : sum(t * ramp(t.shape, t.dtype)) * 5 / (size(t) + 16)) }}
func masked_log(t) {{ return where(t > 0.017, t * log(t), 0) }}
func reversed_leaves(v) {{ return unflatten(v, flip(flatten(v))) }}

let noise64 = f64(arange({NOISE}) ** 2 * 48271 % 1000003) / 500001 - 1
let noise32 = f32(noise64)
func noise(shape, count, at, dtype) {{ return reshape((dtype == f32 ? noise32 : noise64)[at:at + count], shape) }}
func weigh(t) {{ return t.rank == 0 ? t : sum(t * noise(t.shape, size(t), 1009, t.dtype)) * 3 / sqrt(size(t) + 9) }}

@pure extern func asinh(t: f64) -> f64
@derivative(of: asinh)
func asinh_vjp(t: f64) {{ return (asinh(t), |dy| dy * rsqrt(1 + t * t)) }}

func report(seed, f, x, v, points, in_a_loop, second_order) {{
  let at = |offset| {{
    print(seed, "reverse", value_and_grad(f)(x + v * (x.dtype(offset) * {STEP})))
    print(seed, "plain", f(x))
  }}
  if in_a_loop {{
    for offset in {OFFSETS}[:points + len(args())] {{ at(offset) }}
  }} else {{
    at(0)
  }}
  print(seed, "forward", jvp(f, x, v))
  if second_order {{ print(seed, "second", hvp(f, x, v)) }}
}}
"""


class Maker(Loops, Nests, Subscripts):
    """Has every rule."""


CONSTRUCTS = [*rules_of(Maker), *ELEMENT_TYPES, "in_f32", "large", "in_a_loop", "second_order"]


@dataclass
class Program:
    seed: int
    marked: str  # its declarations
    arguments: str  # the function, the point and the direction
    direction: list[float]
    constructs: Counter[str]

    def call(self, is_reference: bool) -> str:
        """Only the reference needs the nearby points. Others keep their loop, in which -O does more."""
        flags = [is_reference or self.constructs["in_a_loop"], self.constructs["second_order"]]
        options = [str(len(OFFSETS) if is_reference else 1), *("true" if flag else "false" for flag in flags)]
        return f"report({self.seed}, {self.arguments}, {', '.join(options)})"


def generate(seed: int) -> Program:
    maker, is_workload = Maker(seed), seed % WORKLOAD_EVERY == 0
    name, constructs = maker.prefix, maker.constructs
    inputs = Size(f"{name}_inputs", INPUTS)
    shape = (known(INPUTS) if maker.chance(0.5) else inputs,)
    parameter = Name("tensor", "x", shape)
    if is_workload:
        body = maker.workload(parameter)
    else:
        body = maker.body([parameter], lambda: f"total + probe({maker.value(())})", False, maker.budget)

    sizes = [*maker.run_time_sizes, inputs]
    marked = "".join(part(f"let {size.text} = {size.value} + len(args())\n") for size in sizes)
    marked += part(f"var {name}_calls = 0\n") * bool(constructs["statement_global"]) + "".join(maker.declarations)
    # Each call starts from the same state.
    reset = part(f"{name}_calls = 0\n") * bool(constructs["statement_global"])
    reset += part("seed(1)\n") * bool(constructs["tensor_random"])
    # A check of the sizes at the start lets every later use share one read of them.
    reset += part(f"assert({' + '.join(size.text for size in sizes)} > 0)\n") * maker.chance(0.8)
    marked += f"func {name}(x) {{\n{reset}{body}}}\n"

    point, direction = ([round(maker.random.uniform(-1, 1), 4) for _ in range(INPUTS)] for _ in range(2))
    x, v = (f"{maker.float}({numbers})[:{INPUTS} + len(args())]" for numbers in (point, direction))
    if shape[0] != inputs:
        x, v = f"reshape({x}, [{INPUTS}])", f"reshape({v}, [{INPUTS}])"
    constructs.update(in_f32=int(maker.float == "f32"), large=int(maker.is_large))
    # Outside a loop, -O gives neither vectors nor threads to work of a known size, unless it is huge.
    constructs.update(in_a_loop=int(maker.chance(0.9 if is_workload or maker.is_large else 0.07)))
    constructs.update(second_order=int(maker.float == "f64" and maker.chance(0.12)))
    return Program(seed, marked, f"{name}, {x}, {v}", direction, constructs)


def source(programs: list[Program], is_reference: bool) -> str:
    main = "func main() {\n" + "".join(f"{program.call(is_reference)}\n" for program in programs) + "}"
    return "\n".join([PRELUDE, *(render(program.marked) for program in programs), render(main)])
