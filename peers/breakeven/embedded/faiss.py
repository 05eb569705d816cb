"""Faiss: its exact methods, and HNSW."""

from __future__ import annotations

import hashlib
import os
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


def graph_index(vectors: Any) -> Any:
    """With 32 neighbours in its lowest layer, as the op's graph has. It is built once."""
    path = _formats.cached(f"hnsw-{hashlib.sha256(vectors).hexdigest()[:16]}")
    if not path.exists():
        index, partial = faiss.IndexHNSWFlat(vectors.shape[1], 16), f"{path}.{os.getpid()}"
        index.hnsw.efConstruction = 100
        index.add(vectors)
        faiss.write_index(index, partial)
        os.replace(partial, path)
    return faiss.read_index(str(path))


@peer.op("ann")
def approximate(case: Case) -> Run:
    """Its search is widened until it has the bench's recall, on queries as they first come."""
    vectors, k = case.inputs["vectors"], case.params["k"]
    index, met = graph_index(vectors), dict[int, tuple[Any, Any]]()
    index.hnsw.efSearch = k

    def recall() -> float:
        queries, right = (np.concatenate(parts) for parts in zip(*met.values()))
        return float((index.search(queries, k)[1][:, :, None] == right[:, None]).any(1).mean())

    def run(queries: Any) -> Outputs:
        if id(queries) not in met:
            met[id(queries)] = queries, faiss.knn(queries, vectors, k)[1]
            while index.hnsw.efSearch < 1024 and recall() < case.params["recall"]:
                index.hnsw.efSearch += 1 + index.hnsw.efSearch // 16
        distances, rows = index.search(queries, k)
        return {"rows": _formats.row_numbers(rows), "distances": distances}

    return run


if __name__ == "__main__":
    serve(peer)
