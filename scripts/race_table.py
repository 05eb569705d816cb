"""Prints each case's best variant against each peer, in Markdown: race_table.py RESULTS.json

A GPU's times are for data that is on the device, and for a large result that stays there.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

Result = dict[str, Any]


def duration(nanoseconds: float) -> str:
    if nanoseconds < 1e7:
        return f"{nanoseconds / 1e3:,.0f} µs"
    return f"{nanoseconds / 1e6:,.1f} ms"


def time_of(result: Result) -> float:
    """The device's own time, where it has one."""
    return float(result["kernel_ns"] or result["median_ns"])


def cell(result: Result) -> str:
    wall = f" ({duration(result['median_ns'])})" if result["kernel_ns"] else ""
    return f"`{result['variant']}` {duration(time_of(result))}{wall}"


def main() -> None:
    races: dict[tuple[str, str], dict[str, Result]] = defaultdict(dict)
    results = json.loads(Path(sys.argv[1]).read_text())["results"]
    # So that `chained` replaces `resident`.
    for regime in ("host", "resident", "chained"):
        for result in results:
            if result["status"] == "ok" and result["has_recall"] and result["regime"] == regime:
                params = ", ".join(f"{name} {value}" for name, value in result["params"].items())
                side = result.get("counts_for") or result["side"]
                races[side, f"{result['op']}: {params}"][result["variant"]] = result
    print("| case | breakeven | peers, with their time over breakeven's |\n|---|---|---|")
    for (_, case), by_variant in races.items():
        ranked = sorted(by_variant.values(), key=time_of)
        own = next((result for result in ranked if result["side"] != "peer"), None)
        peers = [result for result in ranked if result["side"] == "peer"]
        if own and peers:
            cells = [f"{cell(peer)}: {time_of(peer) / time_of(own):.2f}" for peer in peers]
            print(f"| {case} | {cell(own)} | {'; '.join(cells)} |")


if __name__ == "__main__":
    main()
