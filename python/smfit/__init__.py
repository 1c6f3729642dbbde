"""Will a CUDA launch run, is it right, how does it fill the SMs, and which block and grid are best?

Each function takes the options of its command as keywords, and its result has the keys of that
command's JSON as attributes. A launch that cannot run is a result; bad input raises InputError.

    >>> smfit.query(gpu="h100", block=256, regs=33).blocks_per_sm
    6
"""

from __future__ import annotations

from . import _core
from ._asking import ask_about_builds, ask_about_kernel, documented
from ._core import GpuError, InputError
from .results import (
    BoundsResult,
    CheckResult,
    DevicesResult,
    DiffResult,
    InspectResult,
    PlaceResult,
    QueryResult,
    RecommendResult,
    SweepResult,
)

TYPE_CHECKING = False  # importing typing would take longer than all of smfit
if TYPE_CHECKING:
    from typing import Any

    from typing_extensions import Unpack

    from . import _keywords
    from ._checking import LaunchError, checking

__version__ = _core.version
__all__ = [
    "GpuError",
    "InputError",
    "LaunchError",
    "bounds",
    "check",
    "checking",
    "devices",
    "diff",
    "inspect",
    "place",
    "query",
    "recommend",
    "sweep",
]


@documented
def query(**keywords: Unpack[_keywords.Query]) -> QueryResult:
    """Will this launch run, how full are the SMs, and what limits it?"""
    return QueryResult(ask_about_kernel(_core.query, keywords))


@documented
def check(**keywords: Unpack[_keywords.Check]) -> CheckResult:
    """Is this launch right, and does it give the old one's result? Only then is the result true."""
    return CheckResult(ask_about_kernel(_core.check, keywords))


@documented
def recommend(**keywords: Unpack[_keywords.Recommend]) -> RecommendResult:
    """Which block and grid for this problem? The result's `grid` and `block` are ready for the launch."""
    return RecommendResult(ask_about_kernel(_core.recommend, keywords))


@documented
def bounds(**keywords: Unpack[_keywords.Bounds]) -> BoundsResult:
    """Which __launch_bounds__ makes this kernel fastest? It needs ptxas on PATH."""
    return BoundsResult(ask_about_kernel(_core.bounds, keywords))


@documented
def sweep(**keywords: Unpack[_keywords.Sweep]) -> SweepResult:
    """How does occupancy change with one quantity?"""
    return SweepResult(ask_about_kernel(_core.sweep, keywords))


@documented
def place(**keywords: Unpack[_keywords.Place]) -> PlaceResult:
    """Where should a read-only table live?"""
    return PlaceResult(ask_about_kernel(_core.place, keywords))


@documented
def inspect(*inputs: object, **keywords: Unpack[_keywords.Build]) -> InspectResult:
    """What do these compiled kernels use? An input is a path, a file's bytes or a framework's kernel."""
    return InspectResult(ask_about_builds(_core.inspect, inputs, keywords))


@documented
def diff(old: object, new: object, **keywords: Unpack[_keywords.Build]) -> DiffResult:
    """Did a kernel lose occupancy or spill more between two builds? `ok` is False if one did."""
    return DiffResult(ask_about_builds(_core.diff, (old, new), keywords))


def devices(name: str | None = None) -> DevicesResult:
    """The limits of the GPUs that match a name or a part of one; of all, without one."""
    return DevicesResult(_core.devices({"PATTERN": name}, (), None))


def __getattr__(name: str) -> Any:
    """These are loaded when first used, so that importing smfit stays quick."""
    from importlib import import_module

    if name == "triton":
        return import_module(".triton", __name__)
    if name in ("checking", "LaunchError"):
        return getattr(import_module("._checking", __name__), name)
    raise AttributeError(f"module 'smfit' has no attribute {name!r}")
