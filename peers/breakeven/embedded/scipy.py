"""SciPy, on one thread. Its graph search gives a tree, whose depths are found off the clock."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np
import scipy
from scipy.sparse import csgraph, csr_array

from breakeven import Call, Case, Outputs, Peer, Run, serve

from . import _formats

peer = Peer(f"SciPy {scipy.__version__}")


@peer.op("bfs")
def search(case: Case) -> Call:
    # In the types that csgraph works in, so that a call converts nothing.
    offsets, targets = (case.inputs[name].astype(np.int32) for name in ("offsets", "targets"))
    vertices, source = len(offsets) - 1, int(case.inputs["source"][0])
    graph = csr_array((np.ones(len(targets)), targets, offsets), shape=(vertices, vertices))

    def depths(parents: Any) -> Outputs:
        """By pointer jumping."""
        has_parent = parents >= 0
        above, levels = np.where(has_parent, parents, source), has_parent.astype(np.int32)
        while (above != source).any():
            above, levels = above[above], levels + levels[above]
        return _formats.depths(np.where(has_parent | (np.arange(vertices) == source), levels, -1))

    return Call(lambda: csgraph.breadth_first_order(graph, source)[1], depths)


@peer.op("spmv")
def multiply(case: Case) -> Run:
    offsets, columns = (case.inputs[name].view(np.int32) for name in ("offsets", "columns"))

    @cache
    def matrix(width: int) -> Any:
        return csr_array((case.inputs["values"], columns, offsets), (len(offsets) - 1, width))

    return lambda x: {"y": matrix(len(x)) @ x}


if __name__ == "__main__":
    serve(peer)
