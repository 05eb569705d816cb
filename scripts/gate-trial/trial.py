"""Measures how often `breakeven compare` cries wolf, and how often it catches a real slow-down.

trial.py prepare FOLDER    clone this repository, plant the edits, and build them all
trial.py unrelated FOLDER  compare builds that differ by an unrelated edit
trial.py rust FOLDER       compare with a slow-down in Rust alone
trial.py wgsl FOLDER       compare with a slow-down in WGSL alone
trial.py criterion FOLDER  what criterion says of the unrelated edits
"""

import argparse
import itertools
import json
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent


@dataclass
class Edit:
    file: str
    # The text goes in before this, or at the end of the file.
    before: str | None
    text: str


def dead_code(file: str, statements: int) -> Edit:
    """A function that nothing calls, which moves the code after it."""
    body = "".join(f"x = std::hint::black_box(x ^ {n});" for n in range(statements))
    return Edit(file, None, f"#[used] static UNRELATED: fn(u64) -> u64 = |mut x| {{ {body} x }};\n")


# A plant repeats as many percent of the work as the size's last two digits say, so that one build
# serves for any slow-down.
RUST_PLANT = """
        if rayon::current_num_threads() == 1 {
            let again = &values.cast()[..values.len() / 100 * (values.len() % 100)];
            std::hint::black_box(dispatch!(level, simd => sum_f32(simd, again)));
        }
"""
WGSL_PLANT = """
    let repeats = 1u + u32(thread.group.x * 37u % 100u < params.words % 100u);
    for (var repeat = 0u; repeat < repeats; repeat++) {
        sum_once(thread);
    }
}

fn sum_once(thread: Thread) {
"""
EDITS = {
    "base": dead_code("runner/model/units.rs", 1),
    "edit": dead_code("runner/data/generate.rs", 37),
    "rust": Edit("runner/ops/sum/cpu.rs", '        cx.out.set_scalar("sum", sum);', RUST_PLANT),
    "wgsl": Edit("shaders/sum/sum.wgsl", "    const TILE = 4u * THREADS;", WGSL_PLANT),
}
UNRELATED = ["base", "edit"]
# The series that each plant slows most.
PLANTED = {"rust": ("sum", "simd_1t", "host"), "wgsl": ("sum", "subgroup", "resident")}


def git(clone: Path, *args: str) -> None:
    identity = ["-c", "user.name=trial", "-c", "user.email=trial@example.invalid"]
    subprocess.run(["git", "-C", clone, *identity, *args], check=True)


def commit_edit(clone: Path, name: str, edit: Edit) -> None:
    path = clone / edit.file
    source = path.read_text()
    at = source.index(edit.before) if edit.before else len(source)
    path.write_text(source[:at] + edit.text + source[at:])
    # Keeps the first layout's worker, for a machine that cannot build.
    kept = shlex.quote(str(clone.parent / "workers" / name))
    build = (
        f"cargo build --release --locked && (test -e {kept} || cp target/release/breakeven {kept})"
    )
    recipe = f'build = {json.dumps(build)}\nworker = "target/release/breakeven"\n'
    (clone / "breakeven.toml").write_text(recipe)
    git(clone, "commit", "-qam", name)


def prepare(args: argparse.Namespace) -> None:
    clone = args.folder / "clone"
    (args.folder / "workers").mkdir(parents=True, exist_ok=True)
    git(HERE.parent.parent, "clone", "-q", ".", str(clone))
    for name, edit in EDITS.items():
        git(clone, "switch", "-qc", name, "HEAD" if name == "base" else "base")
        commit_edit(clone, name, edit)
    for name in list(EDITS)[1:]:
        compare(args, "base", name, "--only=sum")


def compare(args: argparse.Namespace, old: str, new: str, *flags: str) -> dict[str, Any]:
    """Runs one comparison, and returns its exit code, its seconds and its series."""
    workers, folder, report = args.folder / "workers", args.folder, args.folder / "report"
    if args.binaries:
        sides = ["--baseline-bin", workers / old, "--candidate-bin", workers / new]
    else:
        folder, sides = folder / "clone", ["--baseline", old]
        git(folder, "switch", "-q", new)
    shutil.rmtree(report, ignore_errors=True)
    command = [args.program, "compare", args.suite, *sides, "--out", report, *flags]
    start = time.monotonic()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode > 1:
        sys.exit(done.stdout + done.stderr)
    seconds = time.monotonic() - start
    series = json.loads((report / "results.json").read_text())["comparisons"]
    return {"exit": done.returncode, "seconds": seconds, "series": series}


