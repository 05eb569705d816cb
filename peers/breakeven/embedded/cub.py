"""NVIDIA's CUB. `cub.cu` is compiled by nvcc on first use, and kept in the user's cache."""

from __future__ import annotations

import ctypes
import hashlib
import os
import subprocess
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Callable

import cupy as cp

from breakeven import Call, Case, Peer, Run, serve

from . import _formats
from ._cuda import Cuda

SOURCE = Path(__file__).with_suffix(".cu")


@cache
def library() -> ctypes.CDLL:
    command = ["nvcc", "-O3", f"-arch=sm_{cp.cuda.Device().compute_capability}", "-shared"]
    command += ["-Xcompiler", "-fPIC"]
    version = subprocess.check_output(["nvcc", "--version"])
    digest = hashlib.sha256(SOURCE.read_bytes() + version + str(command).encode()).hexdigest()
    built = _formats.cached(f"cub-{digest[:16]}.so")
    if not built.exists():
        partial = built.with_suffix(f".{os.getpid()}")
        subprocess.run([*command, SOURCE, "-o", partial], check=True)
        partial.replace(built)
    return ctypes.CDLL(str(built))


def open_device() -> Cuda:
    device = Cuda()
    library()
    return device


peer = Peer("CUB", device=open_device)


def algorithm(name: str, *arguments: Any) -> Callable[[], None]:
    """A function of `cub.cu`, with its arguments and its temporary memory."""

    def to_c(argument: Any) -> Any:
        if isinstance(argument, cp.ndarray):
            return ctypes.c_void_p(argument.data.ptr)
        return (ctypes.c_float if isinstance(argument, float) else ctypes.c_size_t)(argument)

    function, size = getattr(library(), name), ctypes.c_size_t()
    function(None, ctypes.byref(size), *map(to_c, arguments))
    temporary = cp.empty(size.value, cp.uint8)
    converted = [to_c(temporary), ctypes.byref(size), *map(to_c, arguments)]

    def run(alive: Any = (temporary, arguments)) -> None:
        if error := function(*converted):
            raise RuntimeError(f"CUDA error {error}")

    return run


def floats_only(params: Mapping[str, Any]) -> str | None:
    return None if params["type"] == "f32" else "it is compiled for f32 only"


@peer.op("sum", skip=floats_only)
def total(case: Case) -> Call:
    values, result = case.inputs["values"], cp.empty((), cp.float32)
    add = algorithm("sum", values, result, len(values))
    return Call(lambda: (add(), result)[1], lambda value: _formats.total(case, value))


@peer.op("filter", skip=floats_only)
def between(case: Case) -> Call:
    values, count = case.inputs["values"], cp.empty((), cp.uint32)
    ends = float(case.params.get("low", "-inf")), float(case.params.get("high", "inf"))
    if case.params["output"] == "count":
        add = algorithm("count", values, count, len(values), *ends)
        return Call(lambda: (add(), count)[1], _formats.count)
    kept = cp.empty_like(values)
    keep = algorithm("keep", values, kept, count, len(values), *ends)
    return Call(lambda: (keep(), kept[: int(count)])[1], lambda values: {"values": values})


@peer.op("group_by", skip=_formats.narrow_values)
def group(case: Case) -> Call:
    """Sorts the rows, and reduces each run."""
    keys, count = case.inputs["keys"], cp.empty((), cp.uint32)
    rows = len(keys)
    values = case.inputs["values"] if "values" in case.inputs else cp.zeros(rows, cp.int32)
    ordered, ordered_values, distinct = map(cp.empty_like, (keys, values, keys))
    tallies = cp.empty((rows, 2), cp.int64)
    sort = algorithm("sort", keys, ordered, values, ordered_values, rows)
    reduce = algorithm("reduce_runs", ordered, distinct, ordered_values, tallies, count, rows)

    def run() -> Any:
        sort()
        reduce()
        groups = int(count)
        return distinct[:groups], tallies[:groups]

    return Call(run, lambda found: _formats.groups(found[0], *found[1].T))


@peer.op("scan", skip=_formats.unsegmented)
def scan(case: Case) -> Run:
    values, sums = case.inputs["values"], cp.empty_like(case.inputs["values"])
    add = algorithm("scan", values, sums, len(values))
    return lambda: (add(), {"sums": sums})[1]


def unsigned_only(params: Mapping[str, Any]) -> str | None:
    return None if params["type"] == "u32" else "it is compiled for u32 only"


@peer.op("sort", skip=unsigned_only)
def order(case: Case) -> Run:
    keys, result = case.inputs["keys"], {it: cp.empty_like(case.inputs[it]) for it in case.inputs}
    if "payload" in result:
        payloads = case.inputs["payload"], result["payload"]
        sort = algorithm("sort", keys, result["keys"], *payloads, len(keys))
    else:
        sort = algorithm("sort_keys", keys, result["keys"], len(keys))
    return lambda: (sort(), result)[1]


if __name__ == "__main__":
    serve(peer)
