"""Finds the build, and runs each test that asks for `target` on every target."""

import os
import signal
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TRIGON_BUILD_DIR", ROOT / "build"))
TARGETS = os.environ.get("TRIGON_TEST_TARGETS", "cpu,cuda-sim").replace(",", " ").split()

sys.path.insert(0, str(BUILD / "python"))
# For the tests that start a Python of their own.
os.environ["PYTHONPATH"] = str(BUILD / "python")
# A shell starts a background job with Ctrl-C ignored, and some tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Lets `-m on_target` pick the tests for the GPU kit, which has no trigon-opt."""
    for item in items:
        if "target" in item.fixturenames and "trigon_opt" not in item.fixturenames:
            item.add_marker(pytest.mark.on_target)


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """The tests neither read the user's cache nor fill it."""
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(params=TARGETS, scope="session")
def target(request):
    return request.param


@pytest.fixture
def gpu(target):
    if target == "cpu":
        pytest.skip("for GPU targets")
    return target


@pytest.fixture(scope="session")
def build_dir():
    return BUILD


@pytest.fixture(scope="session")
def trigon_opt():
    return BUILD / "bin/trigon-opt"


@pytest.fixture(scope="session")
def source_dir():
    return ROOT
