"""From what users hold to what the library reads. No framework is imported until its kernel is seen."""

import enum
import functools
import json
import math
import os
import re
import sys
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field
from typing import Any

from . import _core
from ._core import GpuError, Input, InputError

LocalGpu = tuple[str, str, int]  # name, compute capability and SM count


@dataclass
class Held:
    """A kernel as the library takes it: a file, keywords, or both."""

    input: Input | None
    keywords: dict[str, object] = field(default_factory=dict)
    ptx: Input | None = None  # where `input` does not hold it
    is_cooperative: bool = False


def capability_of(gpu: object) -> str:
    """As "90", of the first GPU named."""
    name = gpu[0] if isinstance(gpu, list | tuple) else gpu
    answer = json.loads(_core.query({"gpu": name, "block": 1}, (), None).json())
    return str(answer["results"][0]["compute_capability"]).replace(".", "")


def _text(name: str | bytes) -> str:
    return name.decode() if isinstance(name, bytes) else name


def _torch_gpu() -> LocalGpu:
    import torch

    found = torch.cuda.get_device_properties(torch.cuda.current_device())
    return found.name, f"{found.major}.{found.minor}", found.multi_processor_count


def _cupy_gpu() -> LocalGpu:
    import cupy

    found = cupy.cuda.runtime.getDeviceProperties(cupy.cuda.runtime.getDevice())
    return _text(found["name"]), f"{found['major']}.{found['minor']}", found["multiProcessorCount"]


def _numba_gpu() -> LocalGpu:
    from numba import cuda

    found = cuda.get_current_device()
    return _text(found.name), "{}.{}".format(*found.compute_capability), found.MULTIPROCESSOR_COUNT


def _cuda_core_gpu() -> LocalGpu:
    from cuda.core import Device

    found = Device()
    return found.name, "{}.{}".format(*found.compute_capability), found.properties.multiprocessor_count


def _triton_parameters(kernel: Any, args: Sequence[object]) -> list[object]:
    """With defaults and tuples' members, without what Triton compiled in, and with the pointers that it adds."""
    function = kernel.src.fn

    def passed(value: Any, path: tuple[int, ...]) -> list[object]:
        # Versions differ in how they key a constant.
        keys = [path, path[0], function.arg_names[path[0]]]
        if not kernel.src.constants.keys().isdisjoint(keys):
            return []
        if isinstance(value, tuple | list):
            return [one for index, member in enumerate(value) for one in passed(member, (*path, index))]
        if hasattr(value, "block_shape"):  # a tensor descriptor, which is a tensor map from Hopper on
            sizes = [*value.shape, *value.strides]
            is_map = getattr(kernel.metadata, "tensordesc_meta", None)
            return [None, *sizes] if is_map else [value.base, *sizes, None, *sizes]
        return [value]

    rest = function.params[len(args) :]
    if missing := [one.name for one in rest if not one.has_default and not one.is_constexpr]:
        raise InputError(f"args: there is no value for {', '.join(missing)}")
    if len(args) > len(function.params):
        raise InputError(f"args: the kernel takes {len(function.params)} arguments, not {len(args)}")
    values = [*args, *(one.default for one in rest)]
    scratch = [name for name in ("global_scratch_size", "profile_scratch_size") if hasattr(kernel.metadata, name)]
    return [one for index, value in enumerate(values) for one in passed(value, (index,))] + [None] * len(scratch)


def _from_triton(kernel: Any, _gpu: object, args: object) -> Held:
    if "cubin" not in getattr(kernel, "asm", ()):
        raise InputError(
            "kernel: give the compiled kernel that a Triton launch or warmup() returns, or use smfit.triton.report()"
        )
    metadata = json.dumps(kernel.metadata._asdict(), default=str).encode()
    held = Held(Input(kernel.name.encode(), kernel.asm["cubin"], triton_metadata=metadata))
    held.is_cooperative = getattr(kernel.metadata, "launch_cooperative_grid", False)
    if isinstance(args, list | tuple):
        held.keywords["args"] = _triton_parameters(kernel, args)
        held.ptx = Input(b"<triton>", kernel.asm["ptx"].encode())
    return held


