#!/usr/bin/env python3
"""Kills runs at random moments, and checks what each leaves. Exits 1 at the first fault."""

import argparse
import json
import os
import random
import re
import sqlite3
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

SUITE = '[[bench]]\nop = "sum"\nsize = ["300K", "400K", "500K"]\nthreads = 1\n'
PNG_END = b"IEND\xaeB`\x82"


class Trial:
    def __init__(self, program: Path, folder: Path, adapter: str) -> None:
        self.folder = folder
        # Under a name of its own, by which its workers can be told from any others.
        self.program = folder / "breakeven"
        self.program.write_bytes(program.read_bytes())
        self.program.chmod(0o755)
        self.arguments = ["run", "suite.toml", "--adapter", adapter]
        (folder / "suite.toml").write_text(SUITE)
        (folder / "tmp").mkdir()

    def start(self, *arguments: str) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [self.program, *arguments],
            cwd=self.folder,
            env=os.environ | {"TMPDIR": str(self.folder / "tmp"), "BREAKEVEN_LOCK": "lock"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )

    def finish(self, *arguments: str) -> None:
        process = self.start(*arguments)
        _, log = process.communicate()
        assert process.returncode == 0, log

    def stored_cases(self) -> int:
        with closing(sqlite3.connect(self.folder / ".breakeven/results.db")) as db:
            assert db.execute("PRAGMA integrity_check").fetchone() == ("ok",)
            sql = "SELECT count(DISTINCT run || params) FROM results WHERE median_ns > 0"
            return int(db.execute(sql).fetchone()[0])

    def kill_after(self, seconds: float) -> str:
        """Returns how far the run had come."""
        before = self.stored_cases()
        process = self.start(*self.arguments)
        time.sleep(seconds)
        process.kill()
        _, log = process.communicate()
        finished = len(re.findall(r"^\[\d+/\d+\]", log, re.MULTILINE))

        # breakeven opens the database first, so that any repair is its own.
        self.finish("export", "--format", "junit")
        assert self.stored_cases() - before >= finished, "a finished case was lost"
        self.check_report()
        self.check_no_process()
        return "ended first" if process.returncode == 0 else f"killed after {finished} cases"

    def check_report(self) -> None:
        report = self.folder / "reports/latest"
        results = json.loads((report / "results.json").read_text())
        page = (report / "index.html").read_text()
        assert results["run"]["id"] in page and page.rstrip().endswith("</html>")
        assert results["run"]["started"] in (report / "summary.md").read_text()
        for plot in results["plots"]:
            assert (report / plot["file"]).read_bytes().endswith(PNG_END)

    def check_no_process(self) -> None:
        deadline = time.monotonic() + 10
        while str(self.program) in subprocess.check_output(["ps", "-Awwo", "args"], text=True):
            assert time.monotonic() < deadline, "a worker outlived its run"
            time.sleep(0.05)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--adapter", default="none")
    options = parser.parse_args()
    moments = random.Random(options.seed)

    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(options.program, Path(folder).resolve(), options.adapter)
        start = time.monotonic()
        trial.finish(*trial.arguments)
        seconds = time.monotonic() - start
        tally: Counter[str] = Counter()
        while tally.total() - tally["ended first"] < options.kills:
            tally[trial.kill_after(moments.uniform(0, seconds))] += 1
        trial.finish(*trial.arguments)
        left = [*trial.folder.glob("tmp/*"), *trial.folder.glob("reports/latest/.*")]
        assert not left, f"left behind: {left}"
    for stage, count in sorted(tally.items()):
        print(f"{count:4} {stage}")


if __name__ == "__main__":
    main()
