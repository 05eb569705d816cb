"""DuckDB, with prepared statements on its own tables in memory.

A result that grows with the input is stored in a table, on all threads, as a next operator would
get it, and fetched into Python off the clock. A filter's goes to Arrow.
"""

from __future__ import annotations

import re
from dataclasses import replace
from decimal import Decimal
from functools import reduce
from typing import Any, Callable

import duckdb
import numpy as np
import pyarrow  # noqa: F401 - so that the peer is skipped without it, and does not fail

from breakeven import Call, Case, Outputs, Peer, serve

from . import _formats, _star_schema

SQL_TYPES = {"f32": "FLOAT", "f64": "DOUBLE", "i32": "INTEGER", "i64": "BIGINT"}

peer = Peer(f"DuckDB {duckdb.__version__}")
database = duckdb.connect()


def connect(case: Case, **tables: list[str]) -> duckdb.DuckDBPyConnection:
    """Copies inputs into tables, which last as long as the connection."""
    connection = database.cursor()
    connection.execute("SET threads = ?", [case.threads])
    for table, columns in tables.items():
        connection.register("arrays", {column: case.inputs[column] for column in columns})
        connection.execute(f"CREATE TEMP TABLE {table} AS FROM arrays")
        connection.unregister("arrays")
    return connection


def rows_of(connection: duckdb.DuckDBPyConnection, query: str) -> Callable[[], list[Any]]:
    connection.execute(f"PREPARE query AS {query}")
    return lambda: connection.execute("EXECUTE query").fetchall()


def scalar(
    connection: duckdb.DuckDBPyConnection, query: str, finish: Callable[[Any], Outputs]
) -> Call:
    run = rows_of(connection, query)
    return Call(lambda: run()[0][0] or 0, finish)


def table(
    connection: duckdb.DuckDBPyConnection, query: str, finish: Callable[..., Outputs]
) -> Call:
    """`finish` is given the columns."""
    (statement,) = connection.extract_statements(f"CREATE OR REPLACE TEMP TABLE result AS {query}")
    return Call(
        lambda: connection.execute(statement),
        lambda _: finish(*connection.execute("FROM result").fetchnumpy().values()),
    )


@peer.op("sum")
def total(case: Case) -> Call:
    query = "SELECT sum(values) FROM input"
    return scalar(connect(case, input=["values"]), query, lambda value: _formats.total(case, value))


@peer.op("filter")
def between(case: Case) -> Call:
    kind = SQL_TYPES[case.params["type"]]
    ends = zip((">=", "<="), _formats.bounds(case))
    tests = [f"values {sign} '{end.item()!r}'::{kind}" for sign, end in ends if end is not None]
    connection, rows = connect(case, input=["values"]), f"FROM input WHERE {' AND '.join(tests)}"
    if case.params["output"] == "count":
        return scalar(connection, f"SELECT count(*) {rows}", _formats.count)
    # This is over twice as fast as a table.
    return Call(connection.sql(rows).to_arrow_table, lambda it: {"values": it[0].to_numpy()})


@peer.op("hash_join")
def join(case: Case) -> Call:
    query = "SELECT b.rowid AS b, p.rowid AS p FROM b JOIN p ON b.build = p.probe"
    return table(connect(case, b=["build"], p=["probe"]), query, _formats.pairs)


@peer.op("group_by")
def group(case: Case) -> Call:
    sums = ", sum(values)::BIGINT" if "values" in case.inputs else ""
    query = f"SELECT keys, count(*){sums} FROM input GROUP BY keys"
    return table(connect(case, input=list(case.inputs)), query, _formats.groups)


@peer.op("query")
def scan(case: Case) -> Call:
    """breakeven has parsed `select` and `where`, and found nothing but the SQL that it supports."""
    scales = dict(entry.split(":") for entry in case.params.get("scales", "").split())

    def column(name: str, kind: str) -> str:
        value = f'"{name}"::{kind}'
        if name in scales:
            unit = f"0.{1:0{scales[name]}}"
            value = f'("{name}"::DECIMAL(19, 0) * {unit})::DECIMAL(18, {scales[name]})'
        if f"{name}-set" in case.inputs:
            value = f'CASE WHEN "{name}-set" = 1 THEN {value} END'
        return f'{value} AS "{name}"'

    def prepared(kind: str) -> Callable[[], list[Any]]:
        connection = connect(case, digits=list(case.inputs))
        names = [name for name in case.inputs if not name.endswith("-set")]
        kinds = [kind if case.inputs[name].itemsize == 4 else "BIGINT" for name in names]
        columns = ", ".join(map(column, names, kinds))
        connection.execute(f"CREATE TEMP TABLE input AS SELECT {columns} FROM digits")
        connection.execute("DROP TABLE digits")
        select, where = case.params["select"], case.params.get("where", "true")
        run = rows_of(connection, f"SELECT {select}\nFROM input WHERE {where}")
        run()
        return run

    def digits(rows: list[Any]) -> Outputs:
        spelled = (f"{Decimal(value or 0):f}" for value in rows[0])
        return {"results": np.array([int(it.replace(".", "")) for it in spelled], np.int64)}

    try:
        return Call(prepared("INTEGER"), digits)
    except duckdb.OutOfRangeException:
        # DuckDB multiplies in the width of the columns.
        return Call(prepared("BIGINT"), digits)


@peer.op("star_join")
def star(case: Case) -> Call:
    tables: dict[str, list[str]] = {}
    for name in case.inputs:
        tables.setdefault(name.split("_")[0], []).append(name)
    signed = {name: np.asarray(array).view(np.int32) for name, array in case.inputs.items()}
    connection = connect(replace(case, inputs=signed), **tables)

    def groups(rows: list[Any]) -> Outputs:
        found = [row for row in rows if row[-2]]
        keys = [reduce(lambda key, it: key << 10 | it % 1024, row[:-2], 0) for row in found]
        counts, sums = (np.array([row[at] for row in found], np.int64) for at in (-2, -1))
        return _formats.groups(np.array(keys, np.uint32), counts, sums)

    return Call(rows_of(connection, _star_schema.sql(case.params["query"], list(tables))), groups)


@peer.op("word_count")
def count_words(case: Case) -> Call:
    # DuckDB shares out a table by its rows, so it gets the text in many short ones.
    pieces = re.findall(r"\S[^\n]{0,60}\S*", "\n".join(_formats.lines(case)))
    connection = connect(replace(case, inputs={"line": np.array(pieces, object)}), input=["line"])
    words = "SELECT unnest(string_split(line::VARCHAR, ' ')) AS word FROM input"
    query = f"SELECT word, count(*) FROM ({words}) WHERE word <> '' GROUP BY word"
    return table(connection, query, _formats.counted_words)


if __name__ == "__main__":
    serve(peer)
