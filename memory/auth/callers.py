"""Who is calling over REST or MCP, and what their credential allows."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum

from memory.access import Actor
from memory.errors import LoreError, NotAllowed
from memory.models import Person


class Capability(StrEnum):
    """A credential's scopes. Each includes those before it, and none goes beyond the person's roles."""

    READ = "read"
    PROPOSE = "propose"
    WRITE = "write"


class NotSignedIn(LoreError):
    pass


class TooManyRequests(LoreError):
    def __init__(self, seconds: int) -> None:
        super().__init__(f"Too many requests. Try again in {seconds} seconds.")
        self.seconds = seconds


def open_to(person: Person) -> list[Capability]:
    """A guest's tools may propose but not write, and those of someone from another organisation may only read."""
    if person.is_outsider:
        return [Capability.READ]
    if person.is_guest:
        return [Capability.READ, Capability.PROPOSE]
    return list(Capability)


def capabilities_of(person: Person, scopes: Iterable[str]) -> list[Capability]:
    """The highest of these scopes and all below it, limited to those that are open to the person."""
    granted = set(scopes)
    highest = max((rank for rank, each in enumerate(Capability, 1) if each in granted), default=0)
    return open_to(person)[:highest]


@dataclass(frozen=True)
class Caller:
    actor: Actor
    capabilities: list[Capability]
    credential: str
    """Names the key, grant or session, and is no secret."""
    renewed: Callable[[], "Caller"]
    """Checks the credential again, as a stream must while it runs. Raises `NotSignedIn`."""

    def acting(self, needs: Capability) -> Actor:
        if needs in self.capabilities:
            return self.actor
        if needs not in open_to(self.actor.require_person()):
            raise NotAllowed(f"That needs the {needs} scope, which your account cannot be given.")
        instead = " You can propose it for review instead." if Capability.PROPOSE in self.capabilities else ""
        raise NotAllowed(
            f"That needs the {needs} scope, and this credential has only: {', '.join(self.capabilities)}. "
            f"Its owner can connect again with {needs} ticked, or make a key that has it.{instead}"
        )


@dataclass(frozen=True)
class Tool:
    """An MCP tool. `run` takes a `Caller` and then the tool's arguments; its name and docstring are the tool's."""

    run: Callable[..., object]
    title: str
    writes: bool = False
    removes: bool = False
