"""What workloads are made of: sizes at thresholds, large tensors of noise, and formulas and layers on them.

A workload is a program with the form and size that some optimisation looks for, or one that just misses them.
"""

import math
from typing import TypeVar

from choices import Name, Shape, Size, count, known, need, rule, spell
from marked import part
from statements import Statements

T = TypeVar("T")

NOISE = 1 << 18  # elements, of which every operand is a slice

# Among thousands of elements one is always at a kink, so these have none. All but `sin` run on a GPU in f64 too.
COSTLY = "tanh({0});tanh({0});sigmoid({0});exp(-{0} ** 2);log1p({0} ** 2);sin({0})"
CHEAP = "0.7 * {0};0.3 - {0};1 / (1 + {0} ** 2)"
JOINS = "{0} + 0.5 * {1};0.5 * {0} - {1};{0} * {1};{0} * tanh({1});{0} / (1 + {1} ** 2)"
# Each mixes the elements along one axis, and keeps the shape.
ALONG = """3 * softmax({0}, axis: {1});{0} - mean({0}, axis: {1}, keepdims: true);flip({0}, axis: {1})
{0} / (0.5 + mean({0} ** 2, axis: {1}, keepdims: true));roll({0}, 1, axis: {1});tanh(0.1 * cumsum({0}, axis: {1}))
{0} - 0.2 * logsumexp({0}, axis: {1}, keepdims: true);{0} - 0.5 * {0}[{2}:1];{0} * {0}[{2}-1, newaxis]"""


