"""Random statements, and the functions that hold them."""

from collections.abc import Callable

from choices import Name, Shape, count, need, rule, spell
from exact import ELEMENT_TYPES, INTEGERS
from expressions import Expressions, damped
from marked import part

DEPTHS = [0, 0, 1, 1, 1, 2, 2, 3]  # of a statement's expressions


class Statements(Expressions):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.declarations: list[str] = []
        self.budget = self.random.randint(3, 14 if self.chance(0.15) else 7)  # of statements
        self.nesting = -1  # the program's own function is at 0
        self.in_loop = False
        self.result: Callable[[], str] | None = None  # makes what a `return` gives

    def value(self, shape: Shape) -> str:
        with self.setting(depth=self.random.choice(DEPTHS)):
            return self.tensor(shape)

    def exact_value(self, shape: Shape, dtype: str) -> str:
        with self.setting(depth=self.random.choice(DEPTHS)):
            return self.exact(shape, dtype)

    def settled(self, shape: Shape) -> str:
        """A value that cannot grow from one trip to the next."""
        return f"squash({self.value(shape)})" if self.nesting or self.chance(0.3) else self.value(shape)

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
            elif name.kind == "exact":
                lines.append(part(f"total += probe({self.float}({name.text} % 7))\n"))
            elif name.kind == "list":
                lines.append(part(f"for item in {name.text} {{ total = 0.9 * total + probe(item) }}\n"))
        return "".join(lines)

    def block(self, names: list[Name] | None = None, is_loop: bool = False) -> str:
        scope = self.scope + (names or [])
        with self.setting(scope=scope, in_loop=self.in_loop or is_loop, nesting=self.nesting + 1):
            return f"{{\n{self.statements(self.random.randint(1, 3))}}}"

    def need_room(self) -> None:
        need(self.nesting < 3 and self.budget > 0 and self.room > 8)

    def body(self, parameters: list[Name], result: Callable[[], str], pure: bool, most: int = 3) -> str:
        with self.setting(scope=parameters, in_loop=False, result=result, pure=pure, depth=0, nesting=self.nesting + 1):
            return f"var total = {self.float}(0)\n{self.statements(most)}return {result()}\n"

    def function(self, shape: Shape, source: Shape, pure: bool, attribute: str = "") -> str:
        self.need_room()
        name = self.fresh(f"{self.prefix}_f")
        body = self.body([Name("tensor", "a", source)], lambda: f"{self.value(shape)} + sin(total)", pure)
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

    @rule(1)
    def tensor_custom_derivative(self, shape: Shape) -> str:
        name = self.fresh(f"{self.prefix}_f")
        if self.chance(0.4):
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

        body = self.body([Name("tensor", "a", shape), Name("integer", "k")], result, self.pure, 2)
        self.declare(f"func {name}(k: i64, a: {written}) -> {written} {{\nif k <= 0 {{ return a }}\n{body}}}")
        return f"{name}({self.integer()} % 4, {self.tensor(shape)})"

    # ---- Definitions ----

    @rule(5)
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

    @rule(5)
    def statement_view(self) -> str:
        """It keeps its value when the tensor that it shows is changed."""
        source = self.place()
        (view, shape), name = self.random.choice([self.slice_of, self.element_of])(source), self.fresh("view")
        self.scope.append(Name("tensor", name, shape))
        return f"let {name} = {view}\n" + part(self.choose("store", source, self.store))

    @rule(4)
    def statement_exact(self) -> str:
        name, shape, dtype = self.fresh("w"), self.shape(), self.one_of(*ELEMENT_TYPES)
        value, is_shared = self.exact_value(shape, dtype), not self.pure and self.chance(0.3)
        self.scope.append(Name("exact", name + ".value" * is_shared, shape, True, dtype, is_shared))
        return f"let {name} = variable({value})" if is_shared else f"var {name} = {value}"

    @rule(1.5)
    def statement_tuple(self) -> str:
        names = [Name("tensor", self.fresh("v"), self.shape(), True) for _ in range(2)]
        pair = f"({', '.join(self.value(name.shape) for name in names)})"
        how = self.one_of("{}", "0.5 * {}", "map_leaves(|t| sin(t), {})", "reversed_leaves({})")
        self.scope += names
        return f"var ({', '.join(name.text for name in names)}) = {how.format(pair)}"

    @rule(3)
    def statement_struct(self) -> str:
        struct, name, shapes = self.fresh(f"{self.prefix}_S"), self.fresh("s"), [self.shape(), self.shape()]
        self.declare(
            f"struct {struct} {{\nw\nb\nsteps = 0\n@no_derivative rate = {self.float}(0.9)\n"
            "func blend(inout self, by) {\nself.w *= self.rate * cos(by + probe(self.b))\nself.steps += 1\n}\n}"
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
        with self.setting(depth=2):
            text = f"let {name} = {self.closure(shape, shape)}"
        self.scope.append(Name("closure", name, shape))
        return text + "\n" + part(f"total += probe({name}({self.value(shape)}))")

    # ---- Mutation ----

    def place(self, fits: Callable[[Name], object] = bool) -> Name:
        return self.pick("tensor", lambda name: name.mutable and fits(name))

    def store(self, place: str, shape: Shape) -> str:
        value = self.settled(shape if self.chance(0.8) else ())
        is_scatter = "%" in place  # many values may then meet in one element
        operator = self.one_of("=", "=", "+=", "-=", "+=" if is_scatter else "*=")
        if operator == "*=":
            value = f"cos({value})"
        elif is_scatter and count(shape).value > 40:
            value = damped(f"squash({value})", count(shape))
        return f"{place} {operator} {value}"

    @rule(45)
    def statement_store(self) -> str:
        return self.choose("store", self.place(), self.store)

    @rule(30)
    def statement_store_exact(self) -> str:
        name = self.pick("exact", lambda name: name.mutable)
        operator = self.one_of("=", "+=", "-=") if name.dtype in INTEGERS else "="
        return self.choose("store", name, lambda to, shape: f"{to} {operator} {self.exact_value(shape, name.dtype)}")

    @rule(3)
    def statement_accumulate(self) -> str:
        return f"total += probe({self.value(self.shape())})"

    @rule(6)
    def statement_swap(self) -> str:
        a = self.place()
        b = self.place(lambda name: name.shape == a.shape and name != a)
        return f"({a.text}, {b.text}) = ({b.text}, {a.text})"

    @rule(9)
    def statement_inout(self) -> str:
        self.need_room()
        name, function, source = self.place(), self.fresh(f"{self.prefix}_f"), self.shape()
        place, shape = name.text, name.shape
        if self.chance(0.5):
            place, shape = self.random.choice([self.element_of, self.slice_of])(name)
        body = self.body([Name("tensor", "b", source), Name("tensor", "a", shape, True)], lambda: "total", self.pure)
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

    @rule(1.5)
    def statement_for_pairs(self) -> str:
        """Over two tensors side by side, or over a tuple, which is unrolled."""
        self.need_room()
        shape, rows = self.shape(), self.size()
        names = [Name("tensor", self.fresh("e"), shape) for _ in range(2)]
        if 0 < rows.value * count(shape).value <= self.room and rows.value < 9 and len(shape) < 3:
            sources = ", ".join(self.value((rows, *shape)) for _ in names)
            return f"for ({names[0].text}, {names[1].text}) in zip({sources}) {self.block(names, True)}"
        return f"for {names[0].text} in ({self.value(shape)}, {self.value(shape)}) {self.block(names[:1], True)}"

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

    @rule(4)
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

    @rule(2)
    def statement_service(self) -> str:
        need(not self.pure)
        whole = self.integer()
        return self.one_of(
            f'total += {self.float}(format("{{:4d}}", {whole})) / 9',
            f'if format("{{}}", ({whole}, "a")) != "b" + "c" {{ total *= 0.9 }}',
            f"total += all_reduce({self.value(())}) * (replica_count() + replica_id())",
            "if clock() >= 0 { progress(1, 1) }",
            f'total += {self.float}(format({whole} % 2 == 0 ? "{{}}.5" : "-{{:.1f}}", {whole})) / 9',
        )

    @rule(0.7)
    def statement_file(self) -> str:
        need(not self.pure)
        kept, path = self.fresh("kept"), f'"{self.prefix}.safetensors"'
        shape, dtype = self.shape(), self.one_of(*ELEMENT_TYPES)
        element = self.exact_value(shape, dtype)
        spelled, first = f"{dtype}{spell(shape) if shape else ''}", f"{kept}[0]"
        if self.chance(0.3):  # the file has to say that the empty list is there
            text = f"save({path}, list(list({element})[0:0], list({self.exact_value(shape, dtype)})))\n"
            text += f"let {kept}: list[list[{spelled}]] = load({path})"
            first = f"{kept}[1][0]"
        elif self.chance(0.5):
            text = f"save({path}, list({element}))\nlet {kept}: list[{spelled}] = load({path})"
        else:
            text = f"save({path}, list({element}))\n"
            text += f"var {kept} = list({self.exact_value(shape, dtype)})\nload_into(&{kept}, {path})"
        self.scope.append(Name("exact", first, shape, dtype=dtype))
        return text
