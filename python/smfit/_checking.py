"""smfit.checking(): each distinct launch is checked before it runs."""

import fnmatch
import sys
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from types import FrameType
from typing import TYPE_CHECKING, Any

from . import InputError, check
from ._hooks import observing
from .results import CheckResult

if TYPE_CHECKING:
    from .results import Verdict

_FRAMEWORKS = frozenset({"smfit", "triton", "torch", "cupy", "numba", "contextlib"})


@dataclass(frozen=True)
class CheckedLaunch:
    """One distinct launch, and the line of Python that first made it."""

    kernel: str
    file: str
    line: int
    result: CheckResult | None  # None if smfit could not take the kernel or its arguments
    reason: str | None  # why the verdict is unknown

    @property
    def verdict(self) -> "Verdict":
        return "unknown" if self.result is None else self.result.verdict


class LaunchError(AssertionError):
    """A launch is wrong, and was not made. `launch.result` has its faults."""

    def __init__(self, launch: CheckedLaunch) -> None:
        answer = launch.reason if launch.result is None else repr(launch.result)
        super().__init__(f"smfit stopped the launch of {launch.kernel} at {launch.file}:{launch.line}\n{answer}")
        self.launch = launch


class Launches(list[CheckedLaunch]):
    """It prints as a count of each verdict, and then why any is unknown."""

    def __repr__(self) -> str:
        verdicts: Counter[str] = Counter(launch.verdict for launch in self)
        counts = ", ".join(f"{verdicts[verdict]} {verdict}" for verdict in ("ok", "unknown", "wrong"))
        unknowns = Counter((one.kernel, one.file, one.line, one.reason) for one in self if one.verdict == "unknown")
        lines = [f"unknown: {kernel} at {file}:{line}: {reason}" for kernel, file, line, reason in unknowns]
        return "\n".join([f"{len(self)} distinct launch{'' if len(self) == 1 else 'es'}: {counts}", *lines])


def _likeness(value: Any) -> Hashable:
    """All of an argument that its launch's verdict can rest on."""
    kind = type(value)
    if kind is int or kind is float:
        return kind, value
    if hasattr(kind, "stride"):
        return value.shape, value.stride(), value.dtype
    if isinstance(value, tuple | list):
        return tuple(map(_likeness, value))
    if getattr(value, "shape", None):
        return tuple(value.shape), tuple(value.strides), getattr(value, "dtype", None)
    if interface := getattr(value, "__cuda_array_interface__", None):
        return interface["shape"], interface.get("strides"), interface["typestr"]
    if hasattr(value, "tobytes"):
        return kind, value.tobytes()
    return id(kind), value if isinstance(value, Hashable) else None


def _launching_line() -> tuple[str, int]:
    """The innermost that is not a framework's, or else the innermost of all."""
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_back and str(frame.f_globals.get("__name__")).partition(".")[0] in _FRAMEWORKS:
        frame = frame.f_back
    return (frame.f_code.co_filename, frame.f_lineno) if frame else ("", 0)


class _Checker:
    def __init__(self, gpu: str | None, strict: bool, patterns: Sequence[str]) -> None:
        self.launches = Launches()
        self._gpu, self._strict, self._patterns = gpu, strict, patterns
        # Each holds on to its kernel, so that no other gets the same id.
        self._known: dict[Hashable, tuple[object, CheckedLaunch | None]] = {}

    def observe(self, kernel: Any, args: Sequence[object], grid: Any, block: Any, dynamic_bytes: int | None) -> None:
        __tracebackhide__ = True
        key = (id(kernel), _likeness(args), tuple(grid), block and tuple(block), dynamic_bytes)
        if (known := self._known.get(key)) is None:
            known = self._known[key] = kernel, self._stopped(kernel, args, grid, block, dynamic_bytes)
        if stopped := known[1]:
            raise LaunchError(CheckedLaunch(stopped.kernel, *_launching_line(), stopped.result, stopped.reason))

    def _stopped(
        self, kernel: Any, args: Sequence[object], grid: Any, block: Any, dynamic_bytes: int | None
    ) -> CheckedLaunch | None:
        """The launch, if it must not be made."""
        name = kernel.fndesc.qualname.rpartition(".")[2] if hasattr(kernel, "fndesc") else kernel.name
        if any(fnmatch.fnmatchcase(name, pattern) for pattern in self._patterns):
            return None
        try:
            result = check(
                gpu=self._gpu,
                kernel=kernel,
                args=args,
                grid=grid,
                block=block,
                dyn_smem=dynamic_bytes,
                non_portable_cluster=True,
                no_other_sizes=True,
            )
            launch = CheckedLaunch(name, *_launching_line(), result, result.reason)
        except InputError as error:
            launch = CheckedLaunch(name, *_launching_line(), None, str(error))
        self.launches.append(launch)
        return launch if launch.verdict == "wrong" or (self._strict and launch.verdict == "unknown") else None


_checkers: list[_Checker] = []


def _observe(kernel: Any, args: Sequence[object], grid: Any, block: Any, dynamic_bytes: int | None) -> None:
    __tracebackhide__ = True
    _checkers[-1].observe(kernel, args, grid, block, dynamic_bytes)


@contextmanager
def checking(*, gpu: str | None = None, strict: bool = False, except_: str | Sequence[str] = ()) -> Iterator[Launches]:
    """Checks each distinct Triton, CuPy and Numba launch that is made inside, in any thread, before it runs.

    A wrong one raises LaunchError, and with `strict` so does an unknown one. `except_` has patterns of kernels to
    leave alone, such as "debug_*". `gpu` is the one to judge by, in place of the current one. It gives the list of
    the launches so far. Where these are nested, the innermost decides.
    """
    checker = _Checker(gpu, strict, [except_] if isinstance(except_, str) else except_)
    with ExitStack() as undo:
        _checkers.append(checker)
        undo.callback(_checkers.remove, checker)
        if len(_checkers) == 1:
            undo.enter_context(observing(_observe))
        yield checker.launches
