"""Plain CUDA hashing, from `cuda.cu`. It is told what no variant may know: the number of groups."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import cupy as cp
import numpy as np

from breakeven import Call, Case, Peer, serve

from . import _formats
from ._cuda import Cuda

THREADS = 256
KERNELS = cp.RawModule(code=Path(__file__).with_suffix(".cu").read_text())

peer = Peer("Plain CUDA: linear probing, a thread for each row", device=Cuda)


def launch(kernel: str, threads: int, *arguments: Any) -> None:
    arguments = tuple(np.uint32(it) if isinstance(it, int) else it for it in arguments)
    KERNELS.get_function(kernel)((threads // THREADS + 1,), (THREADS,), arguments)


def half_full_bits(keys: int) -> int:
    return max(2 * keys - 1, 1).bit_length()


@peer.op("hash_join", skip=lambda it: None if it["duplicates"] == 1 else "it needs distinct keys")
def join(case: Case) -> Call:
    build, probe = case.inputs["build"], case.inputs["probe"]
    bits, cursor = half_full_bits(len(build)), cp.empty((), cp.uint32)
    table, pairs = cp.empty(1 << bits, cp.uint64), cp.empty((len(probe), 2), cp.uint32)

    def run() -> Any:
        table.fill(0)
        cursor.fill(0)
        launch("build", len(build), build, len(build), table, bits)
        launch("probe", len(probe), probe, len(probe), table, bits, pairs, cursor)
        return {"pairs": pairs[: int(cursor)]}

    return Call(run)


@peer.op("group_by", skip=_formats.narrow_values)
def group(case: Case) -> Call:
    keys, cursor = case.inputs["keys"], cp.empty((), cp.uint32)
    values = case.inputs["values"] if "values" in case.inputs else cp.zeros(len(keys), cp.int32)
    bits = half_full_bits(len(cp.unique(keys)))
    table, groups = (cp.empty((1 << bits, 4), cp.uint32) for _ in range(2))

    def run() -> Any:
        table.fill(0)
        cursor.fill(0)
        launch("aggregate", len(keys), keys, values, len(keys), table, bits)
        launch("collect", len(table), table, len(table), groups, cursor)
        return {"groups": groups[: int(cursor)]}

    return Call(run)


if __name__ == "__main__":
    serve(peer)
