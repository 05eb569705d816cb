"""DuckDB, with prepared statements on its own tables in memory.

A result that grows with the input is stored in a table, on all threads, as a next operator would
get it. It is fetched into Python off the clock.
"""

from __future__ import annotations

from typing import Any, Callable

import duckdb

from breakeven import Call, Case, Outputs, Peer, serve

from . import _formats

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


def scalar(
    connection: duckdb.DuckDBPyConnection, query: str, finish: Callable[[Any], Outputs]
) -> Call:
    connection.execute(f"PREPARE query AS {query}")
    return Call(lambda: connection.execute("EXECUTE query").fetchall()[0][0] or 0, finish)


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
    return table(connection, rows, lambda values: {"values": values})


@peer.op("hash_join")
def join(case: Case) -> Call:
    query = "SELECT b.rowid AS b, p.rowid AS p FROM b JOIN p ON b.build = p.probe"
    return table(connect(case, b=["build"], p=["probe"]), query, _formats.pairs)


@peer.op("group_by")
def group(case: Case) -> Call:
    sums = ", sum(values)::BIGINT" if "values" in case.inputs else ""
    query = f"SELECT keys, count(*){sums} FROM input GROUP BY keys"
    return table(connect(case, input=list(case.inputs)), query, _formats.groups)


if __name__ == "__main__":
    serve(peer)
