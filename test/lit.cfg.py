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
    (
        "%d3d12_stand_in",  # builds it, and has the test's later commands use it
        f"rm -rf %t && mkdir %t && ln -s libd3d12.so %t/libdxcore.so && cc -shared -fPIC -I{root} -I/usr/include/wsl/stubs "
        "%S/Inputs/d3d12_stand_in.c -o %t/libd3d12.so && export LD_LIBRARY_PATH=%t TFCC_DXIL_DEVICE=d3d12",
    ),
    ("%python", lit_config.params.get("python", "/usr/bin/python3")),  # the one that sees Debian's packages
]
config.available_features.add(platform.machine())
if shutil.which("dxv"):
    config.available_features.add("dxv")
on_d3d12 = config.environment | {"TFCC_DXIL_DEVICE": "d3d12"}
probe = [build / "bin/tfcc", tests / "runtime/devices/Inputs/probe.tl", "-device=dxil"]
if subprocess.run(probe, env=on_d3d12, capture_output=True, check=False).returncode == 0:
    config.available_features.add("d3d12")
if variant:
    config.available_features.add(variant)
if ptxas := shutil.which("ptxas"):
    config.available_features.add("cuda-toolkit")
    config.substitutions.append(("%cuda", str(Path(ptxas).resolve().parent.parent)))
if everything:
    config.available_features.add("all")
