"""PyTorch, on CUDA or on a Mac's MPS."""

from __future__ import annotations

from typing import Any, Callable

import numpy as np
import torch

from breakeven import Call, Case, Peer, Run, serve

from . import _formats


class Accelerator:
    def __init__(self) -> None:
        self.device = torch.accelerator.current_accelerator(check_available=True)
        if self.device is None:
            raise OSError("PyTorch finds no GPU")

    def upload(self, array: Any) -> Any:
        # Few of its operators take unsigned integers.
        signed = array.view(np.int32) if array.dtype == np.uint32 else array
        return torch.from_numpy(signed).to(self.device)

    def download(self, result: Any) -> Any:
        return _formats.each(result, lambda tensor: tensor.cpu().numpy())

    def wait(self) -> None:
        torch.accelerator.synchronize()

    def kernel_ns(self, run: Callable[[], Any]) -> float | None:
        start, end = (torch.Event(self.device, enable_timing=True) for _ in range(2))
        start.record()
        run()
        end.record()
        end.synchronize()
        return float(start.elapsed_time(end)) * 1e6


peer = Peer(f"PyTorch {torch.__version__}", device=Accelerator)


@peer.op("sum")
def total(case: Case) -> Call:
    return Call(case.inputs["values"].sum, lambda value: _formats.total(case, value))


@peer.op("filter")
def between(case: Case) -> Call:
    values = case.inputs["values"]
    mask = _formats.mask_of(case, values)
    if case.params["output"] == "count":
        return Call(lambda: mask().count_nonzero(), _formats.count)
    return Call(lambda: values[mask()], lambda kept: {"values": kept})


@peer.op("l2", skip=_formats.without_duplicates)
def distances(case: Case) -> Run:
    """A matrix product, with the vectors' norms kept."""
    vectors = case.inputs["vectors"]
    norms = vectors.square().sum(1, keepdim=True)

    def run(queries: Any) -> Any:
        products = torch.addmm(queries.square().sum(1), vectors, queries.T, alpha=-2)
        return {"distances": products.add_(norms)}

    return run


@peer.op("knn", skip=_formats.plain_search)
def nearest(case: Case) -> Call:
    vectors = case.inputs["vectors"]
    norms = vectors.square().sum(1)

    def run(queries: Any) -> Any:
        scores = torch.addmm(norms, queries, vectors.T, alpha=-2)
        return scores.topk(case.params["k"], largest=False).indices

    def finish(rows: Any) -> Any:
        return _formats.neighbours(vectors.cpu().numpy(), case.inputs["queries"], rows)

    return Call(run, finish)


@peer.op("hash_join")
def join(case: Case) -> Call:
    """By sorting the build side and searching it, since PyTorch has no hash table."""
    build, probe = case.inputs["build"], case.inputs["probe"]

    def run() -> Any:
        keys, rows = build.sort()
        first = torch.searchsorted(keys, probe, out_int32=True)
        if not (keys[1:] == keys[:-1]).any():
            hits = (keys[first.clamp_(max=len(keys) - 1)] == probe).nonzero().squeeze(1)
            return rows[first[hits]], hits
        matches = torch.searchsorted(keys, probe, out_int32=True, right=True) - first
        hits = matches.repeat_interleave()
        shifts = first - (matches.cumsum(0) - matches)
        return rows[shifts[hits] + torch.arange(len(hits), device=hits.device)], hits

    return Call(run, lambda rows: _formats.pairs(*rows))


@peer.op("group_by")
def group(case: Case) -> Call:
    keys, values = case.inputs["keys"], case.inputs.get("values")

    def run() -> Any:
        if values is None:
            return keys.unique(return_counts=True)
        ordered, order = keys.sort()
        distinct, counts = ordered.unique_consecutive(return_counts=True)
        totals = values[order].cumsum(0)[counts.cumsum(0) - 1]
        return distinct, counts, totals.diff(prepend=totals.new_zeros(1))

    return Call(run, lambda columns: _formats.groups(*columns))


def in_order(keys: Any) -> Any:
    """Unsigned keys, which arrive as signed ones, with the order that they had."""
    return keys ^ -(2**31)


@peer.op("top_k", skip=lambda params: "it has no u32" if params["type"] == "u32" else None)
def largest(case: Case) -> Call:
    values = case.inputs["values"]
    return Call(
        lambda: tuple(values.topk(min(case.params["k"], len(values)))),
        lambda best: {"values": best[0], "rows": _formats.row_numbers(best[1])},
    )


@peer.op("search", skip=_formats.ranks_only)
def search(case: Case) -> Call:
    keys = in_order(case.inputs["keys"])
    return Call(
        lambda probes: torch.searchsorted(keys, in_order(probes), out_int32=True, right=True),
        lambda rows: {"rows": _formats.row_numbers(rows)},
    )


@peer.op("index_update")
def update(case: Case) -> Call:
    """PyTorch has no merge, so this sorts the index again."""
    keys, rows = in_order(case.inputs["keys"]), case.inputs["rows"]

    def run(inserts: Any, probes: Any) -> Any:
        new_rows = torch.arange(len(inserts), dtype=rows.dtype, device=rows.device) + len(rows)
        all_keys, order = torch.cat([keys, in_order(inserts)]).sort(stable=True)
        all_rows, bounds = torch.cat([rows, new_rows])[order], in_order(probes)
        last = torch.searchsorted(all_keys, bounds, right=True) - 1
        return torch.where(all_keys[last] == bounds, all_rows[last], -1)

    return Call(run, lambda found: {"rows": _formats.row_numbers(found)})


if __name__ == "__main__":
    serve(peer)
