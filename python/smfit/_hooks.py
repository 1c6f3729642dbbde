"""Sees each launch of Triton, CuPy and Numba before it is made. No framework is imported for that.

None of them has a hook that is given a launch's arguments, so a method of each is wrapped.
"""

import ctypes
import functools
import importlib.abc
import importlib.util
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# It takes a kernel, its arguments, the grid, the block and the dynamic shared memory. Triton fixes the last two.
Observer = Callable[[Any, Sequence[object], Any, Any, int | None], None]


def _replace(owner: object, name: str, value: object, undo: ExitStack) -> None:
    undo.callback(setattr, owner, name, getattr(owner, name))
    setattr(owner, name, value)


def _hook_triton(module: Any, observe: Observer, undo: ExitStack) -> None:
    """Triton and torch.compile call this method before each launch, for Triton's own launch hooks."""
    original = module.CompiledKernel.launch_metadata

    def launch_metadata(kernel: Any, grid: Sequence[int], stream: object, *args: object) -> object:
        __tracebackhide__ = True
        # This first, as the autotuner relies on Triton's own error for a config that cannot launch.
        kernel._init_handles()
        if all(grid):  # Triton skips an empty grid
            observe(kernel, args, (grid[0] * kernel.metadata.num_ctas, *grid[1:]), None, None)
        return original(kernel, grid, stream, *args)

    _replace(module.CompiledKernel, "launch_metadata", launch_metadata, undo)


def _hook_inductor(config: Any, _observe: Observer, undo: ExitStack) -> None:
    """Its own launcher would bypass Triton's, and keeps no PTX."""
    for name in ("use_static_cuda_launcher", "use_static_triton_launcher"):
        if hasattr(config, name):
            _replace(config, name, False, undo)


@contextmanager
def _mutable(compiled_class: type) -> Iterator[None]:
    """CuPy's classes are sealed. A subclass would miss every kernel that has been made already."""
    immutable_flag, words_before_flags = 1 << 8, 21
    flags = ctypes.c_ulong.from_address(id(compiled_class) + words_before_flags * ctypes.sizeof(ctypes.c_void_p))
    if flags.value != compiled_class.__flags__:
        raise RuntimeError("smfit cannot see CuPy's launches with this build of Python")
    was_immutable = flags.value & immutable_flag
    flags.value &= ~immutable_flag
    try:
        yield
    finally:
        flags.value |= was_immutable


def _hook_cupy(module: Any, observe: Observer, undo: ExitStack) -> None:
    original = module.RawKernel.__call__

    def call(kernel: Any, grid: object, block: object, args: Sequence[object], **options: Any) -> None:
        __tracebackhide__ = True
        observe(kernel, args, grid, block, options.get("shared_mem", 0))
        original(kernel, grid, block, args, **options)

    undo.enter_context(_mutable(module.RawKernel))
    _replace(module.RawKernel, "__call__", call, undo)


def _hook_numba(module: Any, observe: Observer, undo: ExitStack) -> None:
    original = module._Kernel.launch

    def launch(
        kernel: Any, args: Sequence[object], griddim: object, blockdim: object, stream: object = 0, sharedmem: int = 0
    ) -> None:
        __tracebackhide__ = True
        observe(kernel, args, griddim, blockdim, sharedmem)
        original(kernel, args, griddim, blockdim, stream, sharedmem)

    _replace(module._Kernel, "launch", launch, undo)


_HOOKS: dict[str, Callable[[Any, Observer, ExitStack], None]] = {
    "triton.compiler.compiler": _hook_triton,
    "torch._inductor.config": _hook_inductor,
    "cupy": _hook_cupy,
    "numba.cuda.dispatcher": _hook_numba,
}


class _ImportWatcher(importlib.abc.MetaPathFinder):
    """Calls `loaded` once one of the modules to be hooked has been imported."""

    def __init__(self, loaded: Callable[[str], None]) -> None:
        self._loaded = loaded
        self._looked_for: set[str] = set()

    def find_spec(self, name: str, _path: object = None, _target: object = None) -> ModuleSpec | None:
        if name not in _HOOKS or name in self._looked_for:
            return None
        self._looked_for.add(name)  # so that the other finders answer
        try:
            spec: Any = importlib.util.find_spec(name)
        finally:
            self._looked_for.remove(name)
        if spec is not None:
            spec.loader.exec_module = functools.partial(self._load, name, spec.loader.exec_module)
        return spec  # type: ignore[no-any-return]

    def _load(self, name: str, execute: Callable[[ModuleType], None], module: ModuleType) -> None:
        execute(module)
        if self in sys.meta_path:
            self._loaded(name)


@contextmanager
def observing(observe: Observer) -> Iterator[None]:
    with ExitStack() as undo:

        def hook(name: str) -> None:
            _HOOKS[name](sys.modules[name], observe, undo)

        for name in _HOOKS.keys() & sys.modules.keys():
            hook(name)
        watcher = _ImportWatcher(hook)
        sys.meta_path.insert(0, watcher)
        undo.callback(sys.meta_path.remove, watcher)
        yield
