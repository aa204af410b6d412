"""What every rule of the generator rests on: shapes, the names in scope, and seeded choices among them."""

import functools
import math
import random
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

SIZES = [0, 1, 1, 2, 2, 3, 3, 3, 4, 5, 7, 8, 9, 15, 16, 17, 33]
LARGE_SIZES = [67, 130, 130, 257, 4099, 20011]  # for the tiles of a contraction, and for threads
MOST_ELEMENTS, MOST_LARGE_ELEMENTS = 300, 21000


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

    kind: str  # tensor, exact, integer, list, closure or counter
    text: str
    shape: Shape = ()  # of the index of a comprehension, its range
    mutable: bool = False
    dtype: str = ""  # of an exact tensor
    is_shared: bool = False  # it lies in a variable, so reading it is an effect


def known(value: int) -> Size:
    return Size(str(value), value)


def count(shape: Shape) -> Size:
    return Size("(" + " * ".join(size.text for size in shape or [known(1)]) + ")", math.prod(s.value for s in shape))


def halves(size: Size) -> tuple[Size, Size]:
    return Size(f"({size.text} / 2)", size.value // 2), Size(f"(({size.text} + 1) / 2)", (size.value + 1) // 2)


def resized(shape: Shape, axis: int, *sizes: Size) -> Shape:
    """With any number of sizes in place of one."""
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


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


@functools.cache
def rules_of(generator: type, family: str = "") -> dict[str, float]:
    """Their weights, by their names."""
    methods = {name: getattr(generator, name) for name in dir(generator) if name.startswith(family)}
    return {name: method.weight for name, method in methods.items() if hasattr(method, "weight")}


class Choices:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.prefix = f"p{seed}"
        self.float = "f64" if self.chance(0.8) else "f32"
        self.is_large = self.chance(0.06)
        longer = LARGE_SIZES if self.is_large else SIZES
        n, m, fixed, short = map(self.random.choice, [longer, SIZES, longer, [2, 3, 4]])
        self.run_time_sizes = [Size(f"{self.prefix}_n", n), Size(f"{self.prefix}_m", m)]
        self.sizes = [*self.run_time_sizes, known(fixed), known(short)]
        self.room = MOST_LARGE_ELEMENTS if self.is_large else MOST_ELEMENTS  # the elements that a tensor may have
        self.scope: list[Name] = []
        self.depth = 0  # how much deeper an expression may go
        self.pure = False
        self.names = 0
        self.constructs: Counter[str] = Counter()

    @contextmanager
    def setting(self, **values: object) -> Iterator[None]:
        """Gives attributes other values for a while."""
        before = {name: getattr(self, name) for name in values}
        vars(self).update(values)
        try:
            yield
        finally:
            vars(self).update(before)

    def within(self, names: list[Name], make: Callable[[], str]) -> str:
        """Makes text that sees more names, can change none outside, and has no effects."""
        outer = [Name(name.kind, name.text, name.shape, dtype=name.dtype) for name in self.scope if not name.is_shared]
        with self.setting(scope=outer + names, pure=True):
            return make()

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

    def choose(self, family: str, *arguments: object) -> Any:
        """Applies one of a family's rules. A rule that is unsuitable must say so before it changes anything."""
        rules = rules_of(type(self), family + "_")  # type: ignore[arg-type]
        while True:
            [name] = self.random.choices(list(rules), list(rules.values()))
            try:
                text = getattr(self, name)(*arguments)
            except Unsuitable:
                continue
            self.constructs[name] += 1
            return text

    def descend(self, family: str, leaves: str, *arguments: object) -> str:
        """An expression of a family, or one of its leaves if there is no depth left."""
        chosen = family if self.depth > 0 else leaves
        with self.setting(depth=self.depth - self.random.choice([1, 1, 2])):
            return self.choose(chosen, *arguments)

    def size(self, *beside: Shape, least: int = 0) -> Size:
        """One that there is room for beside each of some shapes."""
        taken = max((math.prod(max(size.value, 1) for size in shape) for shape in beside), default=1)
        return self.random.choice([s for s in self.sizes if least <= s.value <= self.room // taken] or [known(1)])

    def shape(self) -> Shape:
        shape = self.pick("tensor").shape
        if self.chance(0.4) and count(shape).value <= self.room:
            return shape
        shape = ()
        for _ in range(self.random.choice([0, 0, 1, 1, 2, 2, 2, 3])):
            shape += (self.size(shape),)
        return shape

    def widen(self, shape: Shape, least: int = 0) -> tuple[Shape, int]:
        """With one more axis, and which that is."""
        need(len(shape) < 4)
        axis = self.random.randint(0, len(shape))
        return (*shape[:axis], self.size(shape, least=least), *shape[axis:]), axis

    def axis(self, shape: Shape) -> int:
        need(shape)
        return self.random.randrange(len(shape))

    def number(self) -> str:
        return f"{self.random.uniform(0.1, 0.9):.3f}"

    def integer(self) -> str:
        names = [name.text for name in self.scope if name.kind == "integer"]
        return self.one_of(*names, *names, *(size.text for size in self.run_time_sizes), str(self.random.randrange(5)))
