"""CuPy, cuda.core and Numba against the driver. Those that take `cupy` need a GPU."""

import itertools
import re
import runpy
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
import smfit

TRANSPOSE = """
extern "C" __global__ void transpose(const float* in, float* out, int width, int height) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height) out[x * height + y] = in[y * width + x];
}"""
CHURN = """
template <int Live, int Words> __global__ void churn(float* data) {
  __shared__ float tile[Words];
  float held[Live];
  tile[threadIdx.x % Words] = data[threadIdx.x];
  __syncthreads();
  #pragma unroll
  for (int i = 0; i < Live; ++i) held[i] = data[i * 33 + threadIdx.x];
  float sum = tile[int(data[1])];
  for (int round = 0; round < int(data[0]); ++round)
    #pragma unroll
    for (int i = 0; i < Live; ++i) sum += held[i] = held[i] * held[(i + 7) % Live] + sum;
  data[threadIdx.x] = sum;
}"""
WORDS = [1, 700, 3000, 5000, 8000, 12000]
LAUNCHES = [(32, 0), (96, 0), (256, 0), (256, 1000), (512, 0), (1024, 0)]


def instances(lives):
    return [f"churn<{live}, {words}>" for live, words in itertools.product(lives, WORDS)]


def test_a_cupy_kernel_is_read_for_a_gpu_by_name():
    kernel = pytest.importorskip("cupy").RawKernel(TRANSPOSE, "transpose")
    result = smfit.recommend(gpu="a100", kernel=kernel, problem=(4000, 3000), args=(None, None, 4000, 3000))
    assert "code_read" in [note.code for note in result.notes]
    assert result.block[0] < 32


def test_a_cupy_launch_is_checked_with_host_arrays():
    numpy = pytest.importorskip("numpy")
    kernel = pytest.importorskip("cupy").RawKernel(TRANSPOSE, "transpose")
    image = numpy.empty((70, 1000), numpy.float32)

    def checked(out, grid):
        args = (image, out, numpy.int32(1000), numpy.int32(70))
        return smfit.check(gpu="a100", kernel=kernel, block=(32, 8), grid=grid, args=args)

    assert checked(image.copy(), (32, 9))
    assert checked(image.copy(), (31, 9)).faults[0].code == "work_left_undone"
    overrun = checked(image[1:].copy(), (32, 9)).faults[0]
    assert (overrun.code, overrun.line) == ("out_of_bounds", 4)


def test_arguments_give_their_sizes():
    numpy = pytest.importorskip("numpy")
    from smfit._kernels import _argument

    table = numpy.zeros((4, 10), numpy.float32)
    tensor = SimpleNamespace(shape=(4, 5), stride=lambda: (10, 2), element_size=lambda: 2)
    for value, argument in [
        (table.T, "160B"),
        (table[:, :3], "132B"),
        (table[::-1], None),
        (table[:0], "0B"),
        (tensor, "78B"),
        (numpy.zeros(1, [("x", "f4")]), None),
        (numpy.uint64(2**64 - 1), -1),
        (numpy.float32("inf"), None),
        (numpy.complex64(1), None),
        (numpy.bool_(True), 1),
    ]:
        assert _argument(value) == argument


def test_a_numba_launch_is_checked_with_host_arrays(numba_compiler):
    import numpy
    from numba import cuda

    @cuda.jit
    def copy(source, result):
        i = cuda.grid(1)
        if i < source.size:
            result[i] = source[i]

    values = numpy.ones(30_000, numpy.float32)
    launch = {"gpu": "a100", "kernel": copy, "block": 1024}
    assert smfit.check(**launch, grid=30, args=(values, values))
    assert smfit.check(**launch, grid=29, args=(values, values)).cure.grid == (30, 1, 1)
    assert smfit.check(**launch, grid=30, args=(values, values[1:])).faults[0].code == "out_of_bounds"


def test_a_cupy_kernel_for_nvcc_finds_cupys_headers():
    if not shutil.which("nvcc"):
        pytest.skip("needs nvcc")
    code = '#include <cupy/complex.cuh>\nextern "C" __global__ void k() { __shared__ volatile int t[9999]; t[0] = 1; }'
    kernel = pytest.importorskip("cupy").RawKernel(code, "k", options=("-std=c++17",), backend="nvcc")
    assert smfit.query(kernel=kernel, gpu="a100", block=128).blocks_per_sm == 4  # 167,936 / 41,088


def test_a_cupy_without_its_older_helper_is_read(monkeypatch):
    kernel = pytest.importorskip("cupy").RawKernel(TRANSPOSE + "// as in CuPy 14.2", "transpose")
    monkeypatch.delattr("cupy.cuda.compiler._get_extra_include_dir_opts", raising=False)
    assert smfit.query(kernel=kernel, gpu="a100", block=128).blocks_per_sm == 16  # 2,048 / 128


def test_a_cupy_that_is_too_old_is_named(monkeypatch):
    kernel = pytest.importorskip("cupy").RawKernel(TRANSPOSE + "// not compiled yet", "transpose")
    monkeypatch.delattr("cupy._core.core.assemble_cupy_compiler_options")
    with pytest.raises(smfit.InputError, match=r"CuPy 13\.4 or later"):
        smfit.query(kernel=kernel, gpu="a100", block=128)


