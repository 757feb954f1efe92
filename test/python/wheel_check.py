"""Installs a wheel, a folder or a git URL into a new environment, and uses it there.

`./dev check-install` runs this file, and test_installed.py imports it.
"""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

SCRIPT = """
import trigon
for target in "cpu", "cuda-sim":
    print(trigon.knn([[0.0, 0]], [[3.0, 4], [6, 8], [0, 1]], 2, target=target)[1])
print(open("/proc/self/maps").read())
"""


def check_install(source, folder):
    # Only the environment's own programs: no compiler, and no LLVM.
    own = {"PATH": str(folder / "env/bin"), "HOME": str(folder)}

    def run(*command):
        return subprocess.check_output(command, cwd=folder, env=own, text=True)

    venv.create(folder / "env", symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "env/bin/python", "--quiet"]
    subprocess.run([*pip, "install", source], env={**os.environ, "PYTHONPATH": ""}, check=True)

    printed = run("python", "-c", SCRIPT)
    assert printed.startswith("[[2 0]]\n[[2 0]]\n")
    for library in "libLLVM", "libMLIR", "libarchive", str(Path(__file__).parents[2] / "build"):
        assert library not in printed
    assert "[[2, 0]]" in run("trigon", "run", "top_k", "scores=[[2.0,1,3]]", "k=2")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        check_install(sys.argv[1], Path(scratch))
    print(f"{sys.argv[1]} installs, and runs a kNN")
