"""A measured value and its target."""

import operator
import statistics
import time
from typing import NamedTuple


class Figure(NamedTuple):
    name: str
    value: float
    unit: str
    target: tuple[str, float] | None = None
    detail: str = ""

    @property
    def is_met(self):
        comparisons = {"<=": operator.le, "<": operator.lt, ">=": operator.ge}
        return self.target is None or comparisons[self.target[0]](self.value, self.target[1])

    def __str__(self):
        target = f"{self.target[0]} {self.target[1]:g}" if self.target else ""
        verdict = "" if self.target is None else "met" if self.is_met else "MISSED"
        return f"{self.name:<52} {self.value:>10,.2f} {self.unit:<8} {target:<9} {verdict:<7} {self.detail}"


def milliseconds(work):
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


def p95(samples):
    return statistics.quantiles(samples, n=20, method="inclusive")[-1]


def against_release(name, ours, release, unit):
    """For a cost that has no tighter target. It may not be more than 15% worse."""
    detail = f"{ours:,.1f} {unit}, release {release:,.1f}"
    return Figure(f"{name}, against the release", ours / release, "x", ("<=", 1.15), detail)
