"""What the functions return. docs/cli.md, docs/inspect.md and docs/bounds.md explain each key."""

from __future__ import annotations

from ._core import InputError
from ._records import Record, Result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from typing_extensions import Self

    Verdict = Literal["ok", "wrong", "unknown"]
    SameResult = Literal["same", "differs", "unknown"]

Dim3 = tuple[int, int, int]


class Note(Record):
    """A warning, an assumption, or word that a figure is only a bound."""

    code: str
    severity: str
    message: str


class Problem(Record):
    """A reason why a launch cannot run."""

    code: str
    message: str
    fix: str
    cuda_errors: list[str]


class SourceLine(Record):
    """A place in the source."""

    file: str
    line: int


class Fault(Record):
    """What is wrong with a launch that runs."""

    code: str
    message: str
    file: str | None
    line: int | None
    call: SourceLine | None
    other: SourceLine | None


class Launch(Record):
    """A cure, or the old launch."""

    block: Dim3
    grid: Dim3 | None
    dynamic_smem: int
    cooperative: bool  # only from smfit.check


class Filled(Record):
    """How a launch fills an SM."""

    blocks_per_sm: int
    occupancy: float


class Gain(Filled):
    """The least cut that gains a block."""

    registers: int | None
    shared_memory: int | None
    drastic: bool
    futile: bool


class GpuResult(Result):
    """The answer for one GPU."""

    gpu: str
    compute_capability: str
    sm_count: int | None
    problems: list[Problem]
    notes: list[Note]

    @property
    def results(self) -> list[Self]:
        """One for each GPU, or for each launch of a recording."""
        return [type(self)(part) for part in self._answer.parts()]


class JudgedResult(GpuResult):
    """An answer that has passed through the checker, if it had the kernel's code."""

    faults: list[Fault]

    @property
    def is_right(self) -> bool:
        """The launch runs, and its verdict is ok. False if that is not known, as without code."""
        return self._answer.is_right


class SizeLimit(Record):
    """How far an argument, counted from 0, can grow."""

    argument: int
    largest: int
    cause: str
    failing_size: int
    message: str | None
    grid_grows: bool
    buffers_grow: bool


class SizeMultiple(Record):
    """An argument, counted from 0, that must be a multiple."""

    argument: int
    multiple: int
    cause: str
    failing_size: int
    message: str
    grid_grows: bool
    buffers_grow: bool


class CheckResult(JudgedResult):
    """Of smfit.check. Its truth is `is_right`, so that it can be asserted."""

    kernel: str
    block: Dim3
    grid: Dim3 | None
    dynamic_smem: int
    cooperative: bool
    verdict: Verdict
    basis: str
    assumptions: list[str]
    reason: str | None
    cure: Launch | None
    old: Launch | None
    same_result: SameResult | None
    same_result_basis: str | None
    same_result_reason: str | None
    size_limits: list[SizeLimit]
    size_multiples: list[SizeMultiple]
    known: bool

    def __bool__(self) -> bool:
        return self.is_right


class QueryResult(JudgedResult):
    """Of smfit.query."""

    verdict: Verdict | None
    assumptions: list[str]
    cure: Launch | None
    block: Dim3
    grid: Dim3 | None
    dynamic_smem: int
    launchable: bool
    limits: dict[str, int | None]
    limited_by: list[str]
    resident_blocks_per_sm: int | None
    max_active_clusters: int | None
    sms_unused_by_clusters: int | None
    max_cooperative_grid: int | None
    sms_used: int | None
    spare_registers: int | None
    spare_shared_memory: int | None
    waves: float | None
    useful_thread_fraction: float | None
    coverage: float | None
    gain: Gain | None
    fixed_arguments: list[str] | None
    bounds_arguments: list[str] | None

    @property
    def blocks_per_sm(self) -> int:
        """As the occupancy API has it; 0 if the block cannot launch."""
        return self._answer.filled()[0]

    @property
    def warps_per_sm(self) -> int:
        """Of those blocks."""
        return self._answer.filled()[1]

    @property
    def occupancy(self) -> float:
        """From 0 to 1."""
        return self._answer.filled()[2]


class Candidate(Filled):
    """A launch that smfit.recommend weighed."""

    block: Dim3
    grid: Dim3 | None
    resident_grid: Dim3 | None
    dynamic_smem: int
    relative_time: float
    reason: str
    verdict: Verdict
    same_result: SameResult | None
    is_old: bool
    time_us: float  # only with measure=True


