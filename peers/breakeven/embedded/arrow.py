"""Apache Arrow: its compute functions, on one thread, and its Acero engine, on all."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from breakeven import Call, Case, Peer, serve

from . import _formats

peer = Peer(f"Arrow {pa.__version__}")


@peer.op("sum")
def total(case: Case) -> Call:
    values = pa.array(case.inputs["values"])
    return Call(lambda: pc.sum(values, min_count=0), lambda it: _formats.total(case, it.as_py()))


@peer.op("filter")
def between(case: Case) -> Call:
    values = pa.array(case.inputs["values"])
    low, high = (end if end is None else pa.scalar(end) for end in _formats.bounds(case))

    def mask() -> Any:
        if low is None:
            return pc.less_equal(values, high)
        above = pc.greater_equal(values, low)
        return above if high is None else pc.and_(above, pc.less_equal(values, high))

    if case.params["output"] == "count":
        return Call(lambda: mask().true_count, _formats.count)
    return Call(lambda: values.filter(mask()), lambda kept: {"values": kept.to_numpy()})


@peer.op("hash_join")
def join(case: Case) -> Call:
    pa.set_cpu_count(case.threads)

    def table(side: str) -> Any:
        keys = case.inputs[side]
        return pa.table({"key": keys, side: np.arange(len(keys), dtype=np.uint32)})

    build, probe = table("build"), table("probe")
    return Call(
        lambda: probe.join(build, "key", join_type="inner"),
        lambda rows: _formats.pairs(rows["build"].to_numpy(), rows["probe"].to_numpy()),
    )


@peer.op("group_by")
def group(case: Case) -> Call:
    pa.set_cpu_count(case.threads)
    table = pa.table(dict(case.inputs))
    sums = [("values", "sum")] if "values" in case.inputs else []
    return Call(
        lambda: table.group_by("keys").aggregate([([], "count_all"), *sums]),
        lambda groups: _formats.groups(*(column.to_numpy() for column in groups.columns)),
    )


if __name__ == "__main__":
    serve(peer)
