"""Workloads whose time goes in nests of maps and in contractions."""

import math

from choices import Name, Shape, count, known, rule
from operands import Operands

# Round the widths of vectors and tiles, and the depths at which a sum is cut.
PRODUCT_SIZES = [1, 2, 3, 4, 5, 6, 7, 8, 9, 13, 16, 17, 24, 31, 33, 48, 50, 65, 70, 129, 260, 515, 1030, 2051, 4100]
MOST_OPERAND = 40000  # elements


class Nests(Operands):
    @rule(3)
    def workload_examples(self) -> None:
        """A comprehension of products, for batch. With a large enough intermediate it goes in blocks."""
        in_blocks = self.chance(0.2)
        examples = self.extent(
            *([128, 130, 132, 131] if in_blocks else self.usually([5, 12, 33, 64], [1])), hidden=0.15
        )
        self.widths = [self.extent(*self.usually([9, 12, 16, 17], [8], [5]), hidden=0.02) for _ in range(2)]
        if self.chance(0.2) and 8 < examples.value < 40:
            self.widths[0] = examples
        shape = self.usually((self.widths[0],), (known(3), self.widths[0]))
        row = self.one_of("i", "i", "i", f"{examples.text} - 1 - i", f"{self.positions((examples,), examples)}[i]")
        if self.chance(0.8):
            source = f"{self.operand(examples, *shape).text}[{row}]"
        else:
            source = f"{self.operand(shape[0], examples, *shape[1:]).text}[:, {row}]"

        self.lines.append("let model = |i| {")
        self.others = [Name("tensor", f"{self.operand(examples).text}[i]"), Name("tensor", f"({self.float}(i) / 99)")]
        rows = self.layers(self.product(self.let(source, shape), self.widths[1]), 1 if in_blocks else 3)
        if in_blocks:
            rows = self.product(rows, known(2100 // count(shape[:-1]).value))
        elif self.chance(0.2):
            own = self.operand(examples, rows.shape[-1], known(9), scale=0.3)
            rows = self.let(f"{rows.text} @ {own.text}[i]", (*rows.shape[:-1], known(9)))
        results = [f"mean({rows.text} ** 2)", f"{rows.text}[..., {self.usually('0', 'i % 2')}]"]
        self.lines.append(f"return {self.one_of(*results, *[rows.text] * (0 if in_blocks else 2))}\n}}")
        folded = self.one_of("{}", "{}", "mean({}, axis: 0)", self.usually("mean({})", "max({}, axis: 0)"))
        self.do(f"total += weigh({folded.format(f'[model(i) for i in 0..{examples.text}]')})")

    @rule(3)
    def workload_layers(self) -> None:
        """For split-rows, and the fusion of its blocks: a tall matrix or a batch of them, through small weights."""
        if self.chance(0.7):
            leading: Shape = (self.extent(*self.usually([1024, 1032, 1056, 1100], [1031], [1026])),)
            widths = self.random.choice([(16, 16), (3, 30), (13, 19), (31, 2), (17, 24)])
        else:
            leading = (self.extent(*self.usually([4, 5], [3])), self.extent(*self.usually([96, 97], [95])))
            widths = (27, self.random.choice([26, 32]))
        self.widths = [self.extent(width, hidden=0.03) for width in widths]
        self.others = [self.operand(*leading, self.widths[0])]
        rows = self.layers(self.product(self.others[0], self.widths[1]), 3)
        if len(leading) == 2 and self.chance(0.3):
            keys = f"{self.operand(leading[0], known(30), rows.shape[-1]).text}"
            rows = self.let(f"attention({rows.text}, {keys}, {self.formula(keys)})", rows.shape)
        if len(leading) == 1 and self.chance(0.3):
            self.do(f"total += cross_entropy({rows.text}, {self.positions(leading, rows.shape[1])})")
        else:
            self.weigh(rows)

    @rule(5)
    def workload_einsum(self) -> None:
        """On views. Most have work for several threads, and the rest are small enough to unroll."""
        least, most = self.random.choice([(8, 600), (600, 20000), (150000, 700000), (150000, 700000)])
        # The letters of the batch, of each operand's own axes, and of the sum.
        kinds = [self.one_of(*options.split(",")) for options in (",,,b", ",i,i,i,ih", ",j,j,j,jg", "k,k,k,kl")]
        batch, left, right, summed = kinds
        parts = [batch + left + summed, batch + summed + right, batch + left + right]
        parts = ["".join(self.random.sample(part, len(part))) if self.chance(0.5) else part for part in parts]
        while True:
            values = {letter: self.random.choice(PRODUCT_SIZES) for letter in "".join(kinds)}
            fits = all(math.prod(map(values.__getitem__, part)) <= MOST_OPERAND for part in parts)
            if fits and least <= math.prod(values.values()) <= most:
                break
            least -= least // 100  # a dot product cannot reach it
        sizes = {letter: self.extent(value, hidden=0.12) for letter, value in values.items()}
        first, second, shape = (tuple(sizes[letter] for letter in part) for part in parts)
        scale = math.prod(values[letter] for letter in summed) ** -0.5
        a, b = self.operand(*first, viewed=0.5), self.operand(*second, scale=scale, viewed=0.5)
        self.deliver(f'einsum("{parts[0]},{parts[1]}->{parts[2]}", {a.text}, {b.text})', shape)

    @rule(1)
    def workload_convolution(self) -> None:
        batch, height, width = self.extent(1, 2, 3), self.extent(5, 8, 13), self.extent(7, 12, 17)
        inputs, outputs = self.extent(1, 3, 8, 9), self.extent(1, 5, 8, 17, 33)
        window = [known(self.random.choice([1, 2, 3, 3])) for _ in range(2)]
        image, kernel = self.operand(batch, height, width, inputs), self.operand(*window, inputs, outputs, scale=0.2)
        options = f"stride: {self.random.randint(1, 2)}, padding: {self.random.randint(0, 2)}"
        result = self.let(self.formula(f"conv2d({image.text}, {kernel.text}, {options})"), ()).text
        self.do(f"total += weigh({self.one_of(result, f'avg_pool2d({result}, 2)')})")

    def deliver(self, text: str, shape: Shape) -> None:
        """Uses a result, which the back end may then write straight into another tensor."""
        if not shape or self.chance(0.6):
            self.weigh(self.let(self.formula(text), shape))
            return
        axis = self.axis(shape)
        target = self.operand(*shape[:axis], known(2), *shape[axis:]) if self.chance(0.6) else self.operand(*shape)
        place = f"[{':, ' * axis}{self.random.randrange(2)}]" * (target.shape != shape)
        target = self.let(target.text, target.shape, "var")
        self.do(f"{target.text}{place} {self.one_of('=', '+=', '-=')} {text}")
        self.weigh(target)

    @rule(5)
    def workload_folds(self) -> None:
        """Of operands that broadcast, with short or odd rows: for chunks, unrolling, layouts and a GPU's parts."""
        short, middling = [2, 3, 3, 4, 5, 7, 8, 12, 15], [16, 17, 33, 67]
        rest = self.extents([], [short], [middling], [middling, short], [middling, short], [short, short], hidden=0.12)
        length = self.random.randint(9000, 18000) // count(rest).value
        long = self.extent(length, math.ceil(length / 16) * 16, hidden=0.2)
        shape = self.usually((long, *rest), (*rest, long))

        operands = []
        for lacking in self.random.sample(range(-1, len(shape)), 2):
            operand = self.operand(*(size for axis, size in enumerate(shape) if axis != lacking), viewed=0.3)
            operands.append(operand.text + f"[{':, ' * lacking}newaxis]" * (lacking > 0))
        rows = self.let(self.costly(*operands), shape)
        rows = self.layers(rows, 1) if self.chance(0.4) else rows
        for _ in range(self.random.randint(1, 2)):
            folded = rows
            while folded.shape and (folded is rows or self.chance(0.5)):
                folded = self.fold(folded)
            self.deliver(folded.text, folded.shape)
        self.weigh(*[rows] * self.chance(0.2))

    def fold(self, source: Name) -> Name:
        rank = len(source.shape)
        axes = [rank - 1] if self.chance(0.4) else sorted(self.random.sample(range(rank), self.random.randint(1, rank)))
        terms = math.prod(source.shape[axis].value for axis in axes)
        folds = ["tanh(sum({0}, axis: {1}) / {2})", "mean({0}, axis: {1})", "logsumexp({0}, axis: {1}) / 9"]
        rarer = ["variance({0}, axis: {1})", "prod(1 + {0} / {2}, axis: {1})", "max({0}, axis: {1})"]
        text = self.one_of(*folds, *folds, *rarer).format(self.formula(source.text), axes, terms)
        return self.let(text, tuple(size for axis, size in enumerate(source.shape) if axis not in axes))
