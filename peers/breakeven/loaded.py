"""One version of a case's inputs, set up for calls in each regime."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from time import perf_counter_ns
from typing import Any

from .api import Call, Case, Device, Outputs, Setup


class Clock:
    """Phases as readings inside one execution, so that they add up to it."""

    def __init__(self) -> None:
        self.totals: dict[str, int] = {}
        self.since = perf_counter_ns()

    def charge(self, phase: str) -> None:
        """Gives `phase` the time since the last reading."""
        now = perf_counter_ns()
        self.totals[phase] = self.totals.get(phase, 0) + now - self.since
        self.since = now


def as_call(setup: Setup, case: Case) -> Call:
    made = setup(case)
    return made if isinstance(made, Call) else Call(made)


class OnHost:
    def __init__(self, setup: Setup, case: Case, per_call: list[str]) -> None:
        call = as_call(setup, case)
        self.run = partial(call.run, **{name: case.inputs[name] for name in per_call})
        self.finish = call.finish

    def call(self, regime: str, clock: Clock) -> None:
        self.run()

    def outputs(self, regime: str) -> Outputs:
        return self.finish(self.run())

    def kernel_ns(self) -> float | None:
        return None


class OnDevice:
    def __init__(self, setup: Setup, case: Case, per_call: list[str], device: Device) -> None:
        self.setup, self.case, self.device = setup, case, device
        self.per_call = per_call
        self.stored = [name for name in case.inputs if name not in per_call]
        self.resident = self.prepare(Clock())

    def upload(self, names: list[str]) -> dict[str, Any]:
        return {name: self.device.upload(self.case.inputs[name]) for name in names}

    def prepare(self, clock: Clock) -> Call:
        case = replace(self.case, inputs={**self.case.inputs, **self.upload(self.stored)})
        clock.charge("upload")
        call = as_call(self.setup, case)
        clock.charge("prepare")
        return call

    def call(self, regime: str, clock: Clock) -> Any:
        call = self.prepare(clock) if regime == "transfer" else self.resident
        per_call = self.upload(self.per_call)
        if per_call:
            clock.charge("upload")
        result = call.run(**per_call)
        clock.charge("encode")
        if regime == "chained":
            self.device.wait()
        else:
            result = self.device.download(result)
        clock.charge("wait")
        return result

    def outputs(self, regime: str) -> Outputs:
        result = self.call(regime, Clock())
        return self.resident.finish(self.device.download(result) if regime == "chained" else result)

    def kernel_ns(self) -> float | None:
        return self.device.kernel_ns(partial(self.resident.run, **self.upload(self.per_call)))
