from collections.abc import Mapping, Sequence
from typing import Protocol

version: str

class InputError(ValueError): ...
class GpuError(RuntimeError): ...

class Input:
    def __init__(
        self, path: bytes, content: bytes | None = None, triton_metadata: bytes | None = None, ptx: bytes | None = None
    ) -> None: ...

class Answer(Protocol):
    @property
    def ok(self) -> bool: ...
    @property
    def is_right(self) -> bool: ...
    def parts(self) -> list[Answer]: ...
    def json(self) -> bytes: ...
    def text(self) -> bytes: ...
    def html(self) -> bytes: ...
    def filled(self) -> tuple[int, int, float]: ...

class Ask(Protocol):
    __name__: str
    def __call__(
        self, keywords: Mapping[str, object], inputs: Sequence[Input], local_gpu: tuple[str, str, int] | None
    ) -> Answer: ...

query: Ask
check: Ask
recommend: Ask
bounds: Ask
sweep: Ask
place: Ask
devices: Ask
inspect: Ask
diff: Ask
