"""Random well-typed TL expressions, whose values stay moderate and whose kinks lie at unlikely places."""

import math
import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from marked import part

SIZES = [0, 1, 1, 2, 2, 3, 3, 3, 4, 5, 7, 8, 9, 15, 16, 17, 33]
MOST_ELEMENTS = 300

# Each takes any real number.
UNARY = """-{0};abs({0} + 0.013);relu({0} + 0.013);sin({0});cos({0});tanh({0});atan({0});erf({0});sigmoid({0})
exp(sin({0}));expm1(cos({0}));log(1.5 + sin({0}));log1p({0} ** 2);sqrt(1 + {0} ** 2);rsqrt(1 + {0} ** 2)
tan(sin({0}));asin(0.8 * sin({0}));acos(0.8 * cos({0}));sinh(sin({0}));cosh(sin({0}));softplus({0});gelu({0});silu({0})
sin(floor({0} + 0.213));sin(ceil({0} + 0.213));sin(round({0} + 0.213));sign({0} + 0.213);({0} + 0.213) % 1.37
clamp({0}, -0.613, 0.717);sin({0}) ** 3;stop_gradient(sign({0} + 0.213));0.5 * {0};{0} / 3;1 - {0}"""
BINARY = """{0} + {1};{0} + {1};{0} - {1};{0} * sin({1});tanh({0}) * {1};0.3 * {0} * {1};{0} / (1.5 + sin({1}))
max({0}, {1} + 0.013);min({0}, {1} + 0.013);atan2({0}, 1.5 + sin({1}));(1.5 + sin({0})) ** cos({1})"""
INTEGER = """{0} + {1};{0} - {1};{0} * {1};{0} / ({1} % 5 + 1);{0} % ({1} % 5 + 1);{0} & {1};{0} | {1};{0} ^ {1}
{0} << ({1} % 9);{0} >> ({1} % 9);{0} ** ({1} % 3);max({0}, {1});min({0}, {1});abs(-{0});where({0} < {1}, {0}, 3)"""


class Unsuitable(Exception):
    """A rule does not fit where it was chosen."""


@dataclass(frozen=True)
class Size:
    text: str
    value: int


Shape = tuple[Size, ...]


@dataclass(frozen=True)
class Name:
    """Something in scope. A tensor's text may be any place or expression."""

    kind: str  # tensor, integer, list, closure or counter
    text: str
    shape: Shape = ()
    mutable: bool = False


def known(value: int) -> Size:
    return Size(str(value), value)


def count(shape: Shape) -> Size:
    return Size("(" + " * ".join(size.text for size in shape or [known(1)]) + ")", math.prod(s.value for s in shape))


def spell(shape: Shape) -> str:
    return "[" + ", ".join(size.text for size in shape) + "]"


def need(condition: object) -> None:
    if not condition:
        raise Unsuitable


def rule(weight: float) -> Callable[[Callable], Callable]:
    """A method whose name starts with its family's is one of that family's choices."""

    def mark(method: Callable) -> Callable:
        method.weight = weight  # type: ignore[attr-defined]
        return method

    return mark


