"""Workloads that reach their operands through subscripts: element by element, or by gathers and scatters."""

from choices import Shape, Size, count, known, rule, spell
from operands import Operands

Ranges = dict[str, Size]  # of the indices in scope


class Subscripts(Operands):
    def subscript(self, index: str, size: Size, is_spacious: bool) -> str:
        """For an axis of the index's size, or of more than twice that."""
        if is_spacious:
            return self.one_of(index, f"{index} + 1", f"2 * {index}", f"2 * {index} + 1", f"{index} / 2")
        if self.chance(0.8):
            return index
        return self.one_of("0", f"{size.text} - 1 - {index}", f"{self.positions((size,), size)}[{index}]")

    def reads(self, ranges: Ranges) -> list[str]:
        """Of elements of one new tensor, whose last axis may be short."""
        axes = list(ranges.items())
        axes = self.random.sample(axes, len(axes)) if self.chance(0.3) else axes
        axes = [axis for axis in axes if self.chance(0.75)] or axes[-1:]
        spacious = axes[0][0] if self.chance(0.2) else ""
        shape = [Size(f"(2 * {s.text} + 1)", 2 * s.value + 1) if index == spacious else s for index, s in axes]
        short = [known(self.random.choice([2, 3, 5, 9]))] * self.chance(0.4)
        tensor = self.operand(*shape, *short).text
        elements = []
        for _ in range(self.random.randint(1, 2)):
            subscripts = [self.subscript(index, size, index == spacious) for index, size in axes]
            subscripts += [str(self.random.randrange(size.value)) for size in short]
            elements.append(f"{tensor}[{self.one_of(', ', ', ', '][').join(subscripts)}]")
        return elements

    def term(self, ranges: Ranges) -> str:
        reads = [*self.reads(ranges), *self.reads(ranges)]
        self.random.shuffle(reads)
        if self.chance(0.15):
            index = self.random.choice(list(ranges))
            condition = self.one_of(f"{index} % 3 == 0", f"{index} > 2", f"{index} != {next(iter(ranges))}")
            return f"({condition} ? {self.formula(*reads)} : {self.one_of('0.3', reads[0])})"
        return self.one_of(self.formula(*reads), self.costly(*reads))

    @rule(5)
    def workload_elements(self) -> None:
        """Nested comprehensions of scalars: for the reverse of a map, and for loads at every stride."""
        sides = [[5, 67, 2500]], [[3, 17, 67], [4, 17, 33]], [[9, 17], [3, 8, 17], [2, 9]], [[2, 3], [515]]
        ranges = dict(zip("ijk", self.extents(*sides, hidden=0.2), strict=False))
        text = self.term(ranges)
        while ranges:
            index, size = ranges.popitem()
            fold = self.one_of("", "mean", "mean", self.usually("", "max"))
            text = f"{fold}([{text} for {index} in 0..{size.text}]{', axis: 0' * bool(fold)})"
            if ranges and self.chance(0.6):
                text = self.formula(*self.random.sample([text, self.reads(ranges)[0]], 2))
        self.do(f"total += weigh({text})")

    @rule(3)
    def workload_neighbours(self) -> None:
        """A stencil as a comprehension, over the interior or wrapped round, whose reads `batch` turns into slices."""
        sides = [[5, 18, 300]], [[3, 6, 19], [4, 18, 35]], [[3, 5], [4, 9], [19]]
        ranges = dict(zip("ijk", self.extents(*sides, hidden=0.15), strict=False))
        margins = {index: self.random.choice([0, 0, 1, 1]) for index in ranges}
        axes = list(ranges) if self.chance(0.7) else self.random.sample(list(ranges), len(ranges))
        short = [known(self.random.choice([2, 3]))] * self.chance(0.3)
        grid = self.operand(*(ranges[index] for index in axes), *short, viewed=0.2).text

        def near(index: str) -> str:
            step, size = self.random.randint(-1, 1), ranges[index].text
            if margins[index]:
                return self.usually(f"{index} + {step}", f"{step} + {index}", f"{index} - 1:{index} + 2", "1")
            return self.usually(f"({index} + {step}) % {size}", index, f"({index} - 7) % {size}", f"{index} % 2")

        def read() -> str:
            subscripts = ", ".join(map(near, axes))
            return f"mean(sin({grid}[{subscripts}]))" if ":" in subscripts else f"{grid}[{subscripts}]"

        cell = self.formula(*(read() for _ in range(self.random.randint(1, 3))), *["x[2]"] * self.chance(0.3))
        clauses = ", ".join(f"{k} in {margins[k]}..{size.text} - {margins[k]}" for k, size in ranges.items())
        self.do(f"total += {self.one_of('weigh', 'weigh', 'mean')}([{cell} for {clauses}])")

    @rule(3)
    def workload_sums_of_products(self) -> None:
        """In the spellings between which `choose-products` chooses."""
        n, m, depth = (self.extent(*self.usually([33, 40], [7], [8]), hidden=0.08) for _ in range(3))
        a, b = self.operand(n, depth, viewed=0.2).text, self.operand(m, depth, scale=0.2, viewed=0.2).text
        filters, picks = self.operand(known(3), depth, m, scale=0.1).text, self.positions((n, m), m)
        spellings = [
            f"[sum(u * v) for u in {a}, v in {b}]",
            f"[sum({a}[i:i + 3] * {filters}[:, :, f]) for i in 0..{n.text} - 2, f in 0..{m.text}]",
            f"[mean({filters}[:, :, f] * {a}[i - 1:i + 2]) for f in 0..{m.text}, i in 1..{n.text} - 1]",
            f"sum({a}[:, newaxis] * {b}, axis: {self.usually('2', '1', '[0, 2]')})",
            f"sum(transpose({a})[:, :, newaxis] * transpose({b})[:, newaxis], axis: 0)",
            f'einsum("nd,nkd->{self.one_of("nk", "kn", "n")}", {a}, {b}[{picks}])',
            f'einsum("nqd,nkd->nqk", {a}[:, newaxis], {b}[{picks}])',
            f'einsum("nkd,nk->{self.one_of("nd", "dn", "dkn")}", {b}[{picks}], {a} @ transpose({b}))',
        ]
        self.do(f"total += weigh({self.formula(self.one_of(*spellings))})")

    @rule(3)
    def workload_scan(self) -> None:
        """A long loop of scalars, for distribute: some of its work does not depend on earlier trips."""
        trips, bins = self.extent(*self.usually([64, 65, 333, 2500], [63], [1]), hidden=0.3), self.extent(5, 40)
        out, counts = (self.let(self.operand(size).text, (size,), "var") for size in (trips, bins))
        state = self.let("x[1]", (), "var")
        where = f"{counts.text}[{self.positions((trips,), bins)}[i]]"
        span = self.usually(f"0..{trips.text}", f"1..{trips.text}", f"range({trips.text} - 1, -1, -1)")
        self.lines.append(f"for i in {span} {{")
        for _ in range(self.random.randint(1, 3)):
            fed_back = self.usually("x[0]", state.text, where, f"{out.text}[i / 2]")
            term = self.let(self.costly(self.term({"i": trips}), fed_back), ()).text
            uses = [f"total += {term} / 64", f"{state.text} = 0.8 * {state.text} + {term}", f"{where} += {term} / 64"]
            uses += [f"{where} = {term}", f"{out.text}[i] = {self.formula(term, state.text)}"]
            use = self.one_of(*uses)
            self.do(self.usually(use, f"if i % 5 > 1 {{ {use} }}", f"{use}\nif i == 70 {{ break }}"))
        self.lines.append("}")
        self.weigh(out, counts, state)

    @rule(3)
    def workload_gather(self) -> None:
        """Its derivative is a scatter, which is cut into parts if it is long enough."""
        entries = self.extent(*self.usually([7, 40, 61], [1], [257]), hidden=0.03)
        row: Shape = self.random.choice([(), (self.extent(3, 4),), *[(self.extent(16, 33, 67),)] * 3])
        by_element = self.chance(0.7 if count(row).value > 4 else 0.2)
        elements = self.random.choice([9000, 40000, 50000]) if count(row).value > 4 or not by_element else 1500
        reads = self.extent(elements // count(row).value + self.random.randrange(9))
        tables = [self.operand(entries, *row) for _ in range(2)]
        each = "[i]" * by_element
        rows = [f"{self.random.choice(tables).text}[{self.positions((reads,), entries)}{each}]" for _ in range(2)]
        value = self.costly(*rows, *[self.operand(reads, *row).text + each] * self.chance(0.3))
        if by_element:
            value = f"[{value} for i in 0..{reads.text}]"
        if self.chance(0.6):
            self.do(f"total += {self.one_of('weigh', 'mean')}({value})")
            return
        values, bins = self.let(value, (reads, *row)).text, self.positions((reads,), entries)
        target = self.let(f"zeros({spell((entries, *row))}, dtype: {self.float})", (), "var")
        share = f"{entries.value / reads.value:.2g}"
        store = self.one_of("= ", f"+= {share} * ", f"-= {share} * ")
        if reads.value < 2000 and self.chance(0.4):
            self.do(f"for i in 0..{reads.text} {{ {target.text}[{bins}[i]] {store}{values}[i] }}")
        else:
            self.do(f"{target.text}[{bins}] {store}{values}")
        self.weigh(target)
