"""Random float expressions, whose values stay moderate and whose kinks lie at unlikely places."""

from choices import Name, Shape, Size, count, known, need, rule, spell
from exact import ELEMENT_TYPES, Exact
from marked import part

# Each takes any real number.
UNARY = """-{0};abs({0} + 0.013);relu({0} + 0.013);sin({0});cos({0});tanh({0});atan({0});erf({0});sigmoid({0})
exp(sin({0}));expm1(cos({0}));log(1.5 + sin({0}));log1p({0} ** 2);sqrt(1 + {0} ** 2);rsqrt(1 + {0} ** 2)
tan(sin({0}));asin(0.8 * sin({0}));acos(0.8 * cos({0}));sinh(sin({0}));cosh(sin({0}));softplus({0});gelu({0});silu({0})
sin(floor({0} + 0.213));sin(ceil({0} + 0.213));sin(round({0} + 0.213));sign({0} + 0.213);({0} + 0.213) % 1.37
clamp({0}, -0.613, 0.717);sin({0}) ** 3;stop_gradient(sign({0} + 0.213));0.5 * {0};{0} / 3;1 - {0}"""
BINARY = """{0} + {1};{0} + {1};{0} - {1};{0} * sin({1});tanh({0}) * {1};0.3 * {0} * {1};{0} / (1.5 + sin({1}))
max({0}, {1} + 0.013);min({0}, {1} + 0.013);atan2({0}, 1.5 + sin({1}));(1.5 + sin({0})) ** cos({1})"""
# Each takes a matrix that is near the identity, and a vector.
ALGEBRA = (
    "solve({0}, {1});solve_triangular({0}, {1});inv({0}) @ {1};cholesky({0}) @ {1};det({0}) * {1};logdet({0}) + {1}"
)


def damped(text: str, terms: Size) -> str:
    """A sum of so many terms, scaled so that it stays moderate."""
    return f"({min(0.3, 3 / max(terms.value, 1)):.2g} * {text})"


def leading(name: Name, shape: Shape) -> Shape:
    """The axes to index for an element of this shape; none if there is no such element."""
    extra = max(len(name.shape) - len(shape), 0)
    return name.shape[:extra] if name.shape[extra:] == shape and count(name.shape[:extra]).value else ()