class RecommendResult(JudgedResult):
    """Of smfit.recommend."""

    candidates: list[Candidate]
    cooperative: bool
    for_all: Candidate | None

    def _first(self) -> Candidate:
        first = self.for_all if "for_all" in self._fields() else next(iter(self.candidates), None)
        if first is None:
            raise InputError(f"there is no launch to recommend:\n{self!r}")
        return first

    @property
    def verdict(self) -> Verdict:
        """Of the best launch."""
        return self._first().verdict

    @property
    def block(self) -> Dim3:
        """Of the best launch."""
        return self._first().block

    @property
    def grid(self) -> Dim3 | None:
        """Of the best launch; None without a problem."""
        return self._first().grid

    @property
    def dynamic_smem(self) -> int:
        """Of the best launch, in bytes."""
        return self._first().dynamic_smem


class BoundOption(Filled):
    """The kernel, assembled under one bound."""

    min_blocks: int | None
    registers: int
    spill_stores: int
    spill_loads: int
    static_smem: int
    spills_to_shared: bool
    spill_share: float | None
    relative_time: float | None
    declaration: str | None
    statement: str | None
    reason: str
    time_us: float  # only with measure=True, as is the next
    same_output: bool | None


class BoundsResult(GpuResult):
    """Of smfit.bounds."""

    block: Dim3
    best: BoundOption | None
    options: list[BoundOption]


class Point(Filled):
    """One value of a sweep."""

    value: int
    warps_per_sm: int
    limited_by: list[str]


class SweepResult(GpuResult):
    """Of smfit.sweep."""

    current: int | None
    points: list[Point]


class PlaceOption(Record):
    """One memory for a table."""

    memory: str
    reason: str
    fits: bool
    blocks_per_sm: int | None


class PlaceResult(GpuResult):
    """Of smfit.place."""

    best: str | None
    basis: str
    block: Dim3
    blocks_per_sm_without_table: int
    options: list[PlaceOption]

    _table = ("options", "memory", "fits", "blocks_per_sm", "reason")


class Named(Record):
    """Which kernel."""

    name: str | None
    demangled: str | None
    arch: str | None
    member: str | None
    file: str


class Kernel(Named):
    """A compiled kernel, at the launch that is known or assumed for it."""

    registers: int | None  # None for PTX, and in a profile's summary
    static_smem: int | None
    dynamic_smem: int
    block_size: int
    barriers: int | None
    stack: int | None
    local: int | None
    spill_stores: int | None
    spill_loads: int | None
    max_threads: int | None
    max_cluster_blocks: int | None
    blocks_per_sm: int | None
    warps_per_sm: int | None
    stack_unknown: bool
    tensor_memory: bool
    debug: bool
    provisional: bool
    spills: bool | None
    launchable: bool | None
    block: Dim3
    required_block: Dim3 | None
    cluster: Dim3 | None
    grid: Dim3 | None  # only from a profile, as are the next two
    launches: int
    time_us: float | None
    triton: dict[str, object] | None
    gpu: str | None
    compute_capability: str | None
    block_source: str
    dynamic_smem_source: str
    occupancy: float | None
    limited_by: list[str] | None
    verdict: Verdict  # only where a budget's launch was checked, as is the next
    faults: list[Fault]
    problems: list[Problem]
    notes: list[Note]


class Violation(Named):
    """A limit of a budget that a kernel breaks."""

    gpu: str | None
    compute_capability: str | None
    pattern: str
    limit: str
    message: str


class InputWarning(Record):
    """Something in the input that was not read."""

    code: str
    message: str
    file: str | None


class BuildResult(Result):
    """What smfit.inspect and smfit.diff share."""

    violations: list[Violation] | None
    warnings: list[InputWarning]


class InspectResult(BuildResult):
    """Of smfit.inspect."""

    kernels: list[Kernel]

    _table = ("kernels", "demangled", "arch", "registers", "static_smem", "spills", "block_size", "occupancy")


class Change(Named):
    """How a kernel differs between two builds."""

    change: str
    regressions: list[str]
    may_spill: bool
    paired_by_name: bool
    old: Kernel | None
    new: Kernel | None


class DiffResult(BuildResult):
    """Of smfit.diff."""

    summary: dict[str, int]
    changes: list[Change]
    notes: list[Note]

    _table = ("changes", "demangled", "arch", "change", "regressions")


class Device(Record):
    """A GPU or an architecture, with the keys of docs/devices.md."""

    name: str
    compute_capability: str
    sm_count: int | None


class DevicesResult(Result):
    """Of smfit.devices."""

    devices: list[Device]

    _table = ("devices", "name", "compute_capability", "sm_count")
