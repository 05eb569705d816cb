"""The ops' inputs and outputs, as several peers need them."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Callable

import numpy as np

from breakeven import Case, Outputs


def bounds(case: Case) -> tuple[Any, Any]:
    """The least and the greatest value that pass a filter; `None` for an open end."""
    name = case.params["type"]
    dtype = np.dtype(f"{name[0]}{int(name[1:]) // 8}")
    low, high = (_bound(case, end, dtype) for end in ("low", "high"))
    limits = (-np.inf, np.inf) if dtype.kind == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    low = None if low == limits[0] else low
    high = None if high == limits[1] and low is not None else high
    return low, high


def _bound(case: Case, end: str, dtype: Any) -> Any:
    if dtype.itemsize == 4:
        return dtype.type(case.params[end]) if end in case.params else None
    words = [case.params[f"{end}_{word}"] for word in (0, 1)]
    return np.array(words).astype(np.uint32).view(dtype)[0]


def mask_of(case: Case, values: Any) -> Callable[[], Any]:
    """What makes a filter's mask, in any library whose arrays compare with numbers."""
    low, high = (end if end is None else end.item() for end in bounds(case))
    if low is None:
        return lambda: values <= high
    return lambda: values >= low if high is None else (values >= low) & (values <= high)


def each(result: Any, convert: Callable[[Any], Any]) -> Any:
    """Converts an array, or those of a tuple or a dictionary."""
    if isinstance(result, dict):
        return {name: convert(array) for name, array in result.items()}
    return tuple(map(convert, result)) if isinstance(result, tuple) else convert(result)


def narrow_values(params: Mapping[str, Any]) -> str | None:
    return None if params["type"] == "i32" else "it is compiled for i32 values only"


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


def depths(levels: Any) -> Outputs:
    """From signed depths, with -1 where no path leads."""
    return {"depths": np.asarray(levels).astype(np.int32).view(np.uint32)}


def without_duplicates(params: Mapping[str, Any]) -> str | None:
    """Skips the cases that a matrix product gets wrong."""
    if params["near_duplicates"]:
        return "its matrix product loses near-duplicates; set `near_duplicates = false`"
    return None


def plain_search(params: Mapping[str, Any]) -> str | None:
    plain = params["metric"] == "l2" and params["type"] == "f32" and "candidates" not in params
    if plain and params["k"] <= params["size"]:
        return None
    return "it takes only `l2` over all of at least `k` f32 vectors"


def neighbours(vectors: Any, queries: Any, rows: Any) -> Outputs:
    """The rows that a matrix product chose, with their distances found again by differences."""
    distances = np.square(vectors[rows] - queries[:, None, :]).sum(axis=2)
    order = np.argsort(distances, axis=1)
    rows, distances = (np.take_along_axis(each, order, axis=1) for each in (rows, distances))
    return {"rows": rows.astype(np.uint32), "distances": distances}


def unsegmented(params: Mapping[str, Any]) -> str | None:
    return "it has no segmented scan" if "segment" in params else None


def ranks_only(params: Mapping[str, Any]) -> str | None:
    return None if params["lookup"] == "rank" else 'it answers lookup = "rank" only'


def row_numbers(rows: Any) -> Any:
    """-1 becomes the number that stands for no row."""
    return np.asarray(rows).astype(np.uint32)


def counted_words(words: Any, counts: Any) -> Outputs:
    """Words as a text of their own, with the groups that point into it."""
    spelled = [word.encode() + b" " for word in words]
    starts = np.cumsum([0, *map(len, spelled)])[:-1]
    return {
        **groups(starts, np.asarray(counts)),
        "text": np.frombuffer(b"".join(spelled), np.uint8),
    }


def lines(case: Case) -> list[str]:
    return [line for line in case.inputs["text"].tobytes().decode().split("\n") if line]


def cached(name: str) -> Path:
    """A file among the user's caches of breakeven."""
    caches = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    Path(caches, "breakeven").mkdir(parents=True, exist_ok=True)
    return Path(caches, "breakeven", name)
