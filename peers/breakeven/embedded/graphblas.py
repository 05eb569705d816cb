"""SuiteSparse:GraphBLAS. A level of a graph search is a masked product, which pushes or pulls."""

from __future__ import annotations

from functools import cache
from typing import Any

import graphblas as gb
import numpy as np

from breakeven import Call, Case, Peer, serve

from . import _formats

# It pulls while the frontier holds more than this share of the vertices.
PULL_SHARE = 1 / 100

peer = Peer("SuiteSparse:GraphBLAS " + ".".join(map(str, gb.ss.about["library_version"])))


@peer.op("bfs")
def search(case: Case) -> Call:
    offsets, targets = case.inputs["offsets"], case.inputs["targets"]
    vertices, source = len(offsets) - 1, int(case.inputs["source"][0])
    graph = gb.Matrix.from_csr(offsets, targets, True, ncols=vertices)
    reverse = graph.T.new() if case.params["directed"] else graph
    any_pair = gb.semiring.any_pair[bool]

    def run() -> Any:
        levels, frontier = gb.Vector(np.int32, vertices), gb.Vector(bool, vertices)
        frontier[source] = True
        depth = 0
        while size := frontier.nvals:
            levels(frontier.S) << depth
            pulls = size > vertices * PULL_SHARE
            frontier.ss.config["sparsity_control"] = "bitmap" if pulls else "sparse"
            step = reverse.mxv(frontier, any_pair) if pulls else frontier.vxm(graph, any_pair)
            frontier(~levels.S, replace=True) << step
            depth += 1
        return levels.wait()

    return Call(run, lambda levels: _formats.depths(levels.to_dense(-1)))


@peer.op("spmv")
def multiply(case: Case) -> Call:
    offsets, columns, values = (case.inputs[name] for name in ("offsets", "columns", "values"))
    rows = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    plus_times = gb.semiring.plus_times[np.float32]

    @cache
    def matrix(width: int) -> Any:
        shape = {"nrows": len(offsets) - 1, "ncols": width}
        return gb.Matrix.from_coo(rows, columns, values, dup_op=gb.binary.plus, **shape)

    def run(x: Any) -> Any:
        return matrix(len(x)).mxv(gb.Vector.from_dense(x), plus_times).new().wait()

    return Call(run, lambda y: {"y": y.to_dense(0, np.float32)})


if __name__ == "__main__":
    serve(peer)
