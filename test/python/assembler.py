"""Puts a program's PTX through NVIDIA's assembler."""

import os
import re
import shutil
import subprocess

import pytest

needs_ptxas = pytest.mark.skipif(
    not shutil.which("ptxas") and os.environ.get("CI") != "true", reason="there is no ptxas"
)


def assert_no_spills(ptx):
    """No kernel of the file may use local memory."""
    cubin = ptx.with_suffix(".cubin")
    for architecture in ["sm_80", "sm_90"]:
        assemble = ["ptxas", "-v", "--gpu-name", architecture, ptx, "-o", cubin]
        log = subprocess.run(assemble, capture_output=True, text=True, check=True).stderr
        frames = dict(re.findall(r"properties for (\w+)\s+(\d+) bytes stack frame", log))
        assert len(frames) >= ptx.read_text().count(".entry") > 0
        spilled = [name for name, size in frames.items() if size != "0"]
        assert not spilled, f"{spilled} on {architecture}"