def test_arguments_are_flattened_as_numba_does():
    """The expected lists follow numba-cuda's _prepare_args."""
    numpy = pytest.importorskip("numpy")
    from smfit._kernels import _numba_parameters

    tensor = SimpleNamespace(__cuda_array_interface__={"shape": (3, 5), "typestr": "<f4", "strides": None})
    for value, parameters in [
        (tensor, [None, None, 15, 4, "60B", 3, 5, 20, 4]),
        (numpy.zeros((3, 5), order="F"), [None, None, 15, 8, "120B", 3, 5, 8, 24]),
        (numpy.array(7, numpy.int16), [None, None, 1, 2, "2B"]),
        ((1 + 2j, (numpy.complex64(3 - 4j), 5)), [1, 2, 3, -4, 5]),
        (numpy.float16(1), [0x3C00]),
        (numpy.timedelta64(9, "s"), [9]),
        (numpy.zeros(1, [("x", "f4")])[0], [None]),
    ]:
        assert _numba_parameters(value) == parameters


def test_a_recommended_cupy_launch_is_right(cupy):
    a = cupy.arange(3001 * 4003, dtype=cupy.float32).reshape(3001, 4003)
    out = cupy.zeros((4003, 3001), cupy.float32)
    kernel = cupy.RawKernel(TRANSPOSE, "transpose")
    args = (a, out, cupy.int32(4003), cupy.int32(3001))
    launch = smfit.recommend(kernel=kernel, problem=a.shape[::-1], args=args)
    assert smfit.check(kernel=kernel, grid=launch.grid, block=launch.block, args=args)
    kernel(launch.grid, launch.block, args)
    assert (out.get() == a.get().T).all()
    assert launch.sm_count == cupy.cuda.Device().attributes["MultiProcessorCount"]


def test_cupy_blocks_per_sm_are_the_drivers(cupy):
    names = instances(range(4, 124, 8))
    module = cupy.RawModule(code=CHURN, name_expressions=names)
    for kernel in map(module.get_function, names):
        for threads, dynamic in LAUNCHES:
            blocks = cupy.cuda.driver.occupancyMaxActiveBlocksPerMultiprocessor(kernel.kernel.ptr, threads, dynamic)
            assert smfit.query(kernel=kernel, block=threads, dyn_smem=dynamic).blocks_per_sm == blocks
    print(len(names), "CuPy variants")


def test_cuda_core_blocks_per_sm_are_the_drivers(cupy):
    core = pytest.importorskip("cuda.core")
    device = core.Device()
    device.set_current()
    names = instances(range(8, 128, 8))
    options = core.ProgramOptions(arch="sm_{}{}".format(*device.compute_capability))
    code = core.Program(CHURN, code_type="c++", options=options).compile("cubin", name_expressions=names)
    for name in names:
        kernel = code.get_kernel(name)
        for threads, dynamic in LAUNCHES:
            blocks = kernel.occupancy.max_active_blocks_per_multiprocessor(threads, dynamic)
            assert smfit.query(kernel=kernel, block=threads, dyn_smem=dynamic).blocks_per_sm == blocks
        assert smfit.query(kernel=code, name=name, block=threads).blocks_per_sm == blocks
    print(len(names), "cuda.core variants")


def test_a_recommended_numba_launch_is_right(numba_cuda):
    import numpy
    from numba import cuda

    @cuda.jit
    def transpose(source, result):
        x, y = cuda.grid(2)
        if x < source.shape[1] and y < source.shape[0]:
            result[x, y] = source[y, x]

    values = numpy.arange(1001 * 2003, dtype=numpy.float32).reshape(1001, 2003)
    args = (cuda.to_device(values), cuda.to_device(numpy.zeros((2003, 1001), numpy.float32)))
    launch = smfit.recommend(kernel=transpose, problem=(2003, 1001), args=args)
    print(launch)
    assert smfit.check(kernel=transpose, grid=launch.grid, block=launch.block, args=args)
    assert not smfit.check(kernel=transpose, grid=(1, 1), block=launch.block, args=args).ok
    transpose[launch.grid, launch.block](*args)
    assert (args[1].copy_to_host() == values.T).all()
    (registers,) = transpose.get_regs_per_thread().values()
    assert smfit.inspect(transpose).kernels[0].registers == registers


EXAMPLES = re.findall(r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/python.md").read_text(), re.S)


FRAMEWORK = re.compile(r"^(?:import|from) (torch|triton|cupy|numba|cuda\.core)", re.M)


def needs_gpu(example):
    return FRAMEWORK.search(example) and "def test_" not in example


@pytest.mark.parametrize(
    "example",
    [pytest.param(text, marks=[pytest.mark.gpu] if needs_gpu(text) else []) for text in EXAMPLES],
    ids=range(len(EXAMPLES)),
)
def test_the_manuals_examples_run(example, tmp_path, request):
    for module in FRAMEWORK.findall(example):
        if needs_gpu(example):
            request.getfixturevalue("numba_cuda" if module == "numba" else "cupy")
        pytest.importorskip(module)
    assert "assert " in example
    (tmp_path / "example.py").write_text(example)
    for name, value in runpy.run_path(str(tmp_path / "example.py")).items():
        if name.startswith("test_"):
            value()
