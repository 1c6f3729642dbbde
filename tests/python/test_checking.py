"""smfit.checking() and pytest --smfit. Without a GPU, Triton has a stand-in for its driver."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import smfit

triton = pytest.importorskip("triton")
tl = pytest.importorskip("triton.language")


@triton.jit
def double(x, out, n, MASKED: tl.constexpr = True, BLOCK: tl.constexpr = 1024):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(x + at, at < n)
    tl.store(out + at, 2 * value, at < n if MASKED else None)


@triton.jit
def add_pair(pair, out, n, scale=2.5):
    at = tl.program_id(0) * 256 + tl.arange(0, 256)
    tl.store(out + at, scale * (tl.load(pair[0] + at, at < n) + tl.load(pair[1] + at, at < n)), at < n)


@triton.jit
def column_sums(x, out):
    tile = tl.load(x + tl.arange(0, 64)[:, None] * 64 + tl.arange(0, 64))
    tl.store(out + tl.arange(0, 64), tl.sum(tile, axis=0))


@triton.jit
def product(a, b, c, n, TILE: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, n, 32):
        inner = start + tl.arange(0, 32)
        total += tl.dot(tl.load(a + rows[:, None] * n + inner), tl.load(b + inner[:, None] * n + columns))
    tl.store(c + rows[:, None] * n + columns, total.to(tl.float16))


class Tensor:
    """As much of PyTorch's as Triton and smfit ask for."""

    dtype = tl.float16

    def __init__(self, size):
        self.shape = (size,)

    def stride(self):
        return (1,)

    def element_size(self):
        return 2

    def data_ptr(self):
        return 1 << 40


def stand_in_driver(made, sm=90):
    from smfit.triton import _NamedGpuDriver

    driver = _NamedGpuDriver(str(sm))
    driver.launcher_cls = lambda source, _metadata: lambda *launch: made.append((source.name, launch[0]))
    driver.utils = SimpleNamespace(
        load_binary=lambda *_: (1, 1, 0, 0, 1024), get_device_properties=lambda _: {"max_shared_mem": 232448}
    )
    return driver


@pytest.fixture
def made(monkeypatch):
    """The kernel and the grid of each launch that got as far as the driver."""
    launches = []
    monkeypatch.setattr(triton.runtime.driver, "_active", stand_in_driver(launches))
    for kernel in (double, add_pair, column_sums, product):
        kernel.device_caches.clear()
    return launches


def test_each_distinct_launch_is_checked_once(made):
    x = Tensor(5000)
    with smfit.checking(gpu="h100") as launches:
        for n in (5000, 5000, 4999, 5000):
            double[(5,)](x, x, n)
        double[(0,)](x, x, 0)
    double[(1,)](x, x, 5000)
    assert [(launch.kernel, launch.verdict, launch.file) for launch in launches] == [("double", "ok", __file__)] * 2
    assert len(made) == 6


@pytest.mark.parametrize(
    ("grid", "n", "masked", "fault"),
    [(5, 5000, False, "out_of_bounds"), (4, 5000, True, "work_left_undone"), (2**21 + 1, 2**31 + 16, True, None)],
)
def test_a_wrong_launch_is_stopped_each_time_and_names_both_lines(made, grid, n, masked, fault):
    with smfit.checking(gpu="h100"):
        for _ in range(2):
            with pytest.raises(smfit.LaunchError) as raised:
                double[(grid,)](Tensor(n), Tensor(n), n, masked)
    launch = raised.value.launch
    source = Path(__file__).read_text().splitlines()
    assert "double[(grid,)]" in source[launch.line - 1]
    found = launch.result.faults[0]
    assert found.code in ([fault] if fault else ["index_overflow", "out_of_bounds"])
    assert found.file == __file__ and "tl." in source[found.line - 1]
    assert not made


