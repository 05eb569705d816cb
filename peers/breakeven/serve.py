"""The peer's end of the protocol: a JSON line in reply to each request."""

from __future__ import annotations

import gc
import json
import os
import sys
import time
import traceback
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from .api import Case, Device, Peer
from .loaded import Clock, Inputs, OnDevice, OnHost

PROTOCOL = 1

# Threads count as asleep once they use under a quarter of a core for this long.
QUIET_SECONDS = 0.004
LONGEST_REST_SECONDS = 1.0

Request = dict[str, Any]


def serve(peer: Peer) -> None:
    """Answers breakeven's requests, until it has no more."""
    # Whatever a library prints goes to standard error, and cannot corrupt a reply.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    server = Server(peer)
    for line in sys.stdin:
        request = json.loads(line)
        try:
            reply = {"ok": getattr(server, request["request"])(request)}
        except Exception as error:
            reply = {"error": describe(error)}
        print(json.dumps(reply), file=replies, flush=True)


def describe(error: Exception) -> str:
    """The error, and the last line of the peer's own file that led to it."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.filename == sys.modules["__main__"].__file__]
    place = f"{Path(own[-1].filename).name}:{own[-1].lineno}: " if own else ""
    return f"{place}{type(error).__name__}: {error}"


def read_inputs(paths: list[Path]) -> Inputs:
    def read(path: Path) -> Any:
        if path.is_symlink():
            return path.readlink()
        array = np.load(path)
        array.flags.writeable = False
        return array

    return {path.stem: read(path) for path in paths}


class Server:
    """A method for each request."""

    def __init__(self, peer: Peer) -> None:
        self.peer = peer
        self.device: Device | None = None
        self.lacks: str | None = None
        self.versions: list[tuple[OnHost | OnDevice, Inputs]] = []

    def hello(self, request: Request) -> Request:
        try:
            self.device = self.peer.device() if self.peer.device else None
        except OSError as error:
            self.lacks = str(error)
        side = "gpu" if self.peer.device else "cpu"
        return {"protocol": PROTOCOL, "side": side, "about": self.peer.about}

    def plan(self, request: Request) -> Request:
        if request["op"] not in self.peer.ops:
            return {"skip": f"it has no `{request['op']}`"}
        _, skip = self.peer.ops[request["op"]]
        return {"skip": self.lacks or skip(request["params"])}

    def load(self, request: Request) -> None:
        self.unload(request)
        setup, _ = self.peer.ops[request["op"]]
        # Versions that differ only per call have links to the same stored files. A folder that
        # comes again is a further copy, to keep caches cold.
        by_files: dict[tuple[int, frozenset[int]], OnHost | OnDevice] = {}
        copies: Counter[str] = Counter()
        for folder in request["versions"]:
            copies[folder] += 1
            paths = sorted(Path(folder).iterdir())
            stored = [path for path in paths if path.stem not in request["per_call"]]
            files = copies[folder], frozenset(path.lstat().st_ino for path in stored)
            if files not in by_files:
                case = Case(request["params"], request["threads"], read_inputs(stored))
                by_files[files] = (
                    OnHost(setup, case)
                    if self.device is None
                    else OnDevice(setup, case, self.device)
                )
            per_call = read_inputs([path for path in paths if path not in stored])
            self.versions.append((by_files[files], per_call))

    def check(self, request: Request) -> None:
        loaded, per_call = self.versions[request["version"]]
        outputs = loaded.outputs(per_call, request["regime"])
        for name, output in outputs.items():
            np.save(Path(request["folder"], f"{name}.npy"), np.ravel(output), allow_pickle=False)

    def sample(self, request: Request) -> Request:
        regime, first, calls = request["regime"], request["version"], request["calls"]
        versions = [self.versions[(first + call) % len(self.versions)] for call in range(calls)]
        cpu_start = time.process_time_ns()
        if request["idle_ns"]:
            time.sleep(request["idle_ns"] / 1e9)
        clock = Clock()
        for loaded, per_call in versions:
            loaded.call(per_call, regime, clock)
        if self.device is None:
            clock.charge("compute")
        cpu_ns = time.process_time_ns() - cpu_start
        phases = {phase: total / calls for phase, total in clock.totals.items()}
        return {"phases_ns": phases, "cpu_ns": cpu_ns}

    def profile(self, request: Request) -> float | None:
        loaded, per_call = self.versions[request["version"]]
        return loaded.kernel_ns(per_call)

    def rest(self, request: Request) -> None:
        """BLAS and OpenMP threads spin after a call, and would slow the next variant's turn."""
        deadline = time.monotonic() + LONGEST_REST_SECONDS
        while time.monotonic() < deadline:
            before = time.process_time()
            time.sleep(QUIET_SECONDS)
            if time.process_time() - before < QUIET_SECONDS / 4:
                return

    def unload(self, request: Request) -> None:
        self.versions = []
        gc.collect()
