"""The Star Schema Benchmark's queries, on the op's coded attributes.

Each is its measure, the columns that it groups by, and its conditions besides the joins.
"""

DISCOUNTED, REVENUE = "lo_extendedprice * lo_discount", "lo_revenue"
PROFIT = "lo_revenue - lo_supplycost"
BRANDS, CITIES = "p_brand1, d_year", "c_city, s_city, d_year"
BRITISH = "c_city IN (191, 195) AND s_city IN (191, 195)"
EARLY, LATE = "d_year BETWEEN 1992 AND 1997", "d_year IN (1997, 1998)"
AMERICAN = "c_region = 1 AND s_region = 1 AND p_mfgr IN (0, 1)"
MIDDLING = "lo_quantity BETWEEN 26 AND 35"

QUERIES = {
    "q1.1": (DISCOUNTED, "", "d_year = 1993 AND lo_discount BETWEEN 1 AND 3 AND lo_quantity < 25"),
    "q1.2": (
        DISCOUNTED,
        "",
        f"d_yearmonthnum = 199401 AND lo_discount BETWEEN 4 AND 6 AND {MIDDLING}",
    ),
    "q1.3": (
        DISCOUNTED,
        "",
        f"d_weeknuminyear = 6 AND d_year = 1994 AND lo_discount BETWEEN 5 AND 7 AND {MIDDLING}",
    ),
    "q2.1": (REVENUE, BRANDS, "p_category = 1 AND s_region = 1"),
    "q2.2": (REVENUE, BRANDS, "p_brand1 BETWEEN 260 AND 267 AND s_region = 2"),
    "q2.3": (REVENUE, BRANDS, "p_brand1 = 260 AND s_region = 3"),
    "q3.1": (REVENUE, "c_nation, s_nation, d_year", f"c_region = 2 AND s_region = 2 AND {EARLY}"),
    "q3.2": (REVENUE, CITIES, f"c_nation = 9 AND s_nation = 9 AND {EARLY}"),
    "q3.3": (REVENUE, CITIES, f"{BRITISH} AND {EARLY}"),
    "q3.4": (REVENUE, CITIES, f"{BRITISH} AND d_yearmonthnum = 199712"),
    "q4.1": (PROFIT, "c_nation, d_year", AMERICAN),
    "q4.2": (PROFIT, "s_nation, p_category, d_year", f"{AMERICAN} AND {LATE}"),
    "q4.3": (
        PROFIT,
        "s_city, p_brand1, d_year",
        f"c_region = 1 AND s_nation = 9 AND p_category = 3 AND {LATE}",
    ),
}

JOINS = {
    "c": "lo_custkey = c_custkey",
    "s": "lo_suppkey = s_suppkey",
    "p": "lo_partkey = p_partkey",
    "d": "lo_orderdate = d_datekey",
}


def sql(name: str, tables: list[str]) -> str:
    """It gives the grouped columns, and then the count and the sum."""
    measure, grouped, condition = QUERIES[name]
    conditions = [condition, *(JOINS[table] for table in tables if table in JOINS)]
    columns = ", ".join(filter(None, [grouped, "count(*)", f"sum({measure})"]))
    return (
        f"SELECT {columns} FROM {', '.join(tables)} WHERE {' AND '.join(conditions)} GROUP BY ALL"
    )
