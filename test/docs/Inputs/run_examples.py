"""Runs each `tl` block of a Markdown page, and compares what it prints with the `output` block that follows."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLE = re.compile(r"^```tl\n(.*?)^```\n(?:```output\n(.*?)^```\n)?", re.MULTILINE | re.DOTALL)


def main() -> int:
    page = Path(sys.argv[1])
    text = page.read_text(encoding="utf-8")
    examples = list(EXAMPLE.finditer(text))
    failed = 0
    for example in examples:
        source, expected = example.groups()
        with tempfile.TemporaryDirectory() as scratch:
            command = ["tfcc", "-", "-Werror", *sys.argv[2:]]
            run = subprocess.run(command, input=source, cwd=scratch, capture_output=True, encoding="utf-8", check=False)
        if run.returncode != 0 or run.stdout != expected:
            failed += 1
            line = text.count("\n", 0, example.start()) + 1
            print(f"{page}:{line}: the example prints\n{run.stdout}{run.stderr}and should print\n{expected}")
    return 1 if failed or not examples else 0


if __name__ == "__main__":
    sys.exit(main())
