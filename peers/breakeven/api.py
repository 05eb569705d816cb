"""What a peer is written with."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Callable, Protocol, Union

# Arrays or numbers, under the names that the op's oracle reads.
Outputs = Mapping[str, Any]

# What is timed. It is given the per-call inputs, as keyword arguments.
Run = Callable[..., Any]


@dataclass(frozen=True)
class Case:
    """One point of a bench's grid, with one version of its inputs."""

    params: Mapping[str, Any]
    # The most threads to use.
    threads: int
    # The stored inputs, read-only. A GPU peer finds them on its device. In `finish`, there are
    # also the call's per-call inputs, in ordinary memory.
    inputs: Mapping[str, Any]


@dataclass(frozen=True)
class Call:
    """For a `run` whose result is not yet the op's outputs: `finish` converts it, off the clock."""

    run: Run
    finish: Callable[[Any], Outputs] = dict


Setup = Callable[[Case], Union[Run, Call]]

# Why a peer cannot run a case with these parameters, if it cannot.
Skip = Callable[[Mapping[str, Any]], Union[str, None]]


class Device(Protocol):
    """How a GPU peer's library moves data. The regimes are made of these steps."""

    def upload(self, array: Any) -> Any:
        """Copies a NumPy array to the device."""

    def download(self, result: Any) -> Any:
        """Waits for what a `run` returned, and copies it to ordinary memory."""

    def wait(self) -> None:
        """Returns when the device has finished its work."""

    def kernel_ns(self, run: Callable[[], Any]) -> float | None:
        """The device's own time for `run`, if it can tell."""


@dataclass
class Peer:
    """A program's ops. It counts for the GPU if it has a device, and otherwise for the CPU."""

    # The library and its version, for the report.
    about: str
    # Opens the device, or raises `OSError` if there is none.
    device: Callable[[], Device] | None = None
    ops: dict[str, tuple[Setup, Skip]] = field(default_factory=dict)

    def op(self, name: str, skip: Skip = lambda _: None) -> Callable[[Setup], Setup]:
        """Registers a function that converts a case's inputs, and returns what to time.

        `name` is an op's, or a bench's if its op is `custom`.
        """

        def register(setup: Setup) -> Setup:
            self.ops[name] = (setup, skip)
            return setup

        return register