def test_tuples_and_defaults_are_passed_as_triton_does(made):
    with smfit.checking(gpu="h100", strict=True):
        compiled = add_pair[(4,)]((Tensor(1000), Tensor(1000)), Tensor(1000), 1000)
        with pytest.raises(smfit.LaunchError, match="argument 2"):
            add_pair[(4,)]((Tensor(1000), Tensor(999)), Tensor(1000), 1000)
    assert smfit.check(gpu="h100", kernel=compiled, grid=4, args=((Tensor(1000), Tensor(1000)), Tensor(1000), 1000))
    with pytest.raises(smfit.InputError, match="no value for n"):
        smfit.check(gpu="h100", kernel=compiled, grid=4, args=((Tensor(1000), Tensor(1000)), Tensor(1000)))
    with pytest.raises(smfit.InputError, match="pointers of its own"):
        smfit.check(gpu="h100", kernel=compiled.asm["ptx"].encode(), grid=4, args="_,_,_,1000,2.5")


@pytest.mark.parametrize(("gpu", "sm"), [("a100", 80), ("h100", 90)])
def test_tensor_cores_are_followed(made, monkeypatch, gpu, sm):
    monkeypatch.setattr(triton.runtime.driver, "_active", stand_in_driver(made, sm))
    square = Tensor(256 * 256)
    with smfit.checking(gpu=gpu, strict=True):
        column_sums[(1,)](Tensor(4096), Tensor(64))
        product[(4, 4)](square, square, square, 256, 64)
        with pytest.raises(smfit.LaunchError, match="out_of_bounds"):
            product[(4, 4)](square, Tensor(255 * 256), square, 256, 64)


