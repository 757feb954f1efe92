"""An install tree that has been moved, and the outside projects that build against it."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from wheel_check import check_install

from bench.host import run

EXAMPLES = Path(__file__).parents[2] / "examples"
pytestmark = pytest.mark.skipif(not shutil.which("clang++-22"), reason="there is no LLVM")


def install(build_dir, folder):
    run("cmake", "--install", build_dir, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def build_example(name, prefix, *flags):
    folder = prefix.parent / name
    run("cmake", "-S", EXAMPLES / name, "-B", folder, f"-DCMAKE_PREFIX_PATH={prefix}", *flags)
    run("cmake", "--build", folder)
    return folder


def test_the_tree_serves_c_and_python(build_dir, tmp_path):
    prefix = install(build_dir, tmp_path)
    assert str(build_dir) not in run("ldd", prefix / "bin/trigon")
    for path in prefix.glob("lib/cmake/Trigon/*"):
        assert str(EXAMPLES.parent) not in path.read_text()
    assert (prefix / "include/trigon/dialect/ir/TrigonOps.td").exists()

    program = build_example("c", prefix) / "call-knn"
    assert run(program).startswith("point 2 at 1\npoint 0 at 5\n")
    assert "LLVM" not in run("ldd", program)

    script = (
        "import trigon; print(trigon.compile('top_k', target='cuda-sim').top_k([[1.0, 3]], 1)[1])"
    )
    path = os.fspath(prefix / "python")
    assert run("env", f"PYTHONPATH={path}", sys.executable, "-c", script) == "[[1]]\n"


def test_a_host_compiler_builds_and_runs(build_dir, tmp_path):
    prefix = install(build_dir, tmp_path)
    with pytest.raises(RuntimeError, match="Set CMAKE_CXX_COMPILER"):
        build_example("host-compiler", prefix, "-DCMAKE_CXX_COMPILER=g++")
    tool = (
        build_example("host-compiler", prefix, "--fresh", "-DCMAKE_CXX_COMPILER=clang++-22")
        / "host-opt"
    )
    source, library = EXAMPLES / "host-compiler/nearest.mlir", tmp_path / "libkernels.so"
    runner = "mlir-runner-22", "--entry-point-result=i64"
    assert run(*runner, text=run(tool, source, "--host-compile")) == "1\n"

    lowered = run(tool, source, f"--host-compile=library={library}")
    assert "trigon_host_call" in lowered
    assert run(*runner, f"--shared-libs={library}", text=lowered) == "1\n"


def test_the_wheel_runs_in_a_new_environment(build_dir, source_dir, tmp_path):
    # The project's own metadata and package, with a CMake project that reuses this build.
    project = tmp_path / "project"
    shutil.copytree(source_dir / "python/trigon", project / "python/trigon")
    for name in "pyproject.toml", "README.md":
        shutil.copy(source_dir / name, project)
    (project / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.25)
        project(Trigon VERSION 0.1.0 LANGUAGES NONE)
        add_custom_target(Wheel)
        install(SCRIPT {build_dir}/cmake_install.cmake COMPONENT Wheel)""")
    run(
        sys.executable,
        "-m",
        "pip",
        "wheel",
        "--no-build-isolation",
        "--no-deps",
        "-w",
        tmp_path,
        project,
    )
    [wheel] = tmp_path.glob("trigon-*.whl")
    assert wheel.stat().st_size < 60 * 2**20
    check_install(wheel, tmp_path)
