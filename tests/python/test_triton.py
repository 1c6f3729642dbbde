"""smfit.triton for GPUs by name, which needs Triton but no GPU, and then against the driver."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest
import smfit

triton = pytest.importorskip("triton")
tl = pytest.importorskip("triton.language")


@triton.jit
def product(a, b, c, n, TILE: tl.constexpr, DEPTH: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, n, DEPTH):
        inner = start + tl.arange(0, DEPTH)
        total += tl.dot(tl.load(a + rows[:, None] * n + inner), tl.load(b + inner[:, None] * n + columns))
    tl.store(c + rows[:, None] * n + columns, total.to(tl.float16))


@triton.jit
def softmax(x, n, WIDTH: tl.constexpr):
    places = tl.program_id(0) * n + tl.arange(0, WIDTH)
    values = tl.exp(tl.load(x + places))
    tl.store(x + places, values / tl.sum(values))


SMALL = triton.Config({"TILE": 32, "DEPTH": 32}, num_stages=2)
# Six stages of two 64x256 tiles of halves are 384 KiB, and five are 320.
TOO_DEEP = triton.Config({"TILE": 64, "DEPTH": 256}, num_stages=6)


def tuned(configs, **options):
    pruning = {"early_config_prune": smfit.triton.prune}
    return triton.autotune(configs, key=["n"], prune_configs_by=pruning, **options)(product)


def test_a_report_names_each_config_for_a_gpu_by_name():
    tensors = [triton.MockTensor(tl.float16)] * 3
    rows = smfit.triton.report(tuned([SMALL, TOO_DEEP]), *tensors, 1024, gpu="a100")
    assert [row.kernel.launchable for row in rows] == [True, False]
    assert rows[0].kernel.arch == "sm_80"
    assert "TILE=32, DEPTH=32, num_warps=4, num_stages=2" in repr(rows)


def test_the_pruner_drops_what_cannot_launch_but_never_all():
    tensors = [triton.MockTensor(tl.float16)] * 3
    with smfit.triton._compiling_for("a100"):
        assert len(tuned([SMALL, TOO_DEEP]).warmup(*tensors, 1024, grid=(1,))) == 1
        assert len(tuned([TOO_DEEP] * 2).warmup(*tensors, 1024, grid=(1,))) == 2


def test_a_pre_hook_is_called_before_its_config_is_compiled():
    def widen(named_args):
        assert (named_args["n"], named_args["TILE"]) == (1024, 32)
        named_args["a"].dtype = named_args["b"].dtype = tl.float32

    def shared_bytes(pre_hook):
        tensors = [triton.MockTensor(tl.float16) for _ in range(3)]
        config = triton.Config({"TILE": 32, "DEPTH": 32}, num_stages=2, pre_hook=pre_hook)
        return smfit.triton.report(tuned([config]), *tensors, 1024, gpu="a100")[0].kernel.dynamic_smem

    assert shared_bytes(widen) == 2 * shared_bytes(None)
    with pytest.warns(UserWarning, match="needs real tensors"):
        shared_bytes(lambda named_args: named_args["c"].zero_())


def test_a_persistent_grid_is_refused_for_a_kernel_that_does_not_loop():
    @triton.jit
    def fill(x, n, BLOCK: tl.constexpr, LOOPS: tl.constexpr):
        first = tl.program_id(0) * BLOCK
        for start in range(first, n if LOOPS else min(n, first + 1), tl.num_programs(0) * BLOCK):
            at = start + tl.arange(0, BLOCK)
            tl.store(x + at, 1.0, at < n)

    def grid(loops):
        args = (triton.MockTensor(tl.float32), 10_000_000, 1024, loops)
        with smfit.triton._compiling_for("a100"):
            compiled = fill.warmup(*args, grid=(1,))
        return smfit.triton.persistent_grid(compiled, gpu="a100", args=args)

    assert grid(loops=True) == (16 * 108,)
    with pytest.raises(smfit.InputError, match="work_left_undone"):
        grid(loops=False)


def test_a_pruned_kernel_runs(cupy):
    torch = pytest.importorskip("torch")

    a = torch.eye(256, dtype=torch.float16, device="cuda")
    b, c = torch.rand_like(a), torch.empty_like(a)
    kernel = tuned([TOO_DEEP, SMALL], do_bench=lambda run, **_: [run(), [1.0]][1])
    kernel[lambda meta: (256 // meta["TILE"],) * 2](a, b, c, 256)
    assert list(kernel.configs_timings) == [SMALL]
    assert torch.equal(b, c)


def test_blocks_per_sm_are_the_drivers(cupy):
    torch = pytest.importorskip("torch")

    def compiled(job):
        function, args, meta = job
        return function.warmup(*args, grid=(1,), **meta)

    jobs = [
        (softmax, (torch.float32, 16384), {"WIDTH": width, "num_warps": warps})
        for width, warps in itertools.product([256, 1024, 4096, 8192, 16384], [2, 4, 8, 16, 32])
    ] + [
        (product, (*[torch.float16] * 3, 1024), {"TILE": tile, "DEPTH": 32, "num_warps": warps, "num_stages": stages})
        for tile, warps, stages in itertools.product([32, 64, 128], [4, 8], [2, 3, 5])
    ]
    with ThreadPoolExecutor(8) as pool:
        kernels = [compiled(jobs[0]), *pool.map(compiled, jobs[1:])]
    for kernel in kernels:
        predicted = smfit.query(kernel=kernel)  # before it is loaded
        kernel._init_handles()
        blocks = cupy.cuda.driver.occupancyMaxActiveBlocksPerMultiprocessor(
            kernel.function, kernel.metadata.num_warps * 32, kernel.metadata.shared
        )
        assert predicted.blocks_per_sm == blocks
        assert smfit.triton.persistent_grid(kernel) == (blocks * predicted.sm_count,)
    print(len(kernels), "Triton variants")