def test_each_config_of_the_autotuner_is_checked(made):
    configs = [triton.Config({"BLOCK": 1024}), triton.Config({"BLOCK": 4096})]
    tuned = triton.autotune(configs, key=["n"], do_bench=lambda run, quantiles: run() or [1.0] * 3)(double)
    with smfit.checking(gpu="h100") as launches, pytest.raises(smfit.LaunchError):
        tuned[lambda config: (5120 // config["BLOCK"],)](Tensor(5120), Tensor(5120), 5120)
    assert [launch.verdict for launch in launches] == ["ok", "wrong"]


def test_the_innermost_decides_what_is_left_out(made):
    with smfit.checking(gpu="h100") as outer, smfit.checking(gpu="h100", except_="dou*") as inner:
        double[(1,)](Tensor(5000), Tensor(5000), 5000)
    assert (outer, inner, made) == ([], [], [("double", 1)])


def test_a_cupy_kernel_that_was_made_earlier_is_seen_and_its_numbers_keep_their_types():
    numpy = pytest.importorskip("numpy")
    code = 'extern "C" __global__ void k(float* x, float a, int n) { if (threadIdx.x < n) x[threadIdx.x] *= a; }'
    kernel = pytest.importorskip("cupy").RawKernel(code, "k")
    call = type(kernel).__call__
    x = numpy.empty(32, numpy.float32)
    with smfit.checking(gpu="h100"), pytest.raises(smfit.LaunchError, match=r"passed as float64, but .* float32"):
        kernel((1,), (32,), (x, 2.5, 32))
    assert type(kernel).__call__ is call

    def faults(*args):
        return [fault.code for fault in smfit.check(gpu="h100", kernel=kernel, grid=1, block=32, args=args).faults]

    assert faults(x, numpy.float32(2.5), 32) == faults(1 << 40, 0.0, numpy.int32(32)) == []
    for numbers in [(2, 32), (numpy.float32(2), 32.0), (numpy.float32(2), numpy.int16(32)), (0.0, 2**32 + 32)]:
        assert faults(x, *numbers) == ["argument_mismatch"]


def test_the_plugin_fails_a_test_at_its_launch(tmp_path):
    (tmp_path / "test_own.py").write_text(
        "import smfit._kernels, triton\n"
        "from test_checking import Tensor, double, stand_in_driver\n"
        "triton.runtime.driver.set_active(stand_in_driver([]))\n"
        "smfit._kernels._current_gpu = lambda _: ('H100', '9.0', 132)\n"
        "def test_right(): double[(5,)](Tensor(5000), Tensor(5000), 5000)\n"
        "def test_short(): double[(4,)](Tensor(5000), Tensor(5000), 5000)\n"
    )

    def output(*options):
        paths = os.pathsep.join([str(Path(__file__).parent), *sys.path])
        words = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", *options]
        environment = os.environ | {"PYTHONPATH": paths}
        return subprocess.run(words, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False).stdout

    found = output("--smfit")
    assert "1 failed, 1 passed" in found and "2 distinct launches: 1 ok, 0 unknown, 1 wrong" in found
    assert f"double at {tmp_path / 'test_own.py'}:6" in found and "work_left_undone" in found
    assert "2 passed" in output("--smfit", "--smfit-except", "double")


def test_an_overrun_inside_pytorchs_pool_is_caught(cupy):
    torch = pytest.importorskip("torch")
    double.device_caches.clear()
    pool = torch.ones(10_000, device="cuda")
    with smfit.checking(strict=True):
        double[(5,)](pool[:5000], pool[:5000], 5000)
        with pytest.raises(smfit.LaunchError, match="out_of_bounds"):
            double[(5,)](pool[:5000], pool[:5000], 5000, False)
    assert pool.sum() == 15_000


def test_the_kernels_of_torch_compile_are_checked(cupy):
    torch = pytest.importorskip("torch")
    x = torch.rand(100, 1000, device="cuda")
    with smfit.checking(strict=True) as launches:
        found = torch.compile(lambda x: (x * 3).softmax(1))(x)
    assert launches and torch.allclose(found, (x * 3).softmax(1))


def test_a_cooperative_cupy_launch_is_checked_and_made(cupy):
    code = """#include <cooperative_groups.h>
    extern "C" __global__ void k(int* x) { x[blockIdx.x] = 1; cooperative_groups::this_grid().sync(); }"""
    x = cupy.zeros(8, cupy.int32)
    with smfit.checking() as launches:
        cupy.RawKernel(code, "k", enable_cooperative_groups=True)((8,), (1,), (x,))
    assert launches[0].result.cooperative and launches[0].verdict == "ok" and x.sum() == 8


def test_numba_launches_are_checked(numba_cuda):
    import numpy
    from numba import cuda

    @cuda.jit
    def fill(values):
        if cuda.grid(1) < values.size:
            values[cuda.grid(1)] = 1

    @cuda.jit
    def meet(values):
        values[cuda.grid(1)] = 2
        cuda.cg.this_grid().sync()

    values = cuda.to_device(numpy.zeros(1000, numpy.float32))
    with smfit.checking() as launches:
        fill[4, 256](values)
        with pytest.raises(smfit.LaunchError, match=r"(?s)fill.*work_left_undone"):
            fill[3, 256](values)
        meet[4, 250](values)
    assert launches[2].result.cooperative and (values.copy_to_host() == 2).all()


def test_numba_keeps_its_limits_for_another_gpu(numba_cuda):
    import numpy
    from numba import cuda

    def churn(values):
        held = cuda.local.array(48, numpy.float32)
        for index in range(48):
            held[index] = values[index * 33 + cuda.threadIdx.x]
        for _ in range(int(values[0])):
            for index in range(48):
                held[index] = held[index] * held[(index + 7) % 48] + 1
        values[cuda.threadIdx.x] = held[5]

    launch = {"gpu": "a100", "block": 512, "args": (numpy.zeros(4096, numpy.float32),)}
    assert not smfit.query(kernel=cuda.jit(launch_bounds=256)(churn), **launch).launchable
    assert smfit.query(kernel=cuda.jit(max_registers=24)(churn), **launch).occupancy == 1
