"""Random TL that only moves elements, and so suits every element type: views, gathers, joins and stores."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from choices import Choices, Name, Shape, Size, count, halves, known, need, resized, rule, spell

Make = Callable[[Shape], str]  # an expression of the type at hand
Store = Callable[[str, Shape], str]  # a statement that stores in a place


class Layouts(Choices, ABC):
    @abstractmethod
    def index(self, size: Size) -> str: ...

    @abstractmethod
    def indices(self, shape: Shape, size: Size) -> str: ...

    @abstractmethod
    def mask(self, shape: Shape) -> str: ...

    @abstractmethod
    def condition(self) -> str: ...

    # ---- Expressions ----

    @rule(8)
    def layout_transpose(self, shape: Shape, make: Make) -> str:
        need(len(shape) > 1)
        order = self.random.sample(range(len(shape)), len(shape))
        return f"transpose({make(tuple(shape[order.index(k)] for k in range(len(shape))))}, {order})"

    @rule(2)
    def layout_reshape(self, shape: Shape, make: Make) -> str:
        need(shape)
        return f"reshape({make(shape[::-1] if self.chance(0.5) else (count(shape),))}, {spell(shape)})"

    @rule(1.5)
    def layout_broadcast(self, shape: Shape, make: Make) -> str:
        return f"broadcast_to({self.stretchable(shape, make)}, {spell(shape)})"

    def stretchable(self, shape: Shape, make: Make) -> str:
        axis = self.axis(shape)
        if len(shape) == 1 or self.chance(0.5):
            return make(shape[axis + 1 :])
        return f"{make(resized(shape, axis))}[{':, ' * axis}newaxis]"

    @rule(4)
    def layout_slice(self, shape: Shape, make: Make) -> str:
        axis, step = self.axis(shape), self.random.choice([1, 1, 2, 3])
        size = shape[axis]
        source = make(resized(shape, axis, Size(f"({size.text} * {step} + 2)", size.value * step + 2)))
        start = self.one_of("0", "1", f"{self.integer()} % 3")
        before = "..., " if axis == len(shape) - 1 else ":, " * axis
        return f"{source}[{before}{start}:{start} + {size.text} * {step}:{step}]"

    @rule(2)
    def layout_index(self, shape: Shape, make: Make) -> str:
        wide, axis = self.widen(shape, 1)
        return f"{make(wide)}[{':, ' * axis}{self.index(wide[axis])}]"

    @rule(3)
    def layout_gather(self, shape: Shape, make: Make) -> str:
        axis = self.axis(shape)
        size = self.size(resized(shape, axis), least=1)
        return f"{make(resized(shape, axis, size))}[{':, ' * axis}{self.indices((shape[axis],), size)}]"

    @rule(2)
    def layout_outer_gather(self, shape: Shape, make: Make) -> str:
        """Two index tensors that broadcast together."""
        axis = self.axis(shape[1:])
        rows, columns = shape[axis : axis + 2]
        need(rows.value and columns.value)
        subscripts = f"{self.indices((rows, known(1)), columns)}, {self.indices((columns,), rows)}"
        return f"{make((*shape[:axis], columns, rows, *shape[axis + 2 :]))}[{':, ' * axis}{subscripts}]"

    @rule(2)
    def layout_concat(self, shape: Shape, make: Make) -> str:
        axis = self.axis(shape)
        return f"concat(({', '.join(make(resized(shape, axis, half)) for half in halves(shape[axis]))}), axis: {axis})"

    @rule(3)
    def layout_stack(self, shape: Shape, make: Make) -> str:
        axis = self.axis(shape)
        need(shape[axis] in map(known, [1, 2, 3, 4]))
        parts = ", ".join(make(resized(shape, axis)) for _ in range(shape[axis].value))
        return f"stack(({parts},), axis: {axis})" if axis else f"[{parts}]"

    @rule(1)
    def layout_pad(self, shape: Shape, make: Make) -> str:
        axis = self.axis(shape)
        border, inside = halves(shape[axis])
        nothing = (known(0),) * len(shape)
        sides = self.random.sample([spell(nothing), spell(resized(nothing, axis, border))], 2)
        return f"pad({make(resized(shape, axis, inside))}, {', '.join(sides)})"

    @rule(2)
    def layout_reorder(self, shape: Shape, make: Make) -> str:
        axis = self.axis(shape)
        how = self.one_of("flip({}", f"roll({{}}, {self.integer()} - 2")
        return f"{how.format(make(shape))}, axis: {axis})"

    @rule(1.5)
    def layout_triangle(self, shape: Shape, make: Make) -> str:
        need(len(shape) > 1)
        return f"{self.one_of('tril', 'triu')}({make(shape)}, k: {self.integer()} % 3 - 1)"

    @rule(1)
    def layout_where(self, shape: Shape, make: Make) -> str:
        return f"where({self.mask(shape)}, {make(shape)}, {make(shape)})"

    @rule(1)
    def layout_conditional(self, shape: Shape, make: Make) -> str:
        return f"({self.condition()} ? {make(shape)} : {make(shape)})"

    # ---- Places ----

    def element_of(self, name: Name) -> tuple[str, Shape]:
        need(name.shape and count(name.shape).value)
        axes = self.random.randint(1, len(name.shape))
        return f"{name.text}[{', '.join(map(self.index, name.shape[:axes]))}]", name.shape[axes:]

    def slice_of(self, name: Name) -> tuple[str, Shape]:
        axes = self.axis(name.shape) + 1
        cuts = []
        for size in name.shape[:axes]:
            less, more = halves(size)
            cuts.append(
                self.random.choice([(f":{less.text}", less), (f"{less.text}:", more), ("::2", more), (":", size)])
            )
        subscripts, sizes = zip(*cuts, strict=True)
        return f"{name.text}[{', '.join(subscripts)}]", sizes + name.shape[axes:]

    @rule(8)
    def store_whole(self, name: Name, store: Store) -> str:
        return store(name.text, name.shape)

    @rule(10)
    def store_element(self, name: Name, store: Store) -> str:
        return store(*self.element_of(name))

    @rule(7)
    def store_slice(self, name: Name, store: Store) -> str:
        return store(*self.slice_of(name))

    @rule(6)
    def store_scatter(self, name: Name, store: Store) -> str:
        need(count(name.shape).value)
        first = self.axis(name.shape)
        end = self.random.randint(first + 1, len(name.shape))
        before, after = name.shape[:first], name.shape[end:]
        length = self.size(before + after)
        subscripts = ", ".join(self.indices((length,), size) for size in name.shape[first:end])
        return store(f"{name.text}[{':, ' * first}{subscripts}]", (*before, length, *after))

    @rule(3)
    def store_overlapping(self, name: Name, _: Store) -> str:
        """A view of a tensor is stored in that tensor."""
        axis = self.axis(name.shape)
        need(name.shape[axis].value)
        start = f"{name.text}[{':, ' * axis}"
        moves = [
            f"{start}1:] = {start}:-1]",
            f"{start}:-1] = {start}1:]",
            f"{start}:] = flip({name.text}, axis: {axis})",
        ]
        if name.shape[-2:] == name.shape[-1:] * 2:
            moves.append(f"{name.text}[:] = transpose({name.text})")
        return self.one_of(*moves)
