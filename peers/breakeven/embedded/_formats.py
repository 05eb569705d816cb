"""The ops' inputs and outputs, as several peers need them."""

from __future__ import annotations

from typing import Any

import numpy as np

from breakeven import Case, Outputs


def bounds(case: Case) -> tuple[Any, Any]:
    """The least and the greatest value that pass a filter; `None` for an open end."""
    dtype = np.dtype(np.float32 if case.params["type"] == "f32" else np.int32)
    low, high = case.params.get("low"), case.params.get("high")
    if dtype == np.int32:
        low = None if low == -(2**31) else low
        high = None if high == 2**31 - 1 and low is not None else high
    low, high = (None if end is None else dtype.type(end) for end in (low, high))
    return low, high


def total(case: Case, value: Any) -> Outputs:
    return {"sum": np.float64(value) if case.params["type"] == "f32" else np.int64(value)}


def count(value: Any) -> Outputs:
    return {"count": np.uint64(value)}


def pairs(build_rows: Any, probe_rows: Any) -> Outputs:
    return {"pairs": np.column_stack([build_rows, probe_rows]).astype(np.uint32)}


def groups(keys: Any, counts: Any, sums: Any = 0) -> Outputs:
    table = np.empty(len(keys), [("key", np.uint32), ("count", np.uint32), ("sum", np.int64)])
    table["key"], table["count"], table["sum"] = keys, counts, sums
    return {"groups": table.view(np.uint32)}