@contextmanager
def competing_load(wanted: bool) -> Iterator[None]:
    """Another program, which sweeps through memory and rests, each for a random while."""
    code = """
import os, random, time
parent, block = os.getppid(), bytearray(64 << 20)
while os.getppid() == parent:
    end = time.monotonic() + random.expovariate(2)
    while time.monotonic() < end:
        block.reverse()
    time.sleep(random.expovariate(2))
"""
    load = subprocess.Popen([sys.executable, "-c", code if wanted else ""])
    try:
        yield
    finally:
        load.kill()


def repeat(args: argparse.Namespace) -> None:
    planted = PLANTED.get(args.command)
    pairs = [("base", args.command)] if planted else list(itertools.permutations(UNRELATED, 2))
    if planted:
        suite = args.suite.read_text()
        size = re.compile(r"size = ([\d_]+)")
        args.suite = args.folder / "planted.toml"
        args.suite.write_text(size.sub(lambda it: f"size = {int(it[1]) + args.percent}", suite, 1))
    trials = []
    with competing_load(args.load), (args.folder / "trials.jsonl").open("a") as log:
        for old, new in itertools.islice(itertools.cycle(pairs), args.count):
            trials.append(compare(args, old, new))
            print(json.dumps({"argv": sys.argv[1:], **trials[-1]}), file=log, flush=True)
    series = [each for trial in trials for each in trial["series"]]
    if planted:
        series = [it for it in series if (it["bench"], it["variant"], it["regime"]) == planted]
    outcomes = [each["outcome"] for each in series]
    print(f"{sum(trial['exit'] for trial in trials)} of {len(trials)} comparisons exit 1")
    print("series:", {outcome: outcomes.count(outcome) for outcome in sorted(set(outcomes))})
    for field in ("ratio", "noise", "rounds"):
        print(f"median {field}: {statistics.median(each[field] or 0 for each in series):.3f}")
    print(f"mean seconds: {statistics.mean(trial['seconds'] for trial in trials):.1f}")


def criterion(args: argparse.Namespace) -> None:
    clone, programs = args.folder / "clone", []
    for name in UNRELATED:
        git(clone, "switch", "-q", name)
        build = ["cargo", "bench", "-p", "gate-trial", "--no-run", "--message-format=json"]
        lines = subprocess.check_output(build, cwd=clone, text=True).splitlines()
        [built] = [path for line in lines if (path := json.loads(line).get("executable"))]
        programs.append(shutil.copy(built, args.folder / f"criterion-{name}"))
    start = time.monotonic()
    with competing_load(args.load):
        # Each run is compared with the one before it.
        runs = [
            subprocess.check_output([program, "--bench"], cwd=clone, text=True)
            for program in itertools.islice(itertools.cycle(programs), args.count + 1)
        ]
    cases = runs[0].count("time:")
    for claim in ("has regressed", "has improved"):
        counts = [run.count(claim) for run in runs[1:]]
        some = sum(count > 0 for count in counts)
        print(
            f"{claim}: {sum(counts)} of {cases * args.count} cases, in {some} of {args.count} runs"
        )
    print(f"seconds a case, both sides: {2 * (time.monotonic() - start) / len(runs) / cases:.1f}")


def main() -> None:
    def path(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("command", choices=["prepare", "unrelated", *PLANTED, "criterion"])
    parser.add_argument("folder", type=path)
    parser.add_argument("--program", type=path, default="target/release/breakeven")
    parser.add_argument("--suite", type=path, default=HERE / "suite.toml")
    parser.add_argument("--count", type=int, default=100, help="comparisons")
    parser.add_argument("--percent", type=int, default=10, help="of the work that a plant repeats")
    parser.add_argument("--load", action="store_true", help="run a competing program")
    parser.add_argument("--binaries", action="store_true", help="use FOLDER/workers; build nothing")
    args = parser.parse_args()
    {"prepare": prepare, "criterion": criterion}.get(args.command, repeat)(args)


if __name__ == "__main__":
    main()
