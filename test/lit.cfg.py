"""Configures lit. docs/testing.md says how to run and write tests."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

config, lit_config = globals()["config"], globals()["lit_config"]

tests = Path(__file__).resolve().parent
root = tests.parent
build = root / lit_config.params.get("build", "build")
variant = lit_config.params.get("variant", "")  # a build inside that one, whose tfcc is tested instead
llvm_config = lit_config.params.get("llvm_config", "llvm-config-22")
llvm_tools = subprocess.check_output([llvm_config, "--bindir"], text=True).strip()
everything = "all" in lit_config.params

sys.path.insert(0, str(tests))
from _programs import TestFormat  # noqa: E402

config.name = "tfcc"
config.suffixes = [".tl", ".tir", ".ll", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(tests)
config.test_exec_root = str(build / "test")
(build / "test").mkdir(parents=True, exist_ok=True)
config.test_format = TestFormat(build / variant / "bin/tfcc", everything, lit_config.params.get("flags"))

config.environment["PATH"] = os.pathsep.join([str(build / variant / "bin"), llvm_tools, config.environment["PATH"]])
config.environment |= {name: value for name, value in os.environ.items() if name.startswith(("VK_", "VKD3D_"))}
config.environment["TFCC_DXIL_DEVICE"] = lit_config.params.get("dxil_device", "executor")
config.substitutions += [
    ("%root", str(root)),
    ("%build", str(build)),
    ("%python", lit_config.params.get("python", "/usr/bin/python3")),  # the one that sees Debian's packages
]
config.available_features.add(platform.machine())
if shutil.which("dxv"):
    config.available_features.add("dxv")
if variant:
    config.available_features.add(variant)
if ptxas := shutil.which("ptxas"):
    config.available_features.add("cuda-toolkit")
    config.substitutions.append(("%cuda", str(Path(ptxas).resolve().parent.parent)))
if everything:
    config.available_features.add("all")
