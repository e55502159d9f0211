"""The actor of a REST request. Each function checks the scope that the route needs."""

from django.http import HttpRequest

from memory.access import Actor
from memory.auth.callers import Caller, Capability


def caller_of(request: HttpRequest) -> Caller:
    caller: Caller = vars(request)["auth"]
    return caller


def reader(request: HttpRequest) -> Actor:
    return caller_of(request).acting(Capability.READ)


def proposer(request: HttpRequest) -> Actor:
    return caller_of(request).acting(Capability.PROPOSE)


def writer(request: HttpRequest) -> Actor:
    return caller_of(request).acting(Capability.WRITE)
