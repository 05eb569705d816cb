"""Polars, on its own columns."""

from __future__ import annotations

import polars as pl

from breakeven import Call, Case, Peer, serve

from . import _formats

peer = Peer(f"Polars {pl.__version__}")


def frame(case: Case, *names: str) -> pl.LazyFrame:
    columns = [pl.Series(name, case.inputs[name]) for name in names]
    # It has faster ways for keys that it knows to be in order.
    if case.params.get("sorted"):
        columns[0] = columns[0].set_sorted()
    return pl.DataFrame(columns).lazy()


@peer.op("sum")
def total(case: Case) -> Call:
    # Polars lets a sum of i32 wrap.
    values = pl.col("values").cast(pl.Int64) if case.params["type"] == "i32" else pl.col("values")
    query = frame(case, "values").select(values.sum())
    return Call(query.collect, lambda result: _formats.total(case, result.item()))


@peer.op("filter")
def between(case: Case) -> Call:
    values = pl.col("values")
    passes = _formats.mask_of(case, values)()
    if case.params["output"] == "count":
        query = frame(case, "values").select(passes.sum())
        return Call(query.collect, lambda result: _formats.count(result.item()))
    query = frame(case, "values").filter(passes)
    return Call(query.collect, lambda result: {"values": result["values"].to_numpy()})


@peer.op("hash_join")
def join(case: Case) -> Call:
    build, probe = (frame(case, side).with_row_index(side[0]) for side in ("build", "probe"))
    query = probe.join(build, left_on="probe", right_on="build").select("b", "p")
    return Call(query.collect, lambda rows: _formats.pairs(rows["b"], rows["p"]))


@peer.op("group_by")
def group(case: Case) -> Call:
    sums = [pl.col("values").cast(pl.Int64).sum()] if "values" in case.inputs else []
    query = frame(case, *sorted(case.inputs)).group_by("keys").agg(pl.len(), *sums)
    return Call(query.collect, lambda table: _formats.groups(*(it.to_numpy() for it in table)))


@peer.op("scan", skip=_formats.unsegmented)
def scan(case: Case) -> Call:
    return Call(pl.Series(case.inputs["values"]).cum_sum, lambda sums: {"sums": sums.to_numpy()})


@peer.op("sort")
def order(case: Case) -> Call:
    query = frame(case, *case.inputs).sort("keys", maintain_order="payload" in case.inputs)
    return Call(query.collect, lambda table: {it.name: it.to_numpy() for it in table})


@peer.op("top_k")
def largest(case: Case) -> Call:
    best = frame(case, "values").with_row_index("rows").top_k(case.params["k"], by="values")
    query = best.sort("values", descending=True)
    return Call(query.collect, lambda table: {it.name: it.to_numpy() for it in table})


@peer.op("search", skip=_formats.ranks_only)
def search(case: Case) -> Call:
    keys = pl.Series(case.inputs["keys"]).set_sorted()
    return Call(
        lambda probes: keys.search_sorted(pl.Series(probes), "right"),
        lambda rows: {"rows": rows.to_numpy()},
    )


@peer.op("word_count")
def count_words(case: Case) -> Call:
    lines = pl.DataFrame({"word": _formats.lines(case)}, {"word": pl.String}).lazy()
    words = lines.select(pl.col("word").str.split(" ")).explode("word").filter(pl.col("word") != "")
    query = words.group_by("word").len()
    return Call(query.collect, lambda table: _formats.counted_words(table["word"], table["len"]))


if __name__ == "__main__":
    serve(peer)
