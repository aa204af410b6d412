"""Program text in which each part says what could stand in its place, and the reduction that this allows."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

OPEN, BAR, CLOSE = "«", "¦", "»"


def part(text: str, simplest: str = "") -> str:
    """Parts with the same `simplest` text can replace one another."""
    return f"{OPEN}{unmarked(simplest)}{BAR}{text}{CLOSE}"


def unmarked(marked: str) -> str:
    return re.sub(f"{OPEN}[^{BAR}]*{BAR}|{CLOSE}", "", marked)


def render(marked: str) -> str:
    """The plain text, indented."""
    lines, depth = [], 0
    for line in unmarked(marked).splitlines():
        if line:
            lines.append("  " * (depth - line.startswith("}")) + line + "\n")
            depth += line.count("{") - line.count("}")
    return "".join(lines)


@dataclass
class Span:
    start: int
    end: int
    simplest: str


def spans(marked: str) -> list[Span]:
    """In order of their starts."""
    found: list[Span] = []
    unclosed: list[int] = []
    for match in re.finditer(f"{OPEN}([^{BAR}]*){BAR}|{CLOSE}", marked):
        if match[0] == CLOSE:
            found[unclosed.pop()].end = match.end()
        else:
            unclosed.append(len(found))
            found.append(Span(match.start(), 0, match[1]))
    return found


def replacements(marked: str, span: Span, later: list[Span]) -> Iterator[str]:
    """The simplest text, and then the outermost parts of the same kind within."""
    yield span.simplest
    end = span.start
    for inner in later:
        if end <= inner.start < span.end and inner.simplest == span.simplest:
            yield marked[inner.start : inner.end]
            end = inner.end


def reduce(marked: str, still_fails: Callable[[str], bool]) -> str:
    """Replaces parts until none can be."""
    tried = set()
    while True:
        before, position = marked, 0
        while position < len(parts := spans(marked)):
            span = parts[position]
            for text in replacements(marked, span, parts[position + 1 :]):
                smaller = marked[: span.start] + text + marked[span.end :]
                if smaller not in tried and still_fails(smaller):
                    marked = smaller
                    break
                tried.add(smaller)
            else:
                position += 1
        if marked == before:
            return marked
