"""GNU sort, in the same memory. It sorts lines, so each record must be one."""

from __future__ import annotations

import os
import shutil
import subprocess

import numpy as np

from breakeven import Call, Case, Peer, serve

# Homebrew's has a prefix.
PROGRAM = shutil.which("gsort") or "sort"
VERSION = subprocess.check_output([PROGRAM, "--version"], text=True).splitlines()[0]

peer = Peer(VERSION)


@peer.op("external_sort", skip=lambda _: None if "GNU" in VERSION else "this sort is not GNU's")
def order(case: Case) -> Call:
    records, scratch = case.inputs["records"], case.inputs["scratch"]
    memory = case.params.get("memory", max(records.stat().st_size // 10, 1 << 18))
    path = scratch / f"sorted-{os.getpid()}"
    # With room for every run in one merge, it makes two passes too.
    options = [f"--buffer-size={memory}b", f"--parallel={case.threads}", "--batch-size=128"]
    command = [PROGRAM, *options, "-T", scratch, "-o", path, "--", records]
    return Call(
        lambda: subprocess.run(command, env={**os.environ, "LC_ALL": "C"}, check=True),
        lambda _: {"path": np.frombuffer(bytes(path), np.uint8)},
    )


if __name__ == "__main__":
    serve(peer)
