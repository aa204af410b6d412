"""Random well-typed TL programs: statements and functions round the expressions. A seed fixes the program."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from expressions import Expressions, Name, Shape, Size, count, known, need, rule, spell
from marked import part

INPUTS = 6
STEP = 1e-5
OFFSETS = [0, 1, -1, 2, -2]

# What every file starts with. `report` prints what the runner compares.
PRELUDE = f"""import nn

func ramp(shape, dtype) {{ return dtype((reshape(arange(prod(shape)), shape) * 14 + 5) % 37) * 0.05 - 0.871 }}
func probe(t) {{ return sin(t.rank == 0 ? t : 0.3 * sum(t * ramp(t.shape, t.dtype))) }}
func masked_log(t) {{ return where(t > 0.017, t * log(t), 0) }}

func report(seed, f, x, v, second_order) {{
  for offset in {OFFSETS} {{
    let (y, gradient) = value_and_grad(f)(x + v * (x.dtype(offset) * {STEP}))
    print(seed, "reverse", y, gradient)
  }}
  print(seed, "plain", f(x))
  print(seed, "forward", jvp(f, x, v))
  if second_order {{ print(seed, "second", hvp(f, x, v)) }}
}}
"""


@dataclass
class Program:
    seed: int
    marked: str  # its declarations
    call: str  # what main does with them
    is_f64: bool
    direction: list[float]
    constructs: Counter[str]


class Generator(Expressions):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.declarations: list[str] = []
        self.budget = self.random.randint(4, 14)  # of statements
        self.nesting = 0
        self.in_loop = False
        self.result: Callable[[], str] | None = None  # makes what a `return` gives

    def value(self, shape: Shape) -> str:
        self.depth = self.random.choice([0, 1, 1, 2, 2, 3])
        text = self.tensor(shape)
        self.depth = 0
        return text

    def settled(self, shape: Shape) -> str:
        """A value that cannot grow from one trip to the next."""
        return f"sin({self.value(shape)})" if self.nesting or self.chance(0.3) else self.value(shape)

    def annotation(self, shape: Shape) -> str:
        return self.float + (spell(shape) if shape else "")

    # ---- Blocks and functions ----

    def statements(self, most: int) -> str:
        """Whatever they define is added to `total` at the end, so that little is dead."""
        outer = len(self.scope)
        lines = []
        for _ in range(most):
            self.budget -= 1
            lines.append(part(self.choose("statement") + "\n"))
            if self.budget <= 0:
                break
        for name in self.scope[outer:]:
            if name.kind == "tensor":
                lines.append(part(f"total += probe({name.text})\n"))
            elif name.kind == "list":
                lines.append(part(f"for item in {name.text} {{ total = 0.9 * total + probe(item) }}\n"))
        return "".join(lines)

    def block(self, names: list[Name] | None = None, is_loop: bool = False) -> str:
        scope, in_loop = self.scope, self.in_loop
        self.scope, self.in_loop = scope + (names or []), in_loop or is_loop
        self.nesting += 1
        text = self.statements(self.random.randint(1, 3))
        self.nesting -= 1
        self.scope, self.in_loop = scope, in_loop
        return f"{{\n{text}}}"

    def need_room(self) -> None:
        need(self.nesting < 3 and self.budget > 0)

    def body(self, parameters: list[Name], result: Callable[[], str], pure: bool, most: int = 3) -> str:
        outer = self.scope, self.in_loop, self.result, self.pure, self.depth
        self.scope, self.in_loop, self.result, self.pure = parameters, False, result, pure
        text = f"var total = {self.float}(0)\n{self.statements(most)}return {result()}\n"
        self.scope, self.in_loop, self.result, self.pure, self.depth = outer
        return text

    def function(self, shape: Shape, source: Shape, pure: bool, attribute: str = "") -> str:
        self.need_room()
        name = self.fresh(f"{self.prefix}_f")
        self.nesting += 1
        body = self.body([Name("tensor", "a", source)], lambda: f"{self.value(shape)} + sin(total)", pure)
        self.nesting -= 1
        self.declare(f"{attribute}func {name}(a) {{\n{body}}}")
        return name

    def declare(self, text: str) -> None:
        self.declarations.append(part(text + "\n"))

    @rule(4)
    def tensor_call(self, shape: Shape) -> str:
        source = self.shape()
        return f"{self.function(shape, source, self.pure)}({self.tensor(source)})"

    @rule(1.5)
    def tensor_checkpoint(self, shape: Shape) -> str:
        source = self.shape()
        return f"{self.function(shape, source, True, '@checkpoint ')}({self.tensor(source)})"

    @rule(1)
    def tensor_grad_of_function(self, shape: Shape) -> str:
        return f"tanh(grad({self.function((), shape, True)})({self.tensor(shape)} + 0.21))"

    @rule(1.5)
    def tensor_custom_derivative(self, shape: Shape) -> str:
        name = self.fresh(f"{self.prefix}_f")
        if self.budget > 0 and self.nesting < 3 and self.chance(0.4):
            inner = self.function(shape, shape, True)
            value = f"{inner}(a) + b"
            rule = f"let (y, back) = vjp({inner}, a)\nreturn (y + b, |dy| (back(dy), dy))"
        else:
            value = "sin(a) * b"
            rule = f"let slope = cos(a) * b\nreturn ({name}(a, b), |dy| (dy * slope, dy * sin(a)))"
        self.declare(
            f"func {name}(a, b) {{ return {value} }}\n@derivative(of: {name})\nfunc {name}_vjp(a, b) {{\n{rule}\n}}"
        )
        return f"{name}({self.tensor(shape)}, {self.tensor(shape)})"

    @rule(2)
    def tensor_recursion(self, shape: Shape) -> str:
        self.need_room()
        name, written = self.fresh(f"{self.prefix}_f"), self.annotation(shape)

        def result() -> str:
            calls = [f"{name}(k - {k}, sin({self.value(shape)} + total))" for k in range(1, self.random.randint(2, 3))]
            return f"{self.value(shape)} * cos({' + '.join(calls)})"

        self.nesting += 1
        body = self.body([Name("tensor", "a", shape), Name("integer", "k")], result, self.pure, 2)
        self.nesting -= 1
        self.declare(f"func {name}(k: i64, a: {written}) -> {written} {{\nif k <= 0 {{ return a }}\n{body}}}")
        return f"{name}({self.integer()} % 4, {self.tensor(shape)})"

    # ---- Definitions ----

    @rule(8)
    def statement_let(self) -> str:
        return self.define("let")

    @rule(12)
    def statement_var(self) -> str:
        return self.define("var")

    def define(self, keyword: str) -> str:
        name, shape = self.fresh("v"), self.shape()
        text = f"{keyword} {name} = {self.value(shape)}"
        self.scope.append(Name("tensor", name, shape, keyword == "var"))
        return text

    @rule(3)
    def statement_struct(self) -> str:
        struct, name, shapes = self.fresh(f"{self.prefix}_S"), self.fresh("s"), [self.shape(), self.shape()]
        self.declare(
            f"struct {struct} {{\nw\nb\nsteps = 0\n"
            "func blend(inout self, by) {\nself.w = self.w * cos(by + sum(self.b))\nself.steps += 1\n}\n}"
        )
        text = f"var {name} = {struct}({self.value(shapes[0])}, b: {self.value(shapes[1])})\n"
        text += part(f"{name}.blend({self.value(())})\n")
        if self.chance(0.2):
            text += part(f"{name} -= 0.1 * grad(|s| probe(s.w) * cos(probe(s.b)))({name})\n")
        self.scope += [
            Name("tensor", f"{name}.{field}", shape, True) for field, shape in zip("wb", shapes, strict=True)
        ]
        self.scope.append(Name("integer", f"{name}.steps"))
        return text

    @rule(4)
    def statement_list(self) -> str:
        name, shape = self.fresh("list"), self.shape()
        if self.chance(0.3):
            index = self.fresh("i")
            element = self.within([Name("integer", index)], lambda: self.value(shape))
            text = f"var {name} = list({element} for {index} in 0..{self.integer()} % 3 + 1)"
        else:
            text = f"var {name} = list({self.value(shape)}, {self.value(shape)})"
        self.scope.append(Name("list", name, shape, True))
        return text

    @rule(2)
    def statement_closure(self) -> str:
        name, shape = self.fresh("closure"), self.shape()
        self.depth = 2
        text = f"let {name} = {self.closure(shape, shape)}"
        self.depth = 0
        self.scope.append(Name("closure", name, shape))
        return text + "\n" + part(f"total += probe({name}({self.value(shape)}))")

    # ---- Mutation ----

    def place(self, fits: Callable[[Name], object] = bool) -> Name:
        return self.pick("tensor", lambda name: name.mutable and fits(name))

    def store(self, place: str, shape: Shape) -> str:
        value = self.settled(shape if self.chance(0.8) else ())
        operator = self.one_of("=", "=", "+=", "-=", "*=")
        return f"{place} {operator} {f'cos({value})' if operator == '*=' else value}"

    @rule(8)
    def statement_assign(self) -> str:
        name = self.place()
        return f"{name.text} {self.one_of('=', '=', '+=', '-=')} {self.settled(name.shape)}"

    @rule(3)
    def statement_accumulate(self) -> str:
        return f"total += probe({self.value(self.shape())})"

    @rule(10)
    def statement_assign_element(self) -> str:
        name = self.place(lambda name: name.shape and count(name.shape).value)
        axes = self.random.randint(1, len(name.shape))
        return self.store(f"{name.text}[{', '.join(map(self.index, name.shape[:axes]))}]", name.shape[axes:])

    @rule(7)
    def statement_assign_slice(self) -> str:
        name = self.place(lambda name: name.shape)
        axis = self.axis(name.shape)
        size = name.shape[axis]
        subscript, length = self.random.choice(
            [
                (f":{size.text} / 2", Size(f"({size.text} / 2)", size.value // 2)),
                (f"{size.text} / 2:", Size(f"(({size.text} + 1) / 2)", (size.value + 1) // 2)),
                ("::2", Size(f"(({size.text} + 1) / 2)", (size.value + 1) // 2)),
                (":", size),
            ]
        )
        shape = (*name.shape[:axis], length, *name.shape[axis + 1 :])
        return self.store(f"{name.text}[{':, ' * axis}{subscript}]", shape)

    @rule(5)
    def statement_scatter(self) -> str:
        name = self.place(lambda name: name.shape and count(name.shape).value)
        axis = self.axis(name.shape)
        length = self.size(name.shape[:axis] + name.shape[axis + 1 :])
        shape = (*name.shape[:axis], length, *name.shape[axis + 1 :])
        place = f"{name.text}[{':, ' * axis}{self.indices((length,), name.shape[axis])}]"
        return f"{place} {self.one_of('=', '+=', '-=')} {self.settled(shape)}"

    @rule(3)
    def statement_swap(self) -> str:
        a = self.place()
        b = self.place(lambda name: name.shape == a.shape and name != a)
        return f"({a.text}, {b.text}) = ({b.text}, {a.text})"

    @rule(5)
    def statement_inout(self) -> str:
        self.need_room()
        name, function, source = self.place(), self.fresh(f"{self.prefix}_f"), self.shape()
        place, shape = name.text, name.shape
        if shape and shape[0].value and self.chance(0.4):
            place, shape = f"{place}[{self.index(shape[0])}]", shape[1:]
        self.nesting += 1
        body = self.body([Name("tensor", "b", source), Name("tensor", "a", shape, True)], lambda: "total", self.pure)
        self.nesting -= 1
        self.declare(f"func {function}(inout a, b) {{\n{body}}}")
        return f"total += {function}(&{place}, {self.value(source)})"

    @rule(12)
    def statement_change_list(self) -> str:
        name = self.pick("list", lambda name: name.mutable)
        xs, value = name.text, self.settled(name.shape)
        element = f"{xs}[{self.integer()} % len({xs})]"
        changes = [
            f"append(&{xs}, {value})",
            f"append(&{xs}, {value})",
            f"{element} {self.one_of('=', '+=')} {value}",
            f"if len({xs}) > 1 {{ total += probe(pop(&{xs})) }}",
            f"{xs} = {xs}[len({xs}) / 2:]",
            f"total += probe(stack({xs}))",
        ]
        if name.shape and name.shape[0].value:
            changes.append(self.store(f"{element}[{self.index(name.shape[0])}]", name.shape[1:]))
        return self.one_of(*changes)

    # ---- Control flow ----

    @rule(8)
    def statement_if(self) -> str:
        self.need_room()
        text = f"if {self.condition()} {self.block()}"
        return text + part(f" else {self.block()}", " ") if self.chance(0.5) else text

    @rule(9)
    def statement_for(self) -> str:
        self.need_room()
        index = self.fresh("i")
        limit = self.one_of("2", "3", f"{self.integer()} % 4", f"min({self.size().text}, 9)")
        span = self.one_of(f"0..{limit}", f"0..{limit}", f"1..{limit}", f"range({limit}, -1, -2)")
        return f"for {index} in {span} {self.block([Name('integer', index)], True)}"

    @rule(4)
    def statement_for_each(self) -> str:
        self.need_room()
        source = self.pick(self.one_of("tensor", "list"), lambda name: name.kind == "list" or name.shape)
        is_list = source.kind == "list"
        index, item = self.fresh("i"), self.fresh("e")
        names = [Name("integer", index), Name("tensor", item, source.shape if is_list else source.shape[1:])]
        items = f"{source.text}[:min(len({source.text}), 5)]" if is_list or source.shape[0].value > 9 else source.text
        return f"for ({index}, {item}) in enumerate({items}) {self.block(names, True)}"

    @rule(4)
    def statement_while(self) -> str:
        self.need_room()
        trips = self.fresh("trips")
        condition = f"{trips} < {self.random.randint(1, 4)} && ({trips} == 0 || {self.condition()})"
        body = self.block([Name("integer", trips)], True).replace("{\n", f"{{\n{trips} += 1\n", 1)
        return f"var {trips} = 0\nwhile {condition} {body}"

    @rule(6)
    def statement_break(self) -> str:
        need(self.in_loop)
        return f"if {self.condition()} {{ break }}"

    @rule(6)
    def statement_continue(self) -> str:
        need(self.in_loop)
        return f"if {self.condition()} {{ continue }}"

    @rule(3)
    def statement_return(self) -> str:
        need(self.nesting)
        assert self.result
        return f"if {self.condition()} {{ return {self.result()} }}"

    @rule(2)
    def statement_on(self) -> str:
        self.need_room()
        return f"on {self.one_of('host', 'device(0)', 'device(1)')} {self.block()}"

    # ---- Effects ----

    @rule(2)
    def statement_variable(self) -> str:
        need(not self.pure)
        name, shape = self.fresh("cell"), self.shape()
        initial = f"stop_gradient(sign({self.value(shape)} + 0.213))"
        if self.chance(0.5):
            text = f"let {name} = variable({initial})"
        else:
            text = (
                f'let {name} = variable(zeros_like({initial}), name: "{self.prefix}_{name}")\n{name}.value = {initial}'
            )
        self.scope += [Name("counter", name, shape), Name("tensor", f"{name}_first", shape)]
        return f"{text}\nlet {name}_first = {name}.value"

    @rule(10)
    def statement_change_variable(self) -> str:
        need(not self.pure)
        name = self.pick("counter")
        step = f"stop_gradient(sign({self.value(name.shape)} + 0.213))"
        return f"{name.text}.value += {step}\ntotal += probe({name.text}.value * {self.value(name.shape)})"

    @rule(1.5)
    def statement_global(self) -> str:
        need(not self.pure)
        calls = f"{self.prefix}_calls"
        return f"{calls} += 1\ntotal += sin({self.value(())} + {self.float}({calls}))"

    @rule(1)
    def statement_assert(self) -> str:
        return f'assert(!is_nan({self.value(())}), "not a number")'

    @rule(1.5)
    def statement_service(self) -> str:
        need(not self.pure)
        whole, path = self.integer(), f'"{self.prefix}.safetensors"'
        kept = self.fresh("kept")
        return self.one_of(
            f'total += {self.float}(format("{{:4d}}", {whole})) / 9',
            f'if format("{{}}", ({whole}, "a")) != "b" + "c" {{ total *= 0.9 }}',
            f"total += all_reduce({self.value(())}) * (replica_count() + replica_id())",
            "if clock() >= 0 { progress(1, 1) }",
            f"save({path}, list(i64({whole})))\nvar {kept} = list(0)\nload_into(&{kept}, {path})\ntotal += {kept}[0]",
        )

    # ---- The whole ----

    def program(self, seed: int) -> Program:
        point, direction = ([round(self.random.uniform(-1, 1), 4) for _ in range(INPUTS)] for _ in range(2))
        shape = (known(INPUTS),) if self.chance(0.5) else (Size(f"{self.prefix}_inputs", INPUTS),)
        body = self.body([Name("tensor", "x", shape)], lambda: f"total + probe({self.value(())})", False, self.budget)
        sizes = [*self.run_time_sizes, Size(f"{self.prefix}_inputs", INPUTS)]
        marked = "".join(part(f"let {size.text} = {size.value} + len(args())\n") for size in sizes)
        marked += part(f"var {self.prefix}_calls = 0\n") + "".join(self.declarations)
        # Each call starts from the same state.
        reset = part(f"{self.prefix}_calls = 0\n") * bool(self.constructs["statement_global"])
        reset += part("seed(1)\n") * bool(self.constructs["tensor_random"])
        marked += f"func {self.prefix}(x) {{\n{reset}{body}}}\n"

        x, v = (f"{self.float}({numbers})[:{INPUTS} + len(args())]" for numbers in (point, direction))
        if shape[0] == known(INPUTS):
            x, v = f"reshape({x}, [{INPUTS}])", f"reshape({v}, [{INPUTS}])"
        second_order = self.chance(0.15)
        self.constructs.update([self.float, *["second_order"] * second_order])
        call = f"report({seed}, {self.prefix}, {x}, {v}, {str(second_order).lower()})"
        return Program(seed, marked, call, self.float == "f64", direction, self.constructs)


def generate(seed: int) -> Program:
    return Generator(seed).program(seed)


def all_constructs() -> list[str]:
    return [name for name in dir(Generator) if hasattr(getattr(Generator, name), "weight")]
