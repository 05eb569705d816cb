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


@peer.op("scan")
def scan(case: Case) -> Run:
    values = case.inputs["values"]
    sums = np.empty_like(values)
    if "heads" not in case.inputs:
        return lambda: {"sums": values.cumsum(dtype=values.dtype, out=sums)}
    is_head = np.unpackbits(case.inputs["heads"].view(np.uint8), bitorder="little")[: len(values)]
    heads = np.flatnonzero(is_head)
    lengths = np.diff(heads, append=len(values))

    def run() -> Outputs:
        values.cumsum(dtype=values.dtype, out=sums)
        sums[len(values) - lengths.sum() :] -= np.repeat(sums[heads] - values[heads], lengths)
        return {"sums": sums}

    return run


@peer.op("sort")
def order(case: Case) -> Run:
    keys, payload = case.inputs["keys"], case.inputs.get("payload")
    if payload is None:
        return lambda: {"keys": np.sort(keys)}

    def run() -> Outputs:
        """Keys above their payloads take the vector sort, and a stable argsort does not."""
        if keys.dtype != np.uint32:
            rows = np.argsort(keys, kind="stable")
            return {"keys": keys[rows], "payload": payload[rows]}
        pairs = np.stack([payload, keys], axis=1)
        pairs.view(np.uint64).ravel().sort()
        return {"keys": pairs[:, 1], "payload": pairs[:, 0]}

    return run


@peer.op("top_k")
def largest(case: Case) -> Run:
    values = case.inputs["values"]
    first = max(0, len(values) - case.params["k"])

    def run() -> Outputs:
        rows = np.argpartition(values, first)[first:] if first else np.arange(len(values))
        rows = rows[np.argsort(values[rows])[::-1]]
        return {"values": values[rows], "rows": _formats.row_numbers(rows)}

    return run


def last_at_most(keys: Any, bounds: Any) -> Any:
    """Sorting the bounds first makes a large search several times faster."""
    rising, places = np.argsort(bounds), np.empty(len(bounds), np.int64)
    places[rising] = np.searchsorted(keys, bounds[rising], side="right") - 1
    return places


@peer.op("search")
def search(case: Case) -> Call:
    keys, lookup = case.inputs["keys"], case.params["lookup"]

    def run(probes: Any) -> Any:
        if lookup == "range":
            lows, highs = probes[::2], probes[1::2]
            return np.stack([keys.searchsorted(lows), keys.searchsorted(highs, "right")], axis=1)
        last = last_at_most(keys, probes)
        return last + 1 if lookup == "rank" else np.where(keys[last] == probes, last, -1)

    return Call(run, lambda rows: {"rows": _formats.row_numbers(rows).ravel()})


@peer.op("index_update")
def update(case: Case) -> Call:
    keys, rows = case.inputs["keys"], case.inputs["rows"]

    def run(inserts: Any, probes: Any) -> Any:
        rising = np.argsort(inserts, kind="stable")
        places = keys.searchsorted(inserts[rising], "right")
        all_keys = np.insert(keys, places, inserts[rising])
        all_rows = np.insert(rows, places, len(keys) + rising)
        last = last_at_most(all_keys, probes)
        return np.where(all_keys[last] == probes, all_rows[last], np.uint32(2**32 - 1))

    return Call(run, lambda found: {"rows": found})


if __name__ == "__main__":
    serve(peer)
