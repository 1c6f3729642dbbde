"""Triton's autotuning, seen through smfit. Configs are compiled but never loaded or launched."""

import contextlib
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from . import InputError, check, inspect, query
from ._kernels import capability_of
from ._records import html_table
from .results import Kernel

__all__ = ["Report", "Row", "persistent_grid", "prune", "report"]


@dataclass(frozen=True)
class Row:
    """One config, with what it compiles to or else why it does not compile."""

    config: Any
    kernel: Kernel | None
    error: str | None = None

    @property
    def label(self) -> str:
        values = self.config.kwargs | {"num_warps": self.config.num_warps, "num_stages": self.config.num_stages}
        values |= {"num_ctas": self.config.num_ctas} if self.config.num_ctas > 1 else {}
        values |= {"maxnreg": self.config.maxnreg} if self.config.maxnreg else {}
        return ", ".join(f"{key}={value}" for key, value in values.items())

    def _cells(self) -> list[str]:
        kernel = self.kernel
        if kernel is None:
            return [self.label, "", "", "", "", "", f"does not compile: {self.error}"]
        return [
            self.label,
            str(kernel.registers),
            f"yes ({kernel.stack} B of stack)" if kernel.spills else "no" if kernel.spills is False else "?",
            f"{(kernel.static_smem or 0) + kernel.dynamic_smem:,}",
            str(kernel.blocks_per_sm),
            f"{kernel.occupancy or 0:.1%}",
            kernel.problems[0].message if kernel.problems else ", ".join(kernel.limited_by or ()),
        ]


class Report(list[Row]):
    """A row for each config, in the autotuner's order."""

    def _lines(self) -> list[list[str]]:
        heading = ["config", "registers", "spills", "shared", "blocks/SM", "occupancy", "limited by"]
        return [heading, *(row._cells() for row in self)]

    def __repr__(self) -> str:
        lines = self._lines()
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)

    def _repr_html_(self) -> str:
        return html_table(self._lines())


class _NamedGpuDriver:
    """As much of a Triton driver as compiling asks for."""

    def __init__(self, sm: str) -> None:
        self._sm = sm

    def get_current_device(self) -> str:
        return f"smfit:sm_{self._sm}"  # the key of a cache of its own

    def get_current_stream(self, _device: object) -> int:
        return 0

    def get_current_target(self) -> Any:
        from triton.backends.compiler import GPUTarget

        return GPUTarget("cuda", int(self._sm), 32)


@contextlib.contextmanager
def _compiling_for(gpu: str | None) -> Iterator[None]:
    from triton.runtime import driver

    # From Triton 3.5 on, `active` is a property that would look for a GPU.
    earlier = vars(driver)["active" if "active" in vars(driver) else "_active"]
    if gpu:
        driver.set_active(_NamedGpuDriver(capability_of(gpu)))
    try:
        yield
    finally:
        driver.set_active(earlier)


def _call_pre_hook(config: Any, named_args: dict[str, object]) -> None:
    """It can change what is compiled, as by setting a tensor descriptor's block."""
    from triton import MockTensor

    try:
        config.pre_hook(named_args)
    except AttributeError as error:
        if not isinstance(error.obj, MockTensor):
            raise
        warnings.warn(f"a config's pre_hook stopped short, as it needs real tensors: {error}", stacklevel=2)


def _rows(
    tuner: Any, configs: Sequence[Any], args: Sequence[object], kwargs: Mapping[str, object], gpu: str | None
) -> Iterator[Row]:
    from triton.errors import TritonError

    for config in configs:
        options = {**kwargs, **config.all_kwargs()}
        if config.pre_hook:
            _call_pre_hook(config, dict(zip(tuner.arg_names, args, strict=False)) | options)
        try:
            with _compiling_for(gpu):
                compiled = tuner.fn.warmup(*args, **options | {"grid": (1,)})
        except TritonError as error:
            yield Row(config, None, str(error).strip().rpartition("\n")[2] or type(error).__name__)
        else:
            yield Row(config, inspect(compiled, gpu=gpu).kernels[0])


def report(kernel: Any, *args: object, gpu: str | None = None, **kwargs: object) -> Report:
    """Compiles each config of an autotuned kernel for the arguments of one launch.

    `gpu` is any name, and by default the current device. Without a GPU, pass a dtype or a
    triton.MockTensor in place of each tensor.
    """
    if not hasattr(kernel, "configs"):
        raise InputError("kernel: give a function that has @triton.autotune as its outermost decorator")
    return Report(_rows(kernel, kernel.configs, args, kwargs, gpu))


def prune(configs: Sequence[Any], named_args: Mapping[str, object], **kwargs: object) -> list[Any]:
    """For `prune_configs_by={"early_config_prune": smfit.triton.prune}`: drops what cannot launch.

    A config that spills stays, as it is sometimes the fastest. If none can launch, all stay, and
    Triton gives its own error.
    """
    # Triton does not tell a pruner which kernel it is for.
    frame: Any = sys._getframe(1)
    while frame and not hasattr(frame.f_locals.get("self"), "early_config_prune"):
        frame = frame.f_back
    if frame is None:
        raise InputError("smfit.triton.prune is for Triton's autotuner to call, as its early_config_prune")
    kwargs.pop("warmup", None)
    rows = _rows(frame.f_locals["self"], configs, list(named_args.values()), kwargs, None)
    return [row.config for row in rows if row.kernel is None or row.kernel.launchable] or list(configs)


def persistent_grid(
    compiled: Any, tiles: int | None = None, gpu: str | None = None, args: Sequence[object] | None = None
) -> tuple[int]:
    """The programs that the GPU holds at once, or `tiles` if those are fewer.

    `compiled` is what the kernel's warmup() or launch returns. With the launch's `args`, a grid that
    the checker finds wrong raises InputError. Without them, this assumes that each program steps
    through the tiles by tl.num_programs(0).
    """
    result = query(kernel=compiled, gpu=gpu, non_portable_cluster=True)
    programs = result.max_active_clusters or result.max_cooperative_grid
    if not programs:
        raise InputError(f"there is no grid for it; the GPU needs an SM count, and the kernel must launch:\n{result!r}")
    programs = programs if tiles is None else min(programs, tiles)
    if args is not None:
        blocks = programs * compiled.metadata.num_ctas
        checked = check(kernel=compiled, gpu=gpu, grid=blocks, args=args, non_portable_cluster=True)
        if not checked.ok:
            raise InputError(f"the kernel is not right with a persistent grid:\n{checked!r}")
    return (programs,)
