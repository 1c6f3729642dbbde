"""pytest --smfit: the whole run is inside smfit.checking()."""

from contextlib import ExitStack
from typing import Any

import pytest

import smfit


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("smfit")
    group.addoption("--smfit", action="store_true", help="check each Triton, CuPy and Numba launch before it runs")
    group.addoption("--smfit-strict", action="store_true", help="likewise, and fail a launch that is unknown")
    group.addoption("--smfit-except", action="append", default=[], metavar="PATTERN", help="leave these kernels alone")


class _Summary:
    """Of this process's launches, or with pytest-xdist of its workers'."""

    def __init__(self, launches: list[Any]) -> None:
        self._launches = launches
        self._workers: list[str] = []

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if (output := getattr(session.config, "workeroutput", None)) is not None:
            output["smfit"] = repr(self._launches)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self._workers.append(getattr(node, "workeroutput", {}).get("smfit", "a worker ended without a word"))

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.section("smfit")
        terminalreporter.line("\n".join(self._workers or [repr(self._launches)]))


def pytest_configure(config: pytest.Config) -> None:
    strict = config.getoption("smfit_strict")
    if strict or config.getoption("smfit"):
        stack = ExitStack()
        config.add_cleanup(stack.close)
        launches = stack.enter_context(smfit.checking(strict=strict, except_=config.getoption("smfit_except")))
        config.pluginmanager.register(_Summary(launches))
