import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

# CuPy 14 cannot be imported from a conda environment that has not been activated.
if Path(sys.prefix, "conda-meta").is_dir():
    os.environ.setdefault("CONDA_PREFIX", sys.prefix)


def pytest_addoption(parser):
    parser.addoption("--skip-status", type=int, help="the exit status if a test is skipped and none fails")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "cupy" in item.fixturenames:
            item.add_marker("gpu")
        elif "numba_compiler" in item.fixturenames:
            item.add_marker("numba")


def pytest_sessionfinish(session):
    status = session.config.getoption("skip_status")
    has_skipped = "skipped" in session.config.pluginmanager.get_plugin("terminalreporter").stats
    if status and has_skipped and session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
        session.exitstatus = status


@pytest.fixture
def built():
    return ROOT / "tests/inspect/fixtures/built"


@pytest.fixture
def command():
    """Runs the program with keywords as options, and returns its status and JSON."""

    def run(name, *paths, **keywords):
        words = [os.environ.get("SMFIT_PROGRAM") or shutil.which("smfit"), name, *map(str, paths), "--json"]
        for keyword, value in keywords.items():
            flag = "--" + keyword.rstrip("_").replace("_", "-")
            for one in value if isinstance(value, list) else [value]:
                text = "x".join(map(str, one)) if isinstance(one, tuple) else str(one)
                words += [] if one is False else [flag] if one is True else [flag, text]
        done = subprocess.run(words, capture_output=True, check=False)
        return done.returncode, json.loads(done.stdout) if done.returncode < 2 else None

    return run


@pytest.fixture
def cupy():
    module = pytest.importorskip("cupy")
    if not module.cuda.is_available():
        pytest.skip("needs a GPU")
    return module


@pytest.fixture
def numba_compiler(monkeypatch):
    numpy = pytest.importorskip("numpy")
    # numba-cuda still uses this name, which NumPy 2.5 has dropped.
    monkeypatch.setattr(numpy, "row_stack", getattr(numpy, "row_stack", numpy.vstack), raising=False)
    return pytest.importorskip("numba.cuda")


@pytest.fixture
def numba_cuda(cupy, numba_compiler):
    return numba_compiler
