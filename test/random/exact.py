"""Random TL that no mode may round: indices, conditions, and tensors of every element type that hold whole numbers.

Integers take any value, and wrap. Floats stay in 0..7, so that even bf16 holds what is computed from them.
"""

from abc import abstractmethod

from choices import Shape, Size, need, rule, spell
from layouts import Layouts
from marked import part

INTEGERS = ["u8", "i32", "i64"]
FLOATS = ["f16", "bf16", "f32", "f64"]
ELEMENT_TYPES = ["bool", *INTEGERS, *FLOATS]

ON_INTEGERS = """{0} + {1};{0} - {1};{0} * {1};{0} / ({1} % 5 + 1);{0} % ({1} % 5 + 1);{0} & {1};{0} | {1};{0} ^ {1}
{0} << ({1} % 9);{0} >> ({1} % 9);{0} ** ({1} % 3);max({0}, {1});min({0}, {1});abs(-{0});where({0} < {1}, {0}, 3)"""
ON_FLOATS = "({0} * {1} + 3) % 7;abs({0} - {1});max({0}, {1});min({0}, {1});floor({0} / 2);({0} - {1}) % 7"
ON_BOOLS = "{0} & {1};{0} | !{1};{0} ^ {1};{0} == {1}"


def converted(text: str, dtype: str) -> str:
    """Whole numbers of any type, as an exact tensor of this one."""
    if dtype == "bool":
        return f"({text} % 3 == 1)"
    return f"{dtype}({text})" if dtype in INTEGERS else f"{dtype}({text} % 7)"


class Exact(Layouts):
    @abstractmethod
    def tensor(self, shape: Shape) -> str: ...

    # ---- Indices and conditions ----

    def index(self, size: Size) -> str:
        if self.chance(0.3):
            return str(self.random.randrange(-size.value, size.value))
        if self.depth > 0 and self.chance(0.15):
            return f"{self.one_of('argmax', 'argmin')}({self.tensor((size,))} + ramp({spell((size,))}, {self.float}))"
        return part(f"({self.integer()} * {self.random.randint(1, 3)} + {self.integer()}) % {size.text}", "0")

    def counters(self, shape: Shape) -> str:
        return f"counters({spell(shape)})" if shape else f"i64({self.integer()})"

    def indices(self, shape: Shape, size: Size) -> str:
        if self.depth > 0 and shape == (size,) and self.chance(0.5):
            return f"argsort({self.exact(shape, self.one_of(*ELEMENT_TYPES))})"
        if self.chance(0.2):
            numbers = f"i64({self.exact(shape, self.one_of(*INTEGERS))})"
        else:
            numbers = f"({self.counters(shape)} * {self.random.randint(1, 5)} + {self.integer()})"
        return f"{self.one_of('i32', 'i64', 'i64', 'u8' if size.value <= 256 else 'i32')}({numbers} % {size.text})"

    def mask(self, shape: Shape) -> str:
        if self.chance(0.1):
            return f"({self.mask(shape)} {self.one_of('&', '|', '^')} !{self.mask(shape)})"
        if self.chance(0.1):
            return self.exact(shape, "bool")
        if self.chance(0.25):
            return f"({self.counters(shape)} % 3 {self.one_of('==', '!=', '<=')} {self.integer()} % 3)"
        return f"({self.tensor(shape)} {self.one_of('<', '>', '<=', '>=')} {self.number()}7)"

    def condition(self) -> str:
        if self.chance(0.15):
            return f"({self.mask(())} {self.one_of('&&', '||')} {self.mask(())})"
        return f"{self.one_of('any', 'all')}({self.mask(self.shape())})" if self.chance(0.1) else self.mask(())

    # ---- Exact tensors ----

    def exact(self, shape: Shape, dtype: str) -> str:
        self.constructs[dtype] += 1
        return part(
            self.descend("exact", "whole", shape, dtype), converted(self.counters(shape) if shape else "i64(1)", dtype)
        )

    @rule(5)
    def whole_name(self, shape: Shape, dtype: str) -> str:
        name = self.pick("exact", lambda name: name.shape == shape)
        return name.text if name.dtype == dtype else converted(name.text, dtype)

    @rule(1)
    def whole_counters(self, shape: Shape, dtype: str) -> str:
        return converted(
            f"({self.counters(shape)} * {self.one_of('1', '5', '92', '1234567891')} - {self.integer()})", dtype
        )

    @rule(8)
    def exact_operator(self, shape: Shape, dtype: str) -> str:
        table = ON_INTEGERS if dtype in INTEGERS else ON_FLOATS if dtype in FLOATS else ON_BOOLS
        return f"({self.template(table).format(self.exact(shape, dtype), self.exact(shape, dtype))})"

    @rule(6)
    def exact_layout(self, shape: Shape, dtype: str) -> str:
        return self.choose("layout", shape, lambda shape: self.exact(shape, dtype))

    @rule(2)
    def exact_conversion(self, shape: Shape, dtype: str) -> str:
        return converted(self.exact(shape, self.one_of(*ELEMENT_TYPES)), dtype)

    @rule(1)
    def exact_saturation(self, shape: Shape, dtype: str) -> str:
        need(dtype in INTEGERS)
        source = self.exact(shape, self.one_of("bf16", "f32", "f64"))
        return f"{dtype}(({source} - 3) * 2.0 ** {self.one_of('-1', '7', '30', '62')})"

    @rule(1)
    def exact_truncation(self, shape: Shape, dtype: str) -> str:
        return converted(f"i32(2 * {self.tensor(shape)} + 0.213)", dtype)

    @rule(3)
    def exact_reduction(self, shape: Shape, dtype: str) -> str:
        wide, axis = self.widen(shape, 1)
        hows = ["any", "all", "max", "min", "argmax", "argmin"]
        hows += ["sum", "sum", "prod"] if dtype not in FLOATS else ["sum", "sum"] if wide[axis].value < 40 else []
        return converted(f"{self.one_of(*hows)}({self.exact(wide, dtype)}, axis: {axis})", dtype)

    @rule(1.5)
    def exact_product(self, shape: Shape, dtype: str) -> str:
        need(shape and dtype != "bool")
        inner = self.size(shape[:-1], shape[-1:])
        need(inner.value <= 7 or dtype not in ("f16", "bf16"))
        operands = self.exact((*shape[:-1], inner), dtype), self.exact((inner, shape[-1]), dtype)
        return converted(f"({' @ '.join(operands)})", dtype)

    @rule(1)
    def exact_along_axis(self, shape: Shape, dtype: str) -> str:
        axis = self.axis(shape)
        how = self.one_of("sort", "argsort", "cumsum" if shape[axis].value < 40 else "sort")
        return converted(f"{how}({self.exact(shape, dtype)}, axis: {axis})", dtype)

    @rule(0.3)
    def exact_random(self, shape: Shape, dtype: str) -> str:
        need(shape)
        return converted(f"randint(-9, 9, {spell(shape)}, key: {self.integer()})", dtype)
