"""Follows a Markdown page in this folder. A block that names a file is saved, and a `console` block is replayed."""

import re
import subprocess
import sys
from pathlib import Path

BLOCK = re.compile(r"^```(\w*) ?(\S*)\n(.*?)^```\n", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (.*)\n((?:[^$].*\n)*)", re.MULTILINE)


def main() -> int:
    commands = 0
    for language, file, text in BLOCK.findall(Path(sys.argv[1]).read_text(encoding="utf-8")):
        if file:
            Path(file).write_text(text, encoding="utf-8")
        for command, expected in COMMAND.findall(text) if language == "console" else []:
            commands += 1
            line = re.sub(r"^python3\b", sys.executable, command)
            run = subprocess.run(line, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8")
            if run.returncode != 0 or run.stdout != expected:
                print(f"$ {command}\nprints\n{run.stdout}and should print\n{expected}")
                return 1
    return 0 if commands else 1


if __name__ == "__main__":
    sys.exit(main())