class Operands(Statements):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.start: list[str] = []  # the lines that make the operands
        self.lines: list[str] = []  # of the block at hand
        self.widths: list[Size] = []  # that a layer may give its rows
        self.others: list[Name] = []  # that a layer may take in

    def workload(self, x: Name) -> str:
        """The body of a function."""
        with self.setting(scope=[x], nesting=0):
            self.choose("workload")
        result = self.usually("total", "sin(total)")
        lines = [f"var total = {self.float}(0)", *self.start, *self.lines, f"return {result}"]
        return "".join(f"{line}\n" for line in lines)

    def usually(self, fitting: T, *misses: T) -> T:
        return self.random.choice(misses) if self.chance(0.1) else fitting

    def extent(self, *values: int, hidden: float = 0.06) -> Size:
        """One of these, which may be hidden until run time."""
        size = known(self.random.choice(values))
        if self.chance(hidden):
            size = Size(self.fresh(f"{self.prefix}_n"), size.value)
            self.run_time_sizes.append(size)
        return size

    def extents(self, *options: list[list[int]], hidden: float) -> Shape:
        """An option has the values for each of its axes."""
        return tuple(self.extent(*values, hidden=hidden) for values in self.random.choice(options))

    # ---- Lines ----

    def let(self, text: str, shape: Shape, keyword: str = "let") -> Name:
        name = Name("tensor", self.fresh("v"), shape)
        self.lines.append(f"{keyword} {name.text} = {text}")
        return name

    def do(self, statement: str) -> None:
        self.lines.append(part(statement))

    def weigh(self, *names: Name) -> None:
        for name in names:
            self.do(f"total += weigh({name.text})")

    # ---- Operands ----

    def noise(self, shape: Shape, scale: float = 1) -> str:
        """Most are active, and the rest are views of memory that the optimiser cannot see into."""
        text = f"noise({spell(shape)}, {count(shape).text}, {self.random.randrange(1000)}, {self.float})"
        if self.chance(0.75):
            text += f" * ({scale:.2g} + {0.3 * scale:.2g} * x[{self.random.randrange(6)}])"
        elif scale != 1:
            text += f" * {scale:.2g}"
        with self.setting(lines=self.start):
            return self.let(text, shape).text

    def operand(self, *shape: Size, scale: float = 1, viewed: float = 0.15) -> Name:
        if not shape:
            return Name("tensor", f"x[{self.random.randrange(6)}]")
        if not self.chance(viewed):
            return Name("tensor", self.noise(shape, scale), shape)
        with self.setting(room=3 * count(shape).value, lines=self.start):
            view = self.choose("layout", shape, lambda shape: self.noise(shape, scale) if shape else "x[0]")
            return self.let(view, shape)

    def positions(self, shape: Shape, size: Size) -> str:
        with self.setting(lines=self.start):
            return self.let(self.indices(shape, size), shape).text

    # ---- Formulas ----

    def formula(self, *operands: str) -> str:
        """Element by element, with every operand."""
        text = operands[0]
        if len(operands) > 1:
            cut = self.random.randrange(1, len(operands))
            sides = [self.formula(*operands[:cut]), self.formula(*operands[cut:])]
            text = f"({self.template(JOINS).format(*self.random.sample(sides, 2))})"
        if self.chance(0.4):
            text = f"({self.template(self.one_of(COSTLY, CHEAP)).format(text)})"
        return part(text, operands[0])

    def costly(self, *operands: str) -> str:
        """It is small whatever they are, so a loop may feed it back."""
        return self.template(COSTLY).format(f"(0.8 * {self.formula(*operands)})")

    def anything(self, name: Name) -> str:
        """Of the same shape, from the rules of the other programs."""
        with self.setting(depth=1, room=max(count(name.shape).value, 50)):
            return part(f"({name.text} + {self.within([name], lambda: self.tensor(name.shape))})", name.text)

    # ---- Layers: each takes rows, whose axis is the last, to other rows ----

    def layers(self, rows: Name, most: int) -> Name:
        for _ in range(self.random.randint(1, most)):
            rows = self.choose("layer", rows)
        return rows

    def product(self, rows: Name, width: Size) -> Name:
        *leading, inner = rows.shape
        lead, scale = "abc"[: len(leading)], 1.5 / math.sqrt(inner.value + 1)
        if self.chance(0.6):
            text = f"{rows.text} @ {self.operand(inner, width, scale=scale).text}"
        else:
            turned = self.operand(width, inner, scale=scale).text
            text = self.one_of(
                f'einsum("{lead}i,ji->{lead}j", {rows.text}, {turned})',
                f'einsum("ji,{lead}i->{lead}j", {turned}, {rows.text})',
                f"{rows.text} @ transpose({turned})",
            )
        return self.let(text, (*leading, width))

    @rule(3)
    def layer_product(self, rows: Name) -> Name:
        need(self.widths)
        return self.product(rows, self.random.choice(self.widths))

    @rule(6)
    def layer_formula(self, rows: Name) -> Name:
        fitting = [name for name in self.others if name.shape == rows.shape[len(rows.shape) - len(name.shape) :]]
        other = self.random.choice(fitting) if fitting and self.chance(0.7) else self.operand(*rows.shape[-1:])
        self.others.append(rows)
        return self.let(self.formula(rows.text, other.text), rows.shape)

    @rule(4)
    def layer_along(self, rows: Name) -> Name:
        axis = len(rows.shape) - 1 if self.chance(0.7) else self.axis(rows.shape)
        return self.let(part(self.template(ALONG).format(rows.text, axis, ":, " * axis), rows.text), rows.shape)

    @rule(1)
    def layer_gate(self, rows: Name) -> Name:
        need(rows.shape[-1].value > 3)
        half = known(rows.shape[-1].value // 2)
        n = half.value
        cuts = self.random.choice([(f":{n}", f"{n}:{2 * n}"), (f":{2 * n}:2", f"1:{2 * n}:2")])
        return self.let(self.formula(*(f"{rows.text}[..., {cut}]" for cut in cuts)), (*rows.shape[:-1], half))

    @rule(1)
    def layer_concat(self, rows: Name) -> Name:
        other = self.operand(*rows.shape[:-1], self.extent(1, 3, 8, 13))
        parts = ", ".join(self.random.sample([rows.text, other.text], 2))
        first, second = rows.shape[-1], other.shape[-1]
        width = Size(f"({first.text} + {second.text})", first.value + second.value)
        return self.let(f"concat(({parts}), axis: -1)", (*rows.shape[:-1], width))

    @rule(1)
    def layer_where(self, rows: Name) -> Name:
        shape = rows.shape[self.axis(rows.shape) :]
        mask = f"{self.positions(shape, known(3))} == 1"
        return self.let(f"where({mask}, {self.formula(rows.text)}, {self.one_of('0', '-' + rows.text)})", rows.shape)

    @rule(1)
    def layer_store(self, rows: Name) -> Name:
        copy = self.let(rows.text, rows.shape, "var")
        place = self.slice_of(copy)[0]
        self.do(f"{place} {self.one_of('=', '+=')} {self.formula(place)}")
        return copy

    @rule(1)
    def layer_anything(self, rows: Name) -> Name:
        return self.let(self.anything(rows), rows.shape)
