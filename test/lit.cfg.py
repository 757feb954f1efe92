# ruff: noqa: F821
import os
import shutil

import lit.formats

config.name = "Trigon"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".tg", ".test"]
config.excludes = ["Inputs", "python"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(config.trigon_build_dir, "test")

tools = [os.path.join(config.trigon_build_dir, "bin"), config.llvm_tools_dir]
config.environment["PATH"] = os.pathsep.join([*tools, os.environ["PATH"]])
config.environment["TRIGON_CACHE"] = "off"
for name in "ASAN_OPTIONS", "UBSAN_OPTIONS", "TRIGON_CPU":
    if name in os.environ:
        config.environment[name] = os.environ[name]
# Programs that are not ours load our libraries, which may need ASan's runtime.
config.environment["LD_PRELOAD"] = os.environ.get("TRIGON_PRELOAD", "")
config.substitutions += [
    ("%{source}", config.trigon_source_dir),
    ("%{build}", config.trigon_build_dir),
]
if shutil.which("ptxas"):
    config.available_features.add("ptxas")
