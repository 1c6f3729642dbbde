"""The keywords of each function, for type checkers. A test holds them to the library's options."""

from collections.abc import Sequence
from os import PathLike
from typing import Literal, TypedDict

Dims = int | str | Sequence[int]
Bytes = int | str
Path = str | PathLike[str]


class Gpus(TypedDict, total=False):
    gpu: str | Sequence[str] | None
    devices: Path | Sequence[Path] | None


class DynamicShared(TypedDict, total=False):
    dyn_smem: Bytes | None
    dyn_smem_per_thread: Bytes | None
    dyn_smem_per_warp: Bytes | None


class KernelFile(Gpus, DynamicShared, total=False):
    sms: int | None
    kernel: object
    name: str | None
    nth: int | None
    from_: Path | bytes | None
    nvcc_arg: str | Sequence[str] | None


class Kernel(KernelFile, total=False):
    regs: int | None
    barriers: int | None
    max_threads: int | None
    carveout: int | None
    smem: Bytes | None
    cache_config: Literal["shared", "l1", "equal"] | None
    partitioned_caching: Literal["on", "forced"] | None
    no_opt_in: bool
    arch_specific: bool
    tensor_memory: bool


class Launch(TypedDict, total=False):
    problem: Dims | None
    grid: Dims | None
    items_per_thread: Dims | None
    tile: Dims | None
    cluster: Dims | None
    threads_per_item: int | None
    non_portable_cluster: bool
    cooperative: bool
    args: str | Sequence[object] | None


class Query(Kernel, Launch, total=False):
    block: Dims | None


class OldLaunch(TypedDict, total=False):
    old_block: Dims | None
    old_grid: Dims | None
    old_dyn_smem: Bytes | None


class Check(Query, OldLaunch, total=False):
    no_other_sizes: bool
    strict: bool
    baseline: Path | None
    except_: str | Sequence[str] | None


class Recommend(Kernel, Launch, OldLaunch, total=False):
    power_of_two: bool
    grid_stride: bool
    measure: bool
    block_multiple: int | None
    block_x: int | None
    top: int | None
    objective: Literal["time", "occupancy"] | None


class Bounds(KernelFile, Launch, total=False):
    block: Dims | None
    measure: bool


class Sweep(Kernel, total=False):
    block: Dims | None
    over: Literal["block", "regs", "smem"] | None


class Place(Kernel, total=False):
    block: Dims | None
    bytes: Bytes
    lanes: Literal["same", "consecutive", "scattered"]
    order: Literal["sequential", "random"]


class Build(Gpus, DynamicShared, total=False):
    kernel: str | Sequence[str] | None
    arch: str | Sequence[str] | None
    deep: bool
    block: Dims | None
    budget: Path | None
