"""Workloads whose time goes in loops: recurrences, tables, simulations and stencils."""

import math

from choices import Name, Size, known, rule
from operands import Operands

# From a cell of a table to others, which going by diagonals does or does not reach in the same order as the loops.
ORDERLY = [(-1, 0), (0, -1), (-1, -1), (-1, 0), (0, -1), (-2, 1), (1, 0), (0, 0), (0, 1), (1, 1), (2, -1)]
DISORDERLY = [(-1, 1), (-1, 2), (1, -1), (1, -2), (-2, 2)]

Points = list[tuple[str, list[int]]]  # of a stencil: each is a grid, and an offset along each axis


class Loops(Operands):
    @rule(4)
    def workload_recurrence(self) -> None:
        """For split-batch, sink-products and hoist-transposes. Equal sizes tempt them to take one axis for another."""
        batch = self.extent(*self.usually([8, 10, 16, 26, 32, 64], [6], [9]), hidden=0.03)
        least = math.isqrt((1 << 14) // batch.value) + 1
        width = batch if batch.value in (26, 32) else self.extent(least, least + 1, least + 3, hidden=0.03)
        trips = self.extent(*self.usually([8, 9, 16, 17, min(batch.value, 26)], [0], [3]), hidden=0.25)
        shape, self.widths = (batch, width), [width]
        states = [self.let(self.operand(*shape).text, shape, "var") for _ in range(self.random.randint(1, 2))]
        h, last = states[0].text, states[-1].text
        kept = self.let(f"zeros([{trips.text}, {batch.text}, {width.text}], dtype: {self.float})", (), "var")

        self.lines.append(f"for t in {self.usually(f'0..{trips.text}', f'range({trips.text} - 1, -1, -1)')} {{")
        self.others = [*states, Name("tensor", self.input_of_trip(trips, batch, width), shape)]
        rows = self.let(self.formula(self.product(states[0], width).text, self.others[-1].text), shape)
        rows = self.layers(rows, 2) if self.chance(0.7) else rows
        rows = rows if rows.shape == shape else self.product(rows, width)
        if len(states) > 1:
            self.do(f"{last} = {self.one_of(h, self.costly(last, rows.text))}")
        feedback = self.usually(last, "tanh(total)", f"{self.float}(t) / 9")
        self.lines.append(f"{h} = {self.costly(rows.text, feedback)}")
        for _ in range(self.random.randint(0, 2)):
            term = self.one_of(f"mean({self.formula(h)})", f"weigh({rows.text})", f"mean({h}[:, 1])")
            term = self.usually(term, f"mean({h}[1])", f"{h}[2, 3]", f"mean({h}[:4])", f"max(mean({h}, axis: 0))")
            self.do(f"total = {self.one_of('total', '0.8 * total')} + {term}")
        ending = self.usually("", f"{kept.text}[t] = {h}", "if t == 5 + len(args()) { break }")
        self.do(ending)
        self.lines.append("}")
        self.weigh(*states[: self.usually(2, 0)], *[kept] * (kept.text in ending))

    def input_of_trip(self, trips: Size, batch: Size, width: Size) -> str:
        if self.chance(0.15):
            return f"{self.operand(known(7), width).text}[{self.positions((trips, batch), known(7))}[t]]"
        if self.chance(0.3):
            return f"{self.operand(batch, trips, width).text}[:, t]"
        if self.chance(0.3):
            narrow = Name("tensor", f"{self.operand(trips, batch, known(5)).text}[t]", (batch, known(5)))
            return self.product(narrow, width).text
        return f"{self.operand(trips, batch, width).text}[{self.one_of('t', f'{trips.text} - 1 - t')}]"

    @rule(3)
    def workload_table(self) -> None:
        """For wavefront. A table has a border of two cells."""
        sizes = [self.extent(*self.usually([24, 25, 29, 33], [23], [1], [0]), hidden=0.25) for _ in "ij"]
        side = self.extent(max(size.value for size in sizes) + 4)
        tables = [self.let(self.operand(side, side).text, (), "var") for _ in range(self.random.choice([1, 1, 2]))]
        down, right, turn = (self.random.choice([1, 1, -1]) for _ in range(3))
        i = "i + 2" if down > 0 else f"{sizes[0].text} + 1 - i"
        j = "j + 2" if right > 0 else f"{sizes[1].text} + 1 - j"

        def cell(rows: int, columns: int) -> str:
            subscripts = [f"{i} + {rows * down}", f"{j} + {columns * right}"]
            if self.chance(0.02):
                subscripts = self.random.choice([subscripts[::-1], [i, "3"], ["3", j], [i, i]])
            return f"{self.random.choice(tables).text}[{', '.join(subscripts[::turn])}]"

        def neighbour() -> str:
            return cell(*self.random.choice(DISORDERLY if self.chance(0.07) else ORDERLY))

        matrix, vector = self.operand(side, side).text, self.operand(side).text
        self.lines.append(f"for i in 0..{sizes[0].text} {{")
        before = self.let(self.usually(f"{vector}[i]", f"{tables[0].text}[{i}, 3]"), ())
        self.lines.append(f"for j in 0..{self.usually(sizes[1].text, f'min(i, {sizes[1].text})')} {{")
        for k in range(self.random.randint(1, 2)):
            a, b, c = neighbour(), neighbour(), neighbour()
            choice = self.usually(f"where(i < j, {a}, {c})", f"(i < j ? {a} : {c})")
            first = self.one_of(a, a, f"min({a}, {c} + 0.013)", choice)
            value = self.costly(first, b, self.one_of(f"{matrix}[i, j]", f"{vector}[j]", before.text))
            self.do(f"{neighbour() if k and self.chance(0.5) else cell(0, 0)} {self.one_of('=', '=', '+=')} {value}")
        self.do(self.usually("", f"total = 0.9 * total + {neighbour()}"))
        self.lines.append("}\n}")
        self.weigh(*tables)

    @rule(3)
    def workload_simulation(self) -> None:
        """A loop in each iteration of a comprehension: for merge-reruns, scalarise, and arrays in a vector's lanes."""
        paths, trips = self.extent(7, 17, 67, 130, hidden=0.2), self.extent(3, 5, 9, hidden=0.2)
        width = self.extent(2, 3, 4, 5, 8, 16, 17)
        starts = self.operand(paths, width)
        # The reverse of a comprehension that reads columns is a scatter, and not a map.
        by_rows = self.chance(0.75)
        drive = f"{self.operand(paths, trips).text}[i, t]" if by_rows else f"{self.operand(trips, paths).text}[t, i]"
        self.lines.append(f"let simulate = |i| {{\nvar total = {self.float}(0)")
        state = self.let(f"{starts.text}[i]", (width,), "var")
        s, self.widths = state.text, [width] * (width.value < 5)
        self.others = [Name("tensor", drive), Name("tensor", "tanh(total)")]

        self.lines.append(f"for t in 0..{self.usually(trips.text, f'i % {trips.text}')} {{")
        rows = self.layers(state, 2)
        rows = rows if rows.shape == state.shape else self.product(rows, width)
        self.lines.append(f"{s} = {self.costly(rows.text, drive)}")
        element = f"{s}[{self.one_of('0', f't % {width.text}', f'(i + t) % {width.text}')}]"
        condition = self.one_of(f"{s}[1] > 0.317", "(i + t) % 3 == 0", "t == 2")
        change = f"{element} {self.one_of('=', '+=')} {self.formula(f'{s}[-1]', 'x[2]')}"
        self.do(self.one_of("", change, f"if {condition} {{ {self.one_of(change, change, 'break', 'continue')} }}"))
        self.do(f"total += 0.2 * {self.one_of(element, f'mean({s})')}")
        self.lines.append(f"}}\nreturn {self.one_of(f'{s} + total', f'total + {s}[0]')}\n}}")
        results = f"[simulate(i) for i in 0..{paths.text}]"
        self.do(f"total += {self.one_of('weigh', 'weigh', 'mean')}({results})")

    @rule(3)
    def workload_stencil(self) -> None:
        """For a vector loop's interior, and updates in place that must not see their own results."""
        by_element = self.chance(0.2)
        sides = [[[259, 1030]], [[5, 18], [35, 67]]]
        if not by_element:
            sides = [[[67, 8195, 9001]], [[67, 70], [129, 130]], [[1031], [7, 10]], [[9, 18], [19], [33, 34]]]
        shape = self.extents(*sides, hidden=0.2)
        grids = [self.let(self.operand(*shape).text, shape, "var") for _ in range(self.random.randint(1, 2))]
        reach = self.random.randint(1, 2)
        self.lines.append(f"for _ in 0..{self.extent(1, 2, 3, hidden=0.3).text} {{")
        for grid in grids:
            points = [
                (self.random.choice(grids).text, [self.random.randint(-reach, reach) for _ in shape])
                for _ in range(self.random.randint(2, 4))
            ]
            self.do((self.update_by_element if by_element else self.update_by_slices)(grid, points, reach))
        self.lines.append("}")
        self.weigh(*grids)

    def update_by_element(self, grid: Name, points: Points, reach: int) -> str:
        axes = list(zip("ij", grid.shape, strict=False))
        reads = [f"{source}[{', '.join(map('{} + {}'.format, 'ij', at))}]" for source, at in points]
        tests = [self.one_of(f"{k} >= {reach}", f"{reach - 1} < {k}", f"{k} > {reach}") for k, _ in axes]
        tests += [self.one_of(f"{k} < {size.text} - {reach}", f"{k} + {reach} < {size.text}") for k, size in axes]
        edge = self.one_of("0.3", f"{grid.text}[{', '.join(k for k, _ in axes)}]")
        clauses = ", ".join(f"{k} in 0..{size.text}" for k, size in axes)
        is_inside = self.one_of(" && ", " && ", " & ").join(f"({test})" for test in tests)
        return f"{grid.text} = [{is_inside} ? {self.costly(*reads)} : {edge} for {clauses}]"

    def update_by_slices(self, grid: Name, points: Points, reach: int) -> str:
        steps = [self.usually(1, 2, 3) for _ in grid.shape]

        def inside(source: str, at: list[int]) -> str:
            cuts = zip(grid.shape, at, steps, strict=True)
            return f"{source}[{', '.join(f'{reach + d}:{size.text} - {reach - d}:{step}' for size, d, step in cuts)}]"

        def shifted(source: str, at: list[int]) -> str:
            if self.chance(0.5):
                return f"roll({source}, {at[0]}, axis: {self.axis(grid.shape)})"
            border = [reach] * len(at)
            cuts = ", ".join(f"{reach + d}:{size.text} + {reach + d}" for size, d in zip(grid.shape, at, strict=True))
            return f"pad({source}, {border}, {border})[{cuts}]"

        if self.chance(0.3):
            return f"{grid.text} = {self.costly(*(shifted(*point) for point in points))}"
        value = self.costly(*(inside(*point) for point in points))
        return f"{inside(grid.text, [0] * len(steps))} {self.one_of('=', '+=')} {value}"
