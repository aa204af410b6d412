"""Prints the group counts of each function in a manifest, and how many buffers it has."""

import json
import sys
from pathlib import Path

for function in json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))["functions"]:
    groups = [dispatch["groups"] for dispatch in function["dispatches"]]
    print(f"{function['name']}: groups {groups} buffers {len(function['buffers'])}")
