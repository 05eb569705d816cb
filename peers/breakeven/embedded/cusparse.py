"""cuSPARSE through CuPy. A graph search is one sparse product for each level."""

from __future__ import annotations

from functools import cache
from typing import Any

import cupy as cp
from cupyx import cusparse
from cupyx.scipy.sparse import csr_matrix

from breakeven import Call, Case, Peer, Run, serve

from . import _formats
from ._cuda import Cuda

peer = Peer(f"cuSPARSE, through CuPy {cp.__version__}", device=Cuda)

ADVANCE = cp.ElementwiseKernel(
    "int32 depth",
    "float32 frontier, int32 level",
    "frontier = frontier > 0 && level < 0; if (frontier) level = depth",
)


@peer.op("bfs")
def search(case: Case) -> Call:
    offsets, targets = (case.inputs[name].view(cp.int32) for name in ("offsets", "targets"))
    vertices, source = len(offsets) - 1, int(case.inputs["source"][0])
    graph = csr_matrix((cp.ones(len(targets), cp.float32), targets, offsets), (vertices, vertices))
    reverse = graph.T.tocsr() if case.params["directed"] else graph

    def run() -> Any:
        levels, frontier = cp.full(vertices, -1, cp.int32), cp.zeros(vertices, cp.float32)
        frontier[source] = 1
        depth = 0
        while ADVANCE(depth, frontier, levels)[0].any():
            frontier, depth = reverse @ frontier, depth + 1
        return levels

    return Call(run, _formats.depths)


@peer.op("spmv")
def multiply(case: Case) -> Run:
    offsets, columns = (case.inputs[name].view(cp.int32) for name in ("offsets", "columns"))
    y = cp.zeros(len(offsets) - 1, cp.float32)

    @cache
    def matrix(width: int) -> Any:
        made = csr_matrix((case.inputs["values"], columns, offsets), (len(y), width))
        # The product adds up entries that share a place, so nothing needs to merge them.
        made.has_canonical_format = True
        return made

    return lambda x: {"y": cusparse.spmv(matrix(len(x)), x, y)}


if __name__ == "__main__":
    serve(peer)
