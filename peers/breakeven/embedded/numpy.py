"""NumPy, which runs on one thread whatever the bench allows."""

from __future__ import annotations

from typing import Any

import numpy as np

from breakeven import Call, Case, Outputs, Peer, Run, serve

from . import _formats

# Rows of differences that stay in a core's cache.
BLOCK_BYTES = 256 << 10

peer = Peer(f"NumPy {np.__version__}")


@peer.op("sum")
def total(case: Case) -> Call:
    values = case.inputs["values"]
    return Call(values.sum, lambda value: _formats.total(case, value))


@peer.op("filter")
def between(case: Case) -> Call:
    values = case.inputs["values"]
    mask = _formats.mask_of(case, values)
    if case.params["output"] == "count":
        return Call(lambda: np.count_nonzero(mask()), _formats.count)
    return Call(lambda: {"values": values.compress(mask())})


@peer.op("l2")
def distances(case: Case) -> Run:
    """By differences: a matrix product loses the distances of near-duplicates."""
    vectors = case.inputs["vectors"]
    rows = max(1, BLOCK_BYTES // (4 * case.params["dim"]))
    scratch = np.empty((rows, case.params["dim"]), np.float32)
    result = np.empty((len(vectors), case.params["queries"]), np.float32)

    def run(queries: Any) -> Outputs:
        for start in range(0, len(vectors), rows):
            block = vectors[start : start + rows]
            for column, query in enumerate(queries):
                gaps = np.subtract(block, query, out=scratch[: len(block)])
                result[start : start + rows, column] = np.einsum("ij,ij->i", gaps, gaps)
        return {"distances": result}

    return run


@peer.op("hash_join")
def join(case: Case) -> Call:
    """By sorting, since NumPy has no hash table."""
    build, probe = case.inputs["build"], case.inputs["probe"]

    def run() -> tuple[Any, Any]:
        build_order, probe_order = np.argsort(build), np.argsort(probe)
        keys, probes = build[build_order], probe[probe_order]
        first = np.searchsorted(keys, probes)
        matches = np.searchsorted(keys, probes, side="right") - first
        shifts = np.repeat(first - (np.cumsum(matches) - matches), matches)
        return build_order[shifts + np.arange(len(shifts))], np.repeat(probe_order, matches)

    return Call(run, lambda rows: _formats.pairs(*rows))


@peer.op("group_by")
def group(case: Case) -> Call:
    keys, values = case.inputs["keys"], case.inputs.get("values")

    def run() -> tuple[Any, ...]:
        if values is None or len(keys) == 0:
            return tuple(np.unique(keys, return_counts=True))
        order = np.argsort(keys)
        ordered = keys[order]
        starts = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1]]))
        sums = np.add.reduceat(values[order], starts, dtype=np.int64)
        return ordered[starts], np.diff(starts, append=len(keys)), sums

    return Call(run, lambda columns: _formats.groups(*columns))


if __name__ == "__main__":
    serve(peer)