def _cupy_options(options: tuple[str, ...]) -> tuple[str, ...]:
    """With CuPy's headers, and all else that it adds for either compiler."""
    try:
        from cupy._core.core import assemble_cupy_compiler_options
        from cupy.cuda import compiler
    except ImportError:
        raise InputError(f"kernel: smfit needs CuPy 13.4 or later, not {sys.modules['cupy'].__version__}") from None
    # Later versions have dropped this, and assemble those options with the rest.
    toolkit_headers: tuple[str, ...] = getattr(compiler, "_get_extra_include_dir_opts", tuple)()
    return (*assemble_cupy_compiler_options(options), "-ftz=true", *toolkit_headers)


@functools.lru_cache(maxsize=64)
def _compiled_as_cupy_does(code: str, options: tuple[str, ...], expressions: tuple[str, ...], sm: str) -> Input:
    """CuPy keeps only a kernel's source, so this runs NVRTC again with CuPy's own options."""
    from cupy_backends.cuda.libs import nvrtc

    program = nvrtc.createProgram(code, "kernel.cu", (), ())
    try:
        for expression in expressions:
            nvrtc.addNameExpression(program, expression)
        fixed = ("--device-as-default-execution-space", "-lineinfo", f"-arch=sm_{sm}")
        nvrtc.compileProgram(program, _cupy_options(options) + fixed)
        # CuPy drops the last byte, as it would a string's terminator.
        return Input(b"<cupy>", nvrtc.getCUBIN(program) + b"\0", ptx=nvrtc.getPTX(program))
    except nvrtc.NVRTCError:
        raise InputError("kernel: NVRTC failed:\n" + nvrtc.getProgramLog(program)) from None
    finally:
        nvrtc.destroyProgram(program)


def _as_cupy_passes(value: Any) -> object:
    """A number keeps its own type, whatever its parameter's."""
    plain = _argument(value)
    if not isinstance(plain, int | float):
        return plain
    bits = 8 * getattr(value, "itemsize", 1 if isinstance(value, bool) else 8)
    return f"{plain!r}{'f' if isinstance(plain, float) else 'i'}{bits}"


def _from_cupy(kernel: Any, gpu: object, args: object) -> Held:
    if not hasattr(kernel, "enable_cooperative_groups") or not hasattr(kernel, "name"):
        raise InputError("kernel: of CuPy's kernels, give a RawKernel, or what RawModule.get_function() returns")
    held = Held(None, {"kernel": kernel.name}, is_cooperative=kernel.enable_cooperative_groups)
    if isinstance(args, list | tuple):
        held.keywords["args"] = [_as_cupy_passes(value) for value in args]
    if kernel.code is None:
        held.input = Input(os.fsencode(kernel.file_path))
    elif kernel.backend == "nvcc":
        held.input = Input(b"cupy.cu", kernel.code.encode())
        held.keywords["nvcc_arg"] = _cupy_options(kernel.options)
    else:
        sm = capability_of(gpu) if gpu else _current_gpu("cupy")[1].replace(".", "")
        expressions = tuple(kernel.__getstate__()["name_expressions"] or ())
        held.input = _compiled_as_cupy_does(kernel.code, kernel.options, expressions, sm)
    return held


