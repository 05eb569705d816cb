"""A case's stored inputs, set up for calls in each regime."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from time import perf_counter_ns
from typing import Any

from .api import Call, Case, Device, Outputs, Setup

Inputs = Mapping[str, Any]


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


def as_call(setup: Setup, case: Case, checked: dict[str, Any]) -> Call:
    """`checked` is to hold the per-call inputs of the call that `finish` is given."""
    made = setup(replace(case, inputs=ChainMap(checked, dict(case.inputs))))
    return made if isinstance(made, Call) else Call(made)


class OnHost:
    def __init__(self, setup: Setup, case: Case) -> None:
        self.checked: dict[str, Any] = {}
        self.resident = as_call(setup, case, self.checked)

    def call(self, per_call: Inputs, regime: str, clock: Clock) -> None:
        self.resident.run(**per_call)

    def outputs(self, per_call: Inputs, regime: str) -> Outputs:
        self.checked.update(per_call)
        return self.resident.finish(self.resident.run(**per_call))

    def kernel_ns(self, per_call: Inputs) -> float | None:
        return None


class OnDevice:
    def __init__(self, setup: Setup, case: Case, device: Device) -> None:
        self.setup, self.case, self.device = setup, case, device
        self.checked: dict[str, Any] = {}
        self.resident = self.prepare(Clock())

    def upload(self, inputs: Inputs) -> Inputs:
        return {name: self.device.upload(array) for name, array in inputs.items()}

    def prepare(self, clock: Clock) -> Call:
        case = replace(self.case, inputs=self.upload(self.case.inputs))
        clock.charge("upload")
        call = as_call(self.setup, case, self.checked)
        clock.charge("prepare")
        return call

    def call(self, per_call: Inputs, regime: str, clock: Clock) -> Any:
        call = self.prepare(clock) if regime == "transfer" else self.resident
        if per_call:
            per_call = self.upload(per_call)
            clock.charge("upload")
        result = call.run(**per_call)
        clock.charge("encode")
        if regime == "chained":
            self.device.wait()
        else:
            result = self.device.download(result)
        clock.charge("wait")
        return result

    def outputs(self, per_call: Inputs, regime: str) -> Outputs:
        result = self.call(per_call, regime, Clock())
        self.checked.update(per_call)
        return self.resident.finish(self.device.download(result) if regime == "chained" else result)

    def kernel_ns(self, per_call: Inputs) -> float | None:
        return self.device.kernel_ns(partial(self.resident.run, **self.upload(per_call)))