class Expressions(Exact):
    def tensor(self, shape: Shape) -> str:
        simplest = f"ramp({spell(shape)}, {self.float})" if shape else f"{self.float}(0.5)"
        return part(self.descend("tensor", "leaf", shape), simplest)

    # ---- Leaves ----

    @rule(30)
    def leaf_name(self, shape: Shape) -> str:
        return self.pick("tensor", lambda name: name.shape == shape).text

    @rule(6)
    def leaf_element(self, shape: Shape) -> str:
        name = self.pick("tensor", lambda name: leading(name, shape))
        return f"{name.text}[{', '.join(map(self.index, leading(name, shape)))}]"

    @rule(60)
    def leaf_own_element(self, shape: Shape) -> str:
        """One that the index of a comprehension picks, as it is."""
        index = self.pick("integer", lambda name: name.shape)
        name = self.pick("tensor", lambda name: index.shape[0] in leading(name, shape))
        subscripts = [index.text if (size,) == index.shape else self.index(size) for size in leading(name, shape)]
        return f"{name.text}[{', '.join(subscripts)}]"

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
        name = self.pick("tensor", lambda name: count(name.shape).value <= self.room)
        scalar = damped(f"sum({name.text})", count(name.shape)) if name.shape else name.text
        return f"(squash({scalar} + 1.3) * ramp({spell(shape)}, {self.float}))" if shape else f"squash({scalar})"

    # ---- Element by element ----

    @rule(14)
    def tensor_unary(self, shape: Shape) -> str:
        return f"({self.template(UNARY).format(self.tensor(shape))})"

    @rule(16)
    def tensor_binary(self, shape: Shape) -> str:
        return f"({self.template(BINARY).format(self.tensor(shape), self.tensor(shape))})"

    @rule(4)
    def tensor_broadcast(self, shape: Shape) -> str:
        operands = [self.stretchable(shape, self.tensor), self.tensor(shape)]
        return f"({self.template(BINARY).format(*self.random.sample(operands, 2))})"

    @rule(1)
    def tensor_masked_log(self, shape: Shape) -> str:
        return f"masked_log({self.tensor(shape)})"

    @rule(20)
    def tensor_layout(self, shape: Shape) -> str:
        return self.choose("layout", shape, self.tensor)

    @rule(4)
    def tensor_exact(self, shape: Shape) -> str:
        with self.setting(depth=self.depth + 1):
            exact = self.exact(shape, self.one_of(*ELEMENT_TYPES))
        return f"({self.tensor(shape)} * ({self.float}({exact} % 7) + 1) / 7)"

    @rule(5)
    def tensor_conversion(self, shape: Shape) -> str:
        need(self.float == "f32")
        other = self.one_of("f64", "f16", "bf16")

        def make(shape: Shape) -> str:
            return f"{other}(tanh({self.tensor(shape)}))"

        source = self.choose("layout", shape, make) if self.chance(0.5) else make(shape)
        return f"({1 if other == 'f64' else 0.01} * f32(sin({source})))"

    @rule(0.5)
    def tensor_random(self, shape: Shape) -> str:
        need(shape)
        key = f", key: {self.integer()}" if self.pure or self.chance(0.5) else ""
        numbers = f"{self.one_of('uniform', 'normal')}({spell(shape)}, dtype: {self.float}{key})"
        return f"({self.tensor(shape)} * {numbers})"

    @rule(1)
    def tensor_extern(self, shape: Shape) -> str:
        need(not shape)
        return f"{self.float}(asinh(f64({self.tensor(shape)})))"

    # ---- Along axes ----

    @rule(6)
    def tensor_reduction(self, shape: Shape) -> str:
        how = self.one_of("sum", "sum", "sum", "prod", "mean", "max", "min", "logsumexp", "variance")
        wide, axis = self.widen(shape, 0 if how in ("sum", "prod") else 1)
        source = f"cos({self.tensor(wide)})" if how == "prod" else self.tensor(wide)
        text = f"{how}({source}, axis: {axis})"
        return damped(text, wide[axis]) if how == "sum" else text

    @rule(2)
    def tensor_total(self, shape: Shape) -> str:
        need(not shape)
        source = self.shape()
        return damped(f"sum({self.tensor(source)})", count(source))

    @rule(1)
    def tensor_centred(self, shape: Shape) -> str:
        need(len(shape) > 1 and count(shape).value)
        axes = sorted(self.random.sample(range(len(shape)), self.random.randint(1, 2)))
        return f"({self.tensor(shape)} - 0.7 * mean({self.tensor(shape)}, axis: {axes}, keepdims: true))"

    @rule(2)
    def tensor_along_axis(self, shape: Shape) -> str:
        axis = self.axis(shape)
        need(shape[axis].value)
        how = self.one_of("cumsum", "sort", "softmax", "log_softmax")
        text = f"{how}({self.tensor(shape)}, axis: {axis})"
        return damped(text, shape[axis]) if how == "cumsum" else text

    @rule(6)
    def tensor_contraction(self, shape: Shape) -> str:
        if shape and self.chance(0.6):
            inner = self.size(shape[:-1], shape[-1:])
            return damped(f"({self.tensor((*shape[:-1], inner))} @ {self.tensor((inner, shape[-1]))})", inner)
        need(len(shape) < 4)
        letters = "abc"[: len(shape)]
        sizes = dict(zip(letters, shape, strict=True)) | {"k": self.size(shape)}
        parts = [["k"], ["k"]]
        for letter in letters:
            for side in self.random.choice([[0], [1], [0, 1]]):
                parts[side].insert(self.random.randint(0, len(parts[side])), letter)
        operands = ", ".join(self.tensor(tuple(sizes[letter] for letter in side)) for side in parts)
        return damped(f'einsum("{",".join(map("".join, parts))}->{letters}", {operands})', sizes["k"])

    # ---- The standard modules ----

    @rule(1)
    def tensor_convolution(self, shape: Shape) -> str:
        need(len(shape) == 2 and count(shape).value)
        stride, inputs, outputs = (known(self.random.randint(1, most)) for most in (2, 2, 3))
        image = self.tensor((*(count((size, stride)) for size in shape), inputs))
        kernel = self.tensor((known(3), known(3), inputs, outputs))
        return f"(0.2 * conv2d({image}[newaxis], {kernel}, stride: {stride.text}, padding: 1)[0, :, :, -1])"

    @rule(0.7)
    def tensor_pooling(self, shape: Shape) -> str:
        need(len(shape) == 2 and count(shape).value)
        image = self.tensor(tuple(count((size, known(2))) for size in shape))
        return f"{self.one_of('max', 'avg')}_pool2d({image}[newaxis, :, :, newaxis], 2)[0, :, :, 0]"

    @rule(0.5)
    def tensor_layer_norm(self, shape: Shape) -> str:
        need(shape and shape[-1].value)
        return f"layer_norm({self.tensor(shape)}, {self.tensor(shape[-1:])}, {self.tensor(())}, eps: 0.1)"

    @rule(0.6)
    def tensor_cross_entropy(self, shape: Shape) -> str:
        need(not shape)
        rows = self.size(least=1)
        classes = self.size((rows,), least=1)
        return f"cross_entropy({self.tensor((rows, classes))}, {self.indices((rows,), classes)})"

    @rule(0.5)
    def tensor_attention(self, shape: Shape) -> str:
        need(len(shape) > 1 and 0 < count(shape).value * shape[-2].value <= 10 * self.room)
        return f"attention({', '.join(self.tensor(shape) for _ in 'qkv')}, causal: {self.one_of('true', 'false')})"

    @rule(1.5)
    def tensor_linear_algebra(self, shape: Shape) -> str:
        need(len(shape) == 1 and 1 <= shape[0].value <= 5)
        matrix = f"(0.15 * sin({self.tensor(shape * 2)}) + eye({shape[0].text}, dtype: {self.float}))"
        return f"({self.template(ALGEBRA).format(matrix, self.tensor(shape))})"

    # ---- Comprehensions, closures and derivatives ----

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
            names = [Name("integer", self.fresh("i"), (size,)) for size in sizes]
            clauses = [f"{index.text} in 0..{size.text}" for index, size in zip(names, sizes, strict=True)]
        iterations = max(count(shape[: len(clauses)]).value, 1)
        with self.setting(room=max(self.room // iterations, 4), depth=min(self.depth, 1 if iterations > 300 else 3)):
            body = self.within(names, lambda: self.tensor(shape[len(clauses) :]))
        return f"[{body} for {', '.join(clauses)}]"

    @rule(8)
    def tensor_closure_call(self, shape: Shape) -> str:
        return f"{self.pick('closure', lambda name: name.shape == shape).text}({self.tensor(shape)})"

    def closure(self, parameter: Shape, result: Shape) -> str:
        name = self.fresh("t")
        body = self.within([Name("tensor", name, parameter)], lambda: self.tensor(result))
        return f"|{name}| {body} * cos{damped(f'sum({name})', count(parameter))}"

    @rule(0.7)
    def tensor_nested_grad(self, shape: Shape) -> str:
        return f"tanh(grad({self.closure(shape, ())})({self.tensor(shape)} + 0.21))"

    @rule(0.5)
    def tensor_nested_jvp(self, shape: Shape) -> str:
        source = self.shape()
        return f"tanh(jvp({self.closure(source, shape)}, {self.tensor(source)} + 0.21, {self.tensor(source)})[1])"

    @rule(0.5)
    def tensor_nested_vjp(self, shape: Shape) -> str:
        result = self.shape()
        return f"tanh(vjp({self.closure(shape, result)}, {self.tensor(shape)} + 0.21)[1]({self.tensor(result)}))"

    @rule(0.5)
    def tensor_jacobian(self, shape: Shape) -> str:
        need(len(shape) == 2 and shape[0].value < 6)
        return f"tanh(jacobian({self.closure(shape[1:], shape[:1])})({self.tensor(shape[1:])} + 0.21))"