class Expressions:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.prefix = f"p{seed}"
        self.float = "f64" if self.chance(0.8) else "f32"
        self.run_time_sizes = [Size(f"{self.prefix}_{name}", self.random.choice(SIZES)) for name in "nm"]
        self.sizes = [*self.run_time_sizes, known(self.random.choice(SIZES)), known(self.random.choice([2, 3, 4]))]
        self.scope: list[Name] = []
        self.depth = 0  # how much deeper an expression may go
        self.pure = False
        self.names = 0
        self.constructs: Counter[str] = Counter()

    # ---- Choices ----

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def one_of(self, *texts: str) -> str:
        return self.random.choice(texts)

    def template(self, table: str) -> str:
        return self.random.choice(table.replace("\n", ";").split(";"))

    def fresh(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def pick(self, kind: str, fits: Callable[[Name], object] = bool) -> Name:
        names = [name for name in self.scope if name.kind == kind and fits(name)]
        need(names)
        return self.random.choice(names[-3:] if self.chance(0.5) else names)

    def choose(self, family: str, *arguments: object) -> str:
        """Applies one of a family's rules. A rule that is unsuitable must say so before it changes anything."""
        rules = {name: getattr(self, name) for name in dir(self) if name.startswith(family + "_")}
        while True:
            [name] = self.random.choices(list(rules), [method.weight for method in rules.values()])
            try:
                text = rules[name](*arguments)
            except Unsuitable:
                continue
            self.constructs[name] += 1
            return text

    def size(self, beside: Shape = (), least: int = 0) -> Size:
        room = MOST_ELEMENTS // math.prod(max(size.value, 1) for size in beside)
        return self.random.choice([size for size in self.sizes if least <= size.value <= room] or [known(1)])

    def shape(self) -> Shape:
        if self.chance(0.5):
            return self.pick("tensor").shape
        shape: Shape = ()
        for _ in range(self.random.choice([0, 0, 1, 1, 1, 2, 2, 3])):
            shape += (self.size(shape),)
        return shape

    def widen(self, shape: Shape, least: int = 0) -> tuple[Shape, int]:
        """With one more axis, and which that is."""
        need(len(shape) < 4)
        axis = self.random.randint(0, len(shape))
        return (*shape[:axis], self.size(shape, least), *shape[axis:]), axis

    def axis(self, shape: Shape) -> int:
        need(shape)
        return self.random.randrange(len(shape))

    def number(self) -> str:
        return f"{self.random.uniform(0.1, 0.9):.3f}"

    # ---- Integers and conditions ----

    def integer(self) -> str:
        names = [name.text for name in self.scope if name.kind == "integer"]
        return self.one_of(*names, *names, *(size.text for size in self.run_time_sizes), str(self.random.randrange(5)))

    def index(self, size: Size) -> str:
        if self.chance(0.3):
            return str(self.random.randrange(-size.value, size.value))
        if self.depth > 0 and self.chance(0.15):
            return f"{self.one_of('argmax', 'argmin')}({self.tensor((size,))} + ramp({spell((size,))}, {self.float}))"
        return part(f"({self.integer()} * {self.random.randint(1, 3)} + {self.integer()}) % {size.text}", "0")

    def counters(self, shape: Shape) -> str:
        return f"reshape(arange({count(shape).text}), {spell(shape)})" if shape else f"i64({self.integer()})"

    def indices(self, shape: Shape, size: Size) -> str:
        return f"({self.counters(shape)} * {self.random.randint(1, 5)} + {self.integer()}) % {size.text}"

    def integers(self, shape: Shape, dtype: str, depth: int) -> str:
        if depth == 0:
            return f"{dtype}({self.counters(shape)} * {self.random.choice([1, 7, 91, 1234567891])} - {self.integer()})"
        operands = [self.integers(shape, dtype, self.random.randrange(depth)) for _ in range(2)]
        return f"({self.template(INTEGER).format(*operands)})"

    def mask(self, shape: Shape) -> str:
        if self.chance(0.2):
            return f"({self.mask(shape)} {self.one_of('&', '|', '^')} !{self.mask(shape)})"
        if self.chance(0.3):
            return f"({self.counters(shape)} % 3 {self.one_of('==', '!=', '<=')} {self.integer()} % 3)"
        return f"({self.tensor(shape)} {self.one_of('<', '>', '<=', '>=')} {self.number()}7)"

    def condition(self) -> str:
        if self.chance(0.15):
            return f"({self.mask(())} {self.one_of('&&', '||')} {self.mask(())})"
        return f"{self.one_of('any', 'all')}({self.mask(self.shape())})" if self.chance(0.1) else self.mask(())

    # ---- Float tensors ----

    def tensor(self, shape: Shape) -> str:
        depth = self.depth
        self.depth -= self.random.choice([1, 1, 2])
        text = self.choose("tensor" if depth > 0 else "leaf", shape)
        self.depth = depth
        return part(text, f"ramp({spell(shape)}, {self.float})" if shape else f"{self.float}(0.5)")

    def within(self, names: list[Name], make: Callable[[], str]) -> str:
        """Makes text that sees more names, can change none outside, and has no effects."""
        scope, pure = self.scope, self.pure
        self.scope = [Name(name.kind, name.text, name.shape) for name in scope] + names
        self.pure = True
        text = make()
        self.scope, self.pure = scope, pure
        return text

    @rule(30)
    def leaf_name(self, shape: Shape) -> str:
        return self.pick("tensor", lambda name: name.shape == shape).text

    @rule(6)
    def leaf_element(self, shape: Shape) -> str:
        def fits(name: Name) -> bool:
            extra = len(name.shape) - len(shape)
            return extra > 0 and name.shape[extra:] == shape and count(name.shape[:extra]).value > 0

        name = self.pick("tensor", fits)
        return f"{name.text}[{', '.join(self.index(size) for size in name.shape[: len(name.shape) - len(shape)])}]"

    @rule(6)
    def leaf_list_element(self, shape: Shape) -> str:
        name = self.pick("list", lambda name: name.shape == shape)
        return f"{name.text}[{self.integer()} % len({name.text})]"

    @rule(1)
    def leaf_gather(self, shape: Shape) -> str:
        name = self.pick("tensor", lambda name: name.shape and count(name.shape).value)
        return f"{name.text}[{', '.join(self.indices(shape, size) for size in name.shape)}]"

    @rule(1)
    def leaf_spread(self, shape: Shape) -> str:
        name = self.pick("tensor")
        scalar = f"sum({name.text})" if name.shape else name.text
        return f"(cos({scalar}) * ramp({spell(shape)}, {self.float}))" if shape else f"sin({scalar})"

    @rule(14)
    def tensor_unary(self, shape: Shape) -> str:
        return f"({self.template(UNARY).format(self.tensor(shape))})"

    @rule(16)
    def tensor_binary(self, shape: Shape) -> str:
        return f"({self.template(BINARY).format(self.tensor(shape), self.tensor(shape))})"

    @rule(5)
    def tensor_broadcast(self, shape: Shape) -> str:
        axis = self.axis(shape)
        if self.chance(0.5):
            small = self.tensor(shape[axis + 1 :])
        else:
            small = f"{self.tensor(shape[:axis] + shape[axis + 1 :])}"
            small = f"reshape({small}, {spell((*shape[:axis], known(1), *shape[axis + 1 :]))})"
        if self.chance(0.3):
            return f"broadcast_to({small}, {spell(shape)})"
        return f"({self.template(BINARY).format(*self.random.sample([small, self.tensor(shape)], 2))})"

    @rule(3)
    def tensor_where(self, shape: Shape) -> str:
        if self.chance(0.3):
            return f"masked_log({self.tensor(shape)})"
        return f"where({self.mask(shape)}, {self.tensor(shape)}, {self.tensor(shape)})"

    @rule(2)
    def tensor_conditional(self, shape: Shape) -> str:
        return f"({self.condition()} ? {self.tensor(shape)} : {self.tensor(shape)})"

    @rule(6)
    def tensor_reduction(self, shape: Shape) -> str:
        how = self.one_of("sum", "sum", "sum", "prod", "mean", "max", "min", "logsumexp", "variance")
        wide, axis = self.widen(shape, 0 if how in ("sum", "prod") else 1)
        source = f"cos({self.tensor(wide)})" if how == "prod" else self.tensor(wide)
        return f"({'0.3 * ' if how == 'sum' else ''}{how}({source}, axis: {axis}))"

    @rule(2)
    def tensor_total(self, shape: Shape) -> str:
        need(not shape)
        return f"(0.1 * sum({self.tensor(self.shape())}))"

    @rule(5)
    def tensor_contraction(self, shape: Shape) -> str:
        inner = self.size(shape[:-1])
        if shape and self.chance(0.6):
            return f"(0.2 * ({self.tensor((*shape[:-1], inner))} @ {self.tensor((inner, shape[-1]))}))"
        need(len(shape) < 4)
        letters = "abc"[: len(shape)]
        sizes = dict(zip(letters, shape, strict=True)) | {"k": self.size(shape)}
        parts = [["k"], ["k"]]
        for letter in letters:
            for side in self.random.choice([[0], [1], [0, 1]]):
                parts[side].insert(self.random.randint(0, len(parts[side])), letter)
        operands = ", ".join(self.tensor(tuple(sizes[letter] for letter in side)) for side in parts)
        return f'(0.2 * einsum("{",".join(map("".join, parts))}->{letters}", {operands}))'

    @rule(3)
    def tensor_transpose(self, shape: Shape) -> str:
        need(len(shape) > 1)
        order = self.random.sample(range(len(shape)), len(shape))
        return f"transpose({self.tensor(tuple(shape[order.index(k)] for k in range(len(shape))))}, {order})"

    @rule(2)
    def tensor_reshape(self, shape: Shape) -> str:
        need(shape)
        return f"reshape({self.tensor(shape[::-1] if self.chance(0.5) else (count(shape),))}, {spell(shape)})"

    @rule(4)
    def tensor_slice(self, shape: Shape) -> str:
        axis, step = self.axis(shape), self.random.choice([1, 1, 2])
        size = shape[axis]
        longer = Size(f"({size.text} * {step} + 2)", size.value * step + 2)
        start = self.one_of("0", "1", f"{self.integer()} % 3")
        source = self.tensor((*shape[:axis], longer, *shape[axis + 1 :]))
        return f"{source}[{':, ' * axis}{start}:{start} + {size.text} * {step}:{step}]"

    @rule(3)
    def tensor_index(self, shape: Shape) -> str:
        wide, axis = self.widen(shape, 1)
        return f"{self.tensor(wide)}[{':, ' * axis}{self.index(wide[axis])}]"

    @rule(3)
    def tensor_index_tensor(self, shape: Shape) -> str:
        axis = self.axis(shape)
        size = self.size(shape[:axis] + shape[axis + 1 :], 1)
        source = self.tensor((*shape[:axis], size, *shape[axis + 1 :]))
        return f"{source}[{':, ' * axis}{self.indices((shape[axis],), size)}]"

    @rule(2)
    def tensor_concat(self, shape: Shape) -> str:
        axis = self.axis(shape)
        size = shape[axis]
        halves = [Size(f"({size.text} / 2)", size.value // 2), Size(f"(({size.text} + 1) / 2)", (size.value + 1) // 2)]
        parts = [self.tensor((*shape[:axis], half, *shape[axis + 1 :])) for half in halves]
        return f"concat(({', '.join(parts)}), axis: {axis})"

    @rule(3)
    def tensor_literal(self, shape: Shape) -> str:
        need(shape and shape[0] in map(known, [1, 2, 3, 4]))
        return "[" + ", ".join(self.tensor(shape[1:]) for _ in range(shape[0].value)) + "]"

    @rule(3)
    def tensor_along_axis(self, shape: Shape) -> str:
        axis = self.axis(shape)
        need(shape[axis].value)
        how = self.one_of("0.3 * cumsum({}", "flip({}", "roll({}, 2", "sort({}", "softmax({}", "log_softmax({}")
        return f"({how.format(self.tensor(shape))}, axis: {axis}))"

    @rule(1)
    def tensor_image(self, shape: Shape) -> str:
        need(len(shape) == 2 and count(shape).value)
        image = f"{self.tensor(shape)}[newaxis, :, :, newaxis]"
        if self.chance(0.5):
            kernel = f"{self.tensor((known(3), known(3)))}[:, :, newaxis, newaxis]"
            return f"(0.2 * conv2d({image}, {kernel}, padding: 1)[0, :, :, 0])"
        padded = f"pad({image}, [0, 0, 0, 0], [0, {shape[0].text}, {shape[1].text}, 0], value: 0.123)"
        return f"{self.one_of('max', 'avg')}_pool2d({padded}, 2)[0, :, :, 0]"

    @rule(3)
    def tensor_integers(self, shape: Shape) -> str:
        """Small whole numbers, which every element type holds exactly."""
        small = f"{self.integers(shape, self.one_of('u8', 'i32', 'i64'), 2)} % 7"
        if self.chance(0.4):
            small = f"{self.one_of('f16', 'bf16', 'f32')}({small}) * 2 - 3"
        return f"({self.tensor(shape)} * {self.float}({small}) / 7)"

    @rule(3)
    def tensor_conversion(self, shape: Shape) -> str:
        need(self.float == "f32")
        other = self.one_of("f64", "f16", "bf16")
        return f"({1 if other == 'f64' else 0.01} * f32(sin({other}(tanh({self.tensor(shape)})))))"

    @rule(0.5)
    def tensor_random(self, shape: Shape) -> str:
        need(shape)
        key = f", key: {self.integer()}" if self.pure or self.chance(0.5) else ""
        return f"({self.tensor(shape)} * uniform({spell(shape)}, dtype: {self.float}{key}))"

    @rule(6)
    def tensor_comprehension(self, shape: Shape) -> str:
        # With no iteration, sizes that the checker does not know would be 0.
        need(shape and (shape[0].value or len(shape) == 1))
        name = self.fresh("e")
        if self.chance(0.4):
            source = (shape[0], *((self.size(shape),) if self.chance(0.5) else ()))
            names, clauses = [Name("tensor", name, source[1:])], [f"{name} in {self.tensor(source)}"]
        else:
            sizes = shape[: 2 if count(shape).value and self.chance(0.3) else 1]
            names = [Name("integer", self.fresh("i")) for _ in sizes]
            clauses = [f"{index.text} in 0..{size.text}" for index, size in zip(names, sizes, strict=True)]
        return f"[{self.within(names, lambda: self.tensor(shape[len(clauses) :]))} for {', '.join(clauses)}]"

    @rule(8)
    def tensor_closure_call(self, shape: Shape) -> str:
        return f"{self.pick('closure', lambda name: name.shape == shape).text}({self.tensor(shape)})"

    def closure(self, parameter: Shape, result: Shape) -> str:
        name = self.fresh("t")
        body = self.within([Name("tensor", name, parameter)], lambda: self.tensor(result))
        return f"|{name}| {body} * cos(0.3 * sum({name}))"

    @rule(1)
    def tensor_nested_grad(self, shape: Shape) -> str:
        return f"tanh(grad({self.closure(shape, ())})({self.tensor(shape)} + 0.21))"

    @rule(0.7)
    def tensor_nested_jvp(self, shape: Shape) -> str:
        source = self.shape()
        return f"tanh(jvp({self.closure(source, shape)}, {self.tensor(source)} + 0.21, {self.tensor(source)})[1])"

    @rule(0.7)
    def tensor_nested_vjp(self, shape: Shape) -> str:
        result = self.shape()
        return f"tanh(vjp({self.closure(shape, result)}, {self.tensor(shape)} + 0.21)[1]({self.tensor(result)}))"
