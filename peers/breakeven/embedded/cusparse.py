"""cuSPARSE through CuPy: a search as one sparse product for each level."""

from __future__ import annotations

from typing import Any

import cupy as cp
from cupyx.scipy.sparse import csr_matrix

from breakeven import Call, Case, Peer, serve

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


if __name__ == "__main__":
    serve(peer)
