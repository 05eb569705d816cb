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


@peer.op("wand")
def rank(case: Case) -> Run:
    """Scores every matching document, as a sparse product."""
    offsets, documents = (case.inputs[name].astype(np.int32) for name in ("offsets", "documents"))
    shape, k = (len(offsets) - 1, case.params["size"]), case.params["k"]
    needs_all = case.params["match"] == "and"
    scores = case.inputs["scores"]
    # For AND, the imaginary part counts a document's terms.
    index = csr_array(
        (scores + np.complex64(1j) if needs_all else scores, documents, offsets), shape
    )

    def run(queries: Any) -> Outputs:
        is_term = queries != 2**32 - 1
        ends = np.cumsum([0, *is_term.sum(1)], dtype=np.int32)
        terms = np.ones(ends[-1], index.dtype), queries[is_term].astype(np.int32), ends
        found = csr_array(terms, (len(queries), shape[0])) @ index
        rows = np.full((len(queries), k), 2**32 - 1, np.uint32)
        distances = np.full(rows.shape, np.finfo(np.float32).max)
        for query, own in enumerate(map(slice, found.indptr, found.indptr[1:])):
            matches, sums = found.indices[own], found.data[own]
            if needs_all:
                has_all = sums.imag == ends[query + 1] - ends[query]
                matches, sums = matches[has_all], sums.real[has_all]
            best = np.argpartition(sums, -k)[-k:] if len(sums) > k else np.arange(len(sums))
            best = best[np.argsort(-sums[best])]
            rows[query, : len(best)], distances[query, : len(best)] = matches[best], -sums[best]
        return {"rows": rows, "distances": distances}

    return run


if __name__ == "__main__":
    serve(peer)
