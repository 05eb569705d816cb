"""Faiss, by its exact methods."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import faiss
import numpy as np

from breakeven import Call, Case, Outputs, Peer, Run, serve

from . import _formats

peer = Peer(f"Faiss {faiss.__version__}")


@peer.op("l2", skip=lambda it: _formats.without_duplicates(it) if it["queries"] > 1 else None)
def distances(case: Case) -> Run:
    vectors, pointer = case.inputs["vectors"], faiss.swig_ptr
    (rows, dim), count = vectors.shape, case.params["queries"]
    result = np.empty((rows, count), np.float32)
    pool = ThreadPoolExecutor(case.threads)
    step = -(-rows // case.threads)

    def by_differences(queries: Any) -> Outputs:
        """Faiss's own kernel has one thread, but it releases Python's lock."""

        def part(start: int) -> None:
            out, block = result[start : start + step], vectors[start : start + step]
            faiss.fvec_L2sqr_ny(pointer(out), pointer(queries), pointer(block), dim, len(block))

        list(pool.map(part, range(0, rows, step)))
        return {"distances": result}

    def by_product(queries: Any) -> Outputs:
        faiss.pairwise_L2sqr(dim, rows, pointer(vectors), count, pointer(queries), pointer(result))
        return {"distances": result}

    return by_differences if count == 1 else by_product


@peer.op("knn", skip=_formats.plain_search)
def nearest(case: Case) -> Call:
    vectors, k = case.inputs["vectors"], case.params["k"]
    return Call(
        lambda queries: faiss.knn(queries, vectors, k)[1],
        lambda rows: _formats.neighbours(vectors, case.inputs["queries"], rows),
    )


if __name__ == "__main__":
    serve(peer)
