"""Pairs of deployments that differ in one value: one has a fault, and its healthy twin only comes close to it."""

from collections.abc import Callable
from typing import NamedTuple


class Twins(NamedTuple):
    code: str
    build: Callable
    """Is given the deployment and one of the two values. It may return flags."""
    faulty: object
    healthy: object
    beside: tuple[str, ...]
    """Other warnings that the healthy one rightly has."""


TWINS: list[Twins] = []


def twins(code, *, faulty=True, healthy=False, beside=()):
    def register(build):
        TWINS.append(Twins(code, build, faulty, healthy, beside))
        return build

    return register