def _layout(interface: dict[str, Any]) -> tuple[Sequence[int], Sequence[int], int]:
    """An array's shape, strides and item size."""
    shape, item_bytes = interface["shape"], int(re.findall(r"\d+", interface["typestr"])[0])
    strides = interface.get("strides") or [item_bytes * math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    return shape, strides, item_bytes


def _buffer(shape: Sequence[int], strides: Sequence[int], item_bytes: int) -> str | None:
    """The bytes from an array's pointer to the end of its last item. A reversed one starts within them."""
    reaches = [(extent - 1) * stride for extent, stride in zip(shape, strides, strict=True)]
    return "0B" if 0 in shape else f"{sum(reaches) + item_bytes}B" if min(reaches, default=0) >= 0 else None


def _numba_array(interface: dict[str, Any]) -> list[object]:
    """Its owner, parent, size, item size, data, shape and strides."""
    shape, strides, item_bytes = _layout(interface)
    return [None, None, math.prod(shape), item_bytes, _buffer(shape, strides, item_bytes), *shape, *strides]


def _numba_parameters(value: Any) -> list[object]:
    """What Numba passes for one argument. None stands for a pointer."""
    import numpy

    if isinstance(value, enum.Enum):
        return _numba_parameters(value.value)
    if isinstance(value, tuple):
        return [parameter for member in value for parameter in _numba_parameters(member)]
    if isinstance(value, numpy.ndarray):
        return _numba_array(value.__array_interface__)
    if hasattr(value, "__cuda_array_interface__"):
        return _numba_array(value.__cuda_array_interface__)
    if isinstance(value, complex | numpy.complexfloating):
        return [value.real, value.imag]
    if isinstance(value, numpy.float16):
        return [value.view(numpy.uint16)]
    if isinstance(value, numpy.datetime64 | numpy.timedelta64):
        return [value.view(numpy.int64)]
    if isinstance(value, int | float | numpy.number | numpy.bool_):
        return [value]
    # cuda.In, Out and InOut wrap a value, and a record goes by its address.
    return _numba_parameters(value.value) if hasattr(value, "value") else [None]


def _numba_ptx(kernel: Any, args: Sequence[object], sm: str) -> Held:
    """Numba's own kernels are for the current device, and need one."""
    from numba import cuda

    options = {key: kernel.targetoptions[key] for key in ("debug", "fastmath", "opt") if key in kernel.targetoptions}
    signature = tuple(map(kernel.typeof_pyval, args))
    if kernel.targetoptions.get("launch_bounds"):
        options["launch_bounds"] = kernel.targetoptions["launch_bounds"]
    capability = divmod(int(sm), 10)
    ptx, _ = cuda.compile_ptx(kernel.py_func, signature, cc=capability, lineinfo=not options.get("debug"), **options)
    # Numba gives this limit to its linker, so the PTX lacks it.
    if registers := kernel.targetoptions.get("max_registers"):
        ptx = re.sub(r"(\.entry [^(]*\([^)]*\))", rf"\1\n.maxnreg {registers}", ptx)
    syncs_grid = "cudaCGGetIntrinsicHandle" in ptx  # as Numba itself tells
    return Held(Input(b"<numba>", ptx.encode()), {"args": _numba_parameters(tuple(args))}, is_cooperative=syncs_grid)


def _numba_overload(overload: Any, args: object) -> Held:
    linked = overload.library.get_cubin()
    cubin = bytes(getattr(linked, "code", linked))
    held = Held(Input(b"<numba>", cubin, ptx=overload.library.get_asm_str().encode()), {"kernel": overload.entry_name})
    held.is_cooperative = overload.cooperative
    if isinstance(args, list | tuple):
        held.keywords["args"] = _numba_parameters(tuple(args))
    return held


def _from_numba(kernel: Any, gpu: object, args: object) -> Held:
    from numba import cuda

    if hasattr(kernel, "entry_name"):
        return _numba_overload(kernel, args)
    if isinstance(args, list | tuple) and not kernel.specialized:
        current = _current_gpu("numba")[1].replace(".", "") if cuda.is_available() or not gpu else None
        if gpu and (sm := capability_of(gpu)) != current:
            return _numba_ptx(kernel, args, sm)
        kernel = kernel.specialize(*args)
    if len(kernel.overloads) != 1:
        raise InputError(f"kernel: Numba has compiled it for {len(kernel.overloads)} signatures; give its real args")
    (overload,) = kernel.overloads.values()
    return _numba_overload(overload, args)


def _from_cuda_core(kernel: Any, _gpu: object, _args: object) -> Held:
    if hasattr(kernel, "code_type"):
        return _from_file(kernel.code)
    # A Kernel keeps neither its code nor its name, so the driver is asked.
    names = {"regs": "num_regs", "smem": "shared_size_bytes", "max_threads": "max_threads_per_block"}
    stated = {keyword: getattr(kernel.attributes, name) for keyword, name in names.items()}
    # Before 1.0 they are methods.
    return Held(None, {keyword: value() if callable(value) else value for keyword, value in stated.items()})


def _from_file(file: object) -> Held:
    if isinstance(file, bytes | bytearray | memoryview):
        return Held(Input(b"<bytes>", bytes(file)))
    if isinstance(file, str | os.PathLike):
        return Held(Input(os.fsencode(file)))
    raise InputError(
        f"kernel: a {type(file).__name__} is no path, bytes, or kernel of Triton, CuPy, "
        "numba-cuda or cuda.core. Of any other compiler's kernel, give the PTX or the cubin as bytes"
    )


_FRAMEWORKS: dict[str, tuple[Callable[[Any, object, object], Held], Callable[[], LocalGpu]]] = {
    "triton": (_from_triton, _torch_gpu),
    "cupy": (_from_cupy, _cupy_gpu),
    "numba": (_from_numba, _numba_gpu),
    "cuda": (_from_cuda_core, _cuda_core_gpu),
}


def _current_gpu(framework: str) -> LocalGpu:
    try:
        return _FRAMEWORKS[framework][1]()
    except Exception as error:  # each framework has its own
        raise GpuError(f"no usable GPU: {str(error).strip()}. Name a GPU instead, such as gpu='h100'") from error


def _framework_of(kernel: object) -> str:
    return type(kernel).__module__.partition(".")[0]


def _held(kernel: object, gpu: object, args: object) -> Held:
    framework = _FRAMEWORKS.get(_framework_of(kernel))
    return framework[0](kernel, gpu, args) if framework else _from_file(kernel)


def _local_gpu(kernel: object) -> LocalGpu | None:
    """That of the kernel's framework, or else of one that the program has imported."""
    if _framework_of(kernel) in _FRAMEWORKS:
        return _current_gpu(_framework_of(kernel))
    if "torch" in sys.modules and sys.modules["torch"].cuda.is_available():
        return _torch_gpu()
    return _cupy_gpu() if "cupy" in sys.modules and sys.modules["cupy"].cuda.is_available() else None


def _argument(value: Any) -> object:
    """As `--args` takes it. None stands for what is not known."""
    if hasattr(value, "element_size"):  # a tensor that needs gradients refuses its array interface
        item_bytes = value.element_size()
        return _buffer(value.shape, [stride * item_bytes for stride in value.stride()], item_bytes)
    if hasattr(value, "__cuda_array_interface__"):
        return _buffer(*_layout(value.__cuda_array_interface__))
    if hasattr(value, "__array_interface__"):
        # CuPy passes a lone record by value, and a half is a struct too.
        if (value.dtype.names and value.size == 1) or (value.ndim == 0 and value.dtype == "float16"):
            return None
        if value.ndim > 0:
            return _buffer(*_layout(value.__array_interface__))
        value = value.item()
    if _framework_of(value) == "cuda" and hasattr(value, "size"):  # a Buffer
        return f"{value.size}B"
    if isinstance(value, int):
        return int(value) - 2**64 if 2**63 <= value < 2**64 else int(value)  # the same bits
    is_unknown = isinstance(value, complex) or hasattr(value, "data_ptr") or hasattr(value, "ptr")
    return None if is_unknown or (isinstance(value, float) and not math.isfinite(value)) else value


def input_of(kernel: object, gpu: object) -> Input:
    found = _held(kernel, gpu, None).input
    if found is None:
        raise InputError("a cuda.core Kernel keeps no code; give its ObjectCode")
    return found


def question_about(
    keywords: dict[str, object], takes: Container[str]
) -> tuple[dict[str, object], list[Input], LocalGpu | None]:
    """The arguments of a _core function. With `from_`, `kernel` is a name, as on the command line."""
    kernel, name = keywords.pop("kernel", None), keywords.pop("name", None)
    if (file := keywords.pop("from_", None)) is not None:
        kernel, name = file, name or kernel
    kernel, *others = kernel if isinstance(kernel, list | tuple) and kernel else [kernel]
    gpu, args = keywords.get("gpu"), keywords.pop("args", None)
    held = Held(None) if kernel is None else _held(kernel, gpu, args)
    args = held.keywords.pop("args", args)
    if isinstance(args, list | tuple):
        args = ["_" if value is None else value for value in map(_argument, args)] or None
    given = {keyword: value for keyword, value in (keywords | {"kernel": name}).items() if value is not None}
    # Without code, the arguments of a framework's kernel can tell nothing.
    given["args"] = args if held.input or kernel is None else None
    inputs = [one for one in (held.input, held.ptx) if one] + [input_of(other, gpu) for other in others]
    own = held.keywords | ({"cooperative": True} if held.is_cooperative and "cooperative" in takes else {})
    return own | given, inputs, None if gpu else _local_gpu(kernel)
