"""From a function's arguments to the library's question."""

from __future__ import annotations

from . import _core

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import TypeVar

    Function = TypeVar("Function", bound=Callable[..., object])

_NOT_PLAIN = frozenset({"kernel", "from_", "name", "args"})
_KERNEL_HELP = {
    "from": "kernel: A Triton, CuPy, Numba or cuda.core kernel, a path, or a file's bytes",
    "kernel": "name: Which kernel there",
}


def _options(command: str) -> list[tuple[str, str, str]]:
    options: list[tuple[str, str, str]] = getattr(_core, command + "_options")()
    return [option for option in options if option[0].islower()]


def _renamed(command: str) -> Mapping[str, str]:
    return _KERNEL_HELP if any(option[0] == "from" for option in _options(command)) else {}


def documented(function: Function) -> Function:
    """Adds the library's help on each keyword to the docstring."""
    renamed = _renamed(function.__name__)
    lines = [renamed.get(keyword) or f"{keyword}: {text}" for keyword, _, text in _options(function.__name__)]
    function.__doc__ = "\n    ".join([f"{function.__doc__}\n\nKeywords:", *lines]).replace("--from", "kernel")
    return function


def _in_keywords(command: str, message: str) -> str:
    import re

    keywords = {
        option[0]: _renamed(command).get(option[0], option[0]).partition(":")[0] for option in _options(command)
    }

    def as_keyword(flag: re.Match[str]) -> str:
        keyword, example = keywords.get(flag[1].replace("-", "_")), flag[2]
        if keyword is None:
            return flag[0]
        return keyword if example is None else f"{keyword}={example if example.isdigit() else repr(example)}"

    message = re.sub(r"(?<![\w'/])--([a-z][a-z-]*)(?: ([a-z]?\d+(?:\.\d)?)\b)?", as_keyword, message)
    return re.sub(r"`smfit (\w+)`", r"smfit.\1()", message)


def _reworded(error: Exception, ask: _core.Ask) -> Exception:
    return type(error)(_in_keywords(ask.__name__, str(error)))


def ask_about_kernel(ask: _core.Ask, keywords: Mapping[str, object]) -> _core.Answer:
    try:
        if _NOT_PLAIN.isdisjoint(keywords) and keywords.get("gpu"):
            return ask(keywords, (), None)
        from . import _kernels

        return ask(*_kernels.question_about(dict(keywords), [option[0] for option in _options(ask.__name__)]))
    except (_core.InputError, _core.GpuError) as error:
        raise _reworded(error, ask) from None


def ask_about_builds(ask: _core.Ask, inputs: Sequence[object], keywords: Mapping[str, object]) -> _core.Answer:
    from . import _kernels

    if not inputs:
        raise _core.InputError("give a path, a file's bytes or a kernel to inspect")
    try:
        return ask(keywords, [_kernels.input_of(one, keywords.get("gpu")) for one in inputs], None)
    except (_core.InputError, _core.GpuError) as error:
        raise _reworded(error, ask) from None
