#!/usr/bin/env python3
"""Measures `report` and `history` over a long history. Exits 1 if a limit is passed.

One real run is the pattern for run files of 500 series, with noise and a few planted steps. They
are imported as any others, in a repository that has a commit for each.
"""

import argparse
import gzip
import json
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

BENCHES, SIZES, VARIANTS = 5, 10, 10
SUITE = "[[bench]]\nop = 'sum'\nsize = '64Ki'\nthreads = 1\n"
EPOCH = 1_600_000_000
MIB = 1 << 20


def timed(folder: Path, *command: str) -> tuple[float, int]:
    """The command's seconds, and its peak memory in bytes."""
    start = time.perf_counter()
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            log.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{log.read().decode()}")
    return time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def commits(folder: Path, count: int) -> list[str]:
    entry = "commit refs/heads/main\ncommitter a <a@example.com> {} +0000\ndata 0\n\n"
    stream = "".join(entry.format(EPOCH + 3600 * at) for at in range(count))
    timed(folder, "git", "init", "--initial-branch=main")
    subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, input=stream.encode(), check=True)
    listing = ["git", "rev-list", "--reverse", "main"]
    return subprocess.check_output(listing, cwd=folder, text=True).split()


def pattern(binary: str, folder: Path) -> str:
    """A run file's text, with `%` fields for its id, start, commit and each series' time."""
    (folder / "suite.toml").write_text(SUITE)
    timed(folder, binary, "run", "suite.toml", "--adapter", "none", "--db", "real.db")
    export = [binary, "export", "--format", "run", "--db", "real.db"]
    document = json.loads(gzip.decompress(subprocess.check_output(export, cwd=folder)))
    run = document["run"]
    bench, case = run["benches"][0], run["cases"][0]
    timing = case["series"][0]
    blocks = [timing["blocks"][0] | {"samples_ns": ["@ns"]}]
    series = [
        timing | {"id": timing["id"] | {"variant": f"v{at}"}, "blocks": blocks}
        for at in range(VARIANTS)
    ]
    names, sizes = (
        [f"bench{at}" for at in range(BENCHES)],
        [1024 << at for at in range(SIZES)],
    )

    def named(template: dict[str, Any], name: str, **params: int) -> dict[str, Any]:
        return template | {"bench": name, "params": params}

    run["benches"] = [
        bench | {"template": named(bench["template"], name), "axes": [["size", sizes]]}
        for name in names
    ]
    run["cases"] = [
        case | {"case": named(case["case"], name, size=size), "series": series}
        for name in names
        for size in sizes
    ]
    commit = {
        "hash": "@text",
        "parents": [],
        "branch": "main",
        "time": "@text",
        "subject": "",
    }
    run["info"] |= {"id": "@text", "started": "@text", "commit": commit, "dirty": False}
    return json.dumps(document).replace("%", "%%").replace('"@ns"', "%.1f").replace("@text", "%s")


def run_files(text: str, hashes: list[str]) -> Iterator[bytes]:
    rng = random.Random(1)
    levels = [rng.uniform(1e4, 1e6) for _ in range(BENCHES * SIZES * VARIANTS)]
    for at, commit in enumerate(hashes):
        if at % 40 == 20:
            for slower in rng.sample(range(len(levels)), 20):
                levels[slower] *= rng.choice([0.85, 1.2])
        when = datetime.fromtimestamp(EPOCH + 3600 * at, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        times = [level * rng.lognormvariate(0, 0.02) for level in levels]
        yield gzip.compress((text % (f"run-{at}", when, commit, when, *times)).encode(), 1)


def look(binary: str, folder: Path, label: str) -> tuple[float, int]:
    (report, first), (history, second) = (
        timed(folder, binary, command) for command in ("report", "history")
    )
    memory = max(first, second)
    print(
        f"{label}: report {report:.2f} s, then history {history:.2f} s, {memory // MIB} MiB",
        flush=True,
    )
    return report + history, memory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="an optimized build")
    parser.add_argument("--runs", type=int, default=2000)
    args = parser.parse_args()
    binary, runs = str(args.binary.resolve()), args.runs
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        files = run_files(pattern(binary, folder), commits(folder, runs + 1))

        def add(name: str, count: int) -> None:
            (folder / name).mkdir()
            for at in range(count):
                (folder / name / f"{at:06}.json.gz").write_bytes(next(files))
            print(
                f"importing {count} runs: {timed(folder, binary, 'import', name)[0]:.1f} s",
                flush=True,
            )

        add("tenth", runs // 10)
        tenth, _ = look(binary, folder, f"{runs // 10} runs, from nothing")
        add("rest", runs - runs // 10)
        # No window of the shorter history is kept for the longer.
        with sqlite3.connect(folder / ".breakeven/results.db") as db:
            db.execute("DELETE FROM kept_steps")
        whole, _ = look(binary, folder, f"{runs} runs, from nothing")
        add("new", 1)
        again, memory = look(binary, folder, "after one new run")
        page = (folder / "reports/latest/history.html").stat().st_size

    checks = [
        ("seconds after one new run", again, 5),
        ("MiB", memory / MIB, 1024),
        ("MB of page", page / 1e6, 10),
        ("seconds from nothing", whole, 60),
        ("times as long for ten times the runs", whole / tenth, 12),
    ]
    for what, value, limit in checks:
        print(f"{value:7.1f} {what} (at most {limit})")
    sys.exit(any(value > limit for _, value, limit in checks))


if __name__ == "__main__":
    main()
