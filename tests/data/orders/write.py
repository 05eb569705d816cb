"""Has DuckDB write the Parquet files beside this script, and its answers to queries on them."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

import duckdb

# Two row groups. Values repeat, so that the file is small.
ORDERS = """
SELECT
    (k % 256 - 128)::TINYINT AS tiny,
    (k * 900)::USMALLINT AS small,
    (4294967295 - k)::UINTEGER AS unsigned,
    (k - 30)::BIGINT AS narrow,
    if(i % 7 = 0, NULL, (k - 30) * 123456789012345 + 1)::BIGINT AS wide,
    if(i % 11 = 0, NULL, k % 5 * 4294967296 + k % 3)::BIGINT AS customer,
    if(i % 13 = 0, NULL, 18446744073709551615 - k % 8 * (1::HUGEINT << 61))::UBIGINT AS hash,
    if(i % 5 = 0, NULL, (k - 20) * 0.29)::DECIMAL(9, 2) AS price,
    ((k - 20) * 10000000000.0001)::DECIMAL(18, 4) AS total,
    if(i % 9 = 0, NULL, (k - 40) * 1234567.125)::DECIMAL(38, 18) AS balance,
    (k / 4)::FLOAT AS weight,
    if(i % 6 = 0, NULL, k / 100)::DOUBLE AS rate,
    if(i % 8 = 0, NULL, (k - 30) / 7)::DOUBLE AS ratio,
    ['', 'Oslo', 'oslo', ' Oslo', 'Århus', NULL][1 + k % 6] AS city,
    DATE '2024-01-01' + (k % 10)::INTEGER AS day,
    TIMESTAMP '2024-01-01' + to_microseconds(k) AS moment,
    if(i % 4 = 0, NULL, k % 3 = 0) AS paid,
    ('00000000-0000-0000-0000-00000000000' || k % 4)::UUID AS token,
    [k, 0.5, -k]::FLOAT[3] AS embedding,
    {'a': k} AS nested,
    to_days(k::INTEGER) AS wait
FROM (SELECT i, i * 37 % 61 AS k FROM range(2500) AS rows(i))
"""

CUSTOMERS = """
SELECT
    if(i = 3, NULL, i % 6 * 4294967296 + i % 2)::BIGINT AS customer,
    (18446744073709551615 - i % 4 * 4611686018427387904::HUGEINT)::UBIGINT AS hash,
    (i * 0.29)::DECIMAL(20, 5) AS price,
    ['', 'Oslo', NULL][1 + i % 3] AS city,
    DATE '2024-01-05' + i::INTEGER AS day
FROM range(12) AS rows(i)
"""

SUMS = ["tiny", "small", "unsigned", "narrow", "wide", "price", "total", "balance", "paid"]

FILTERS: list[tuple[str, float, float]] = [
    ("wide", -123456789012344, 1234567890123451),
    ("customer", 4294967296, 8589934594),
    ("price", 0.29, 4.065),
    ("total", -10000000000.0001, 50000000000.0005),
    ("balance", -1234567.125, 1e30),
    ("weight", 0.25, 7),
    ("rate", 0.07, 0.29),
    ("ratio", -1 / 7, 3),
]

GROUPS = [
    ("customer", "wide"),
    ("hash", "price"),
    ("city", "total"),
    ("day", "balance"),
    ("moment", "narrow"),
    ("paid", "tiny"),
    ("token", "unsigned"),
    ("price", "small"),
]

JOINS = ["customer", "hash", "price", "city", "day"]


def row(query: str) -> list[Any]:
    return list(duckdb.execute(query).fetchall()[0])


def exact(number: Any) -> str:
    text = f"{number:f}" if not isinstance(number, int) else str(number)
    return text.rstrip("0").rstrip(".") if "." in text else text


def answers() -> list[dict[str, Any]]:
    orders, found = "'orders.parquet'", []

    def add(op: str, inputs: dict[str, str], params: dict[str, float], **answer: Any) -> None:
        found.append({"op": op, "inputs": inputs, "params": params, "answer": answer})

    for column in SUMS:
        (total,) = row(f"SELECT sum({column}) FROM {orders}")
        add("sum", {"values": column}, {}, sum=exact(total))
    for column, above, below in FILTERS:
        cast = "::DOUBLE" if column in ("ratio", "balance") else ""
        test = f"{column}{cast} > {above!r} AND {column}{cast} < {below!r}"
        (count,) = row(f"SELECT count(*) FROM {orders} WHERE {test}")
        add("filter", {"values": column}, {"above": above, "below": below}, count=count)
    for keys, values in GROUPS:
        grouped = f"SELECT count(*) AS n, sum({values}) AS s FROM {orders} GROUP BY {keys}"
        groups, total = row(f"SELECT count(*), sum(s) FROM ({grouped})")
        each = sorted([n, exact(s or 0)] for n, s in duckdb.execute(grouped).fetchall())
        inputs = {"keys": keys, "values": values}
        add("group_by", inputs, {}, groups=groups, sum=exact(total), each=each)
    for key in JOINS:
        (matches,) = row(f"SELECT count(*) FROM {orders} JOIN 'customers.parquet' USING ({key})")
        add("hash_join", {"build": key, "probe": key}, {}, matches=matches)
    return found


if __name__ == "__main__":
    os.chdir(Path(__file__).parent)
    duckdb.execute(f"COPY ({ORDERS}) TO 'orders.parquet' (ROW_GROUP_SIZE 2048, COMPRESSION zstd)")
    duckdb.execute(f"COPY ({CUSTOMERS}) TO 'customers.parquet'")
    lines = ",\n".join(json.dumps(answer) for answer in answers())
    Path("answers.json").write_text(f"[\n{lines}\n]\n")
