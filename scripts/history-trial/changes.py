#!/usr/bin/env python3
"""Counts the steps that `breakeven history` misses or invents.

A real series has unknown steps of its own, so each trial takes only its noise, redrawn in blocks of
three, and every other trial gets up to three steps. A report within three commits finds a step.

`--peers` also scores other detectors, and exits 1 if breakeven makes over a quarter of the best
one's errors. That takes minutes, and needs `pip install numpy asv apache-otava ruptures`.
"""

import argparse
import csv
import importlib
import json
import math
import random
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

POINTS, TRIALS, REACH = 200, 8, 3


@dataclass
class Trial:
    values: list[float]
    steps: list[int]


def noise_of(file: Path) -> list[float]:
    """Each log value less the median of those around it. Nothing if a value has no log."""
    with file.open() as rows:
        values = [float(row["value"]) for row in csv.DictReader(rows)]
    logs = [math.log(value) for value in values] if min(values) > 0 else []
    return [log - statistics.median(logs[max(0, at - 15) : at + 16]) for at, log in enumerate(logs)]


def plant(noise: list[float], count: int, rng: random.Random) -> Trial:
    low, _, high = statistics.quantiles(noise)
    least = max(0.05, 2 * (high - low) / 1.35)
    starts = [rng.randrange(len(noise) - 3) for _ in range(POINTS)]
    logs = [log for start in starts for log in noise[start : start + 3]][:POINTS]
    steps = [slot + rng.randrange(10) for slot in rng.sample(range(15, POINTS - 20, 25), count)]
    for step in steps:
        size = least * rng.uniform(1, 2) * rng.choice([-1, 1])
        logs[step:] = [log + size for log in logs[step:]]
    return Trial([1000 * math.exp(log) for log in logs], steps)


def breakeven(binary: Path, trials: list[Trial]) -> list[list[int]]:
    with tempfile.TemporaryDirectory() as folder:
        names = [f"{number:05}.csv" for number in range(len(trials))]
        for name, trial in zip(names, trials):
            rows = (f"{at},,{value}\n" for at, value in enumerate(trial.values))
            Path(folder, name).write_text("commit,time,value\n" + "".join(rows))
        subprocess.check_output([binary, "import", *names], cwd=folder)
        history = json.loads(subprocess.check_output([binary, "history", "--json"], cwd=folder))
    return [[int(change["commit"]) for change in series["changes"]] for series in history["series"]]


def asv(values: list[float]) -> list[int]:
    stretches = importlib.import_module("asv.step_detect").detect_steps(values)
    return [stretch[0] for stretch in stretches[1:]]


def otava(values: list[float]) -> list[int]:
    # It refuses a few series at some window lengths.
    for window in range(50, POINTS, 2):
        try:
            found, _ = importlib.import_module("otava.analysis").compute_change_points(
                values, window_len=window
            )
        except ValueError:
            continue
        return [change.index for change in found]
    return []


def binary_segmentation(values: list[float]) -> list[int]:
    points = importlib.import_module("numpy").array(values)
    search = importlib.import_module("ruptures").Binseg(jump=1).fit(points / (points.std() or 1))
    return list(search.predict(pen=3 * math.log(POINTS))[:-1])


def errors(name: str, reports: list[list[int]], trials: list[Trial]) -> int:
    planted = sum(len(trial.steps) for trial in trials)
    found = sum(
        any(abs(at - step) <= REACH for at in report)
        for report, trial in zip(reports, trials)
        for step in trial.steps
    )
    missed, invented = planted - found, sum(map(len, reports)) - found
    print(
        f"{name:20} {missed + invented:4} errors: {missed}/{planted} missed, {invented} invented",
        flush=True,
    )
    return missed + invented


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("series", type=Path, help="a folder of CSV files with commit,time,value")
    parser.add_argument("--skip", default="tcpd-*", help="files that are no benchmarks")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--peers", action="store_true")
    args = parser.parse_args()
    rng = random.Random(args.seed)
    noises = [
        noise_of(file) for file in sorted(args.series.glob("*.csv")) if not file.match(args.skip)
    ]
    trials = [
        plant(noise, at % 2 * rng.randint(1, 3), rng)
        for noise in noises
        if noise
        for at in range(TRIALS)
    ]
    ours = errors("breakeven", breakeven(args.binary.resolve(), trials), trials)
    if args.peers:
        others: list[Callable[[list[float]], list[int]]] = [
            asv,
            otava,
            binary_segmentation,
        ]
        best = min(
            errors(other.__name__, [other(trial.values) for trial in trials], trials)
            for other in others
        )
        sys.exit(ours > best / 4)


if __name__ == "__main__":
    main()
