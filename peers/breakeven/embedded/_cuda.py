"""An NVIDIA GPU through CuPy, for the peers that need one."""

from __future__ import annotations

from typing import Any, Callable

import cupy as cp

from . import _formats


class Cuda:
    def __init__(self) -> None:
        if not cp.is_available():
            raise OSError("CUDA finds no GPU")

    def upload(self, array: Any) -> Any:
        return cp.asarray(array)

    def download(self, result: Any) -> Any:
        return _formats.each(result, cp.asnumpy)

    def wait(self) -> None:
        cp.cuda.get_current_stream().synchronize()

    def kernel_ns(self, run: Callable[[], Any]) -> float | None:
        start, end = cp.cuda.Event(), cp.cuda.Event()
        start.record()
        run()
        end.record()
        end.synchronize()
        return float(cp.cuda.get_elapsed_time(start, end)) * 1e6
