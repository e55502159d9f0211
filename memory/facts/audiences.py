"""Who reads a correction: one of the audiences that heard the old value, and by default the narrowest."""

from collections.abc import Iterable, Sequence

from memory.errors import InvalidInput
from memory.models import Fact
from memory.models.scoped import Scope
from memory.timeline.chain import Step
from memory.workspaces.scopes import scope_name


def is_public(scope: Scope) -> bool:
    """Every full member may read it, at every door."""
    is_closed = scope.channel and (scope.channel.is_private or scope.channel.slack_only)
    return not (is_closed or scope.group or scope.private_to)


def has_visitors(scope: Scope) -> bool:
    return scope.channel is not None and scope.channel.has_outsiders()


def width(scope: Scope) -> tuple[int, bool, int]:
    if scope.private_to:
        return 0, False, 1
    if closed := scope.group or (scope.channel if scope.channel and scope.channel.is_private else None):
        return 1, has_visitors(scope), closed.members.count()
    return 3 if is_public(scope) else 2, has_visitors(scope), 0


def is_within(inner: Scope, outer: Scope) -> bool:
    """Whether everyone who reads the one, now or after joining it, may read the other."""
    return inner == outer or inner.private_to is not None or (is_public(outer) and not has_visitors(inner))


def narrower_of(a: Scope, b: Scope) -> Scope | None:
    return a if is_within(a, b) else b if is_within(b, a) else None


def audiences_of(steps: Iterable[Step]) -> list[Scope]:
    """Narrowest first. Of public places whose readers are the same, the first stands for all."""
    scopes = list(dict.fromkeys(fact.scope for step in steps for fact in step.facts))
    alike = [scope for scope in scopes if is_public(scope) and not has_visitors(scope)][1:]
    return sorted((scope for scope in scopes if scope not in alike), key=width)


def audience_label(scope: Scope) -> str:
    if scope.private_to:
        return "Only you"
    if scope.group:
        return f"The group {scope.group}"
    if scope.channel and scope.channel.is_private:
        return f"Members of {scope.channel}" + (", including guests or outsiders" if has_visitors(scope) else "")
    if has_visitors(scope):
        return f"The workspace, and the guests or outsiders in {scope.channel}"
    return "The whole workspace" if is_public(scope) else f"The whole workspace, in Slack only ({scope.channel})"


def audience_choices(*steps: Step) -> list[tuple[str, str]]:
    """For a form: each one's name and label. The first is the default."""
    return [(scope_name(scope), audience_label(scope)) for scope in audiences_of(steps)]


def statement_for(steps: Sequence[Step], name: str) -> Fact:
    """The statement whose audience has this name or, with no name, the narrowest."""
    facts, audiences = [fact for step in steps for fact in step.facts], audiences_of(steps)
    choose = f"Choose its scope from: {', '.join(map(scope_name, audiences))}."
    if not name:
        if not all(is_within(audiences[0], other) for other in audiences):
            raise InvalidInput(f"The old value was stated to audiences that do not read each other's words. {choose}")
        return next(fact for fact in facts if fact.scope == audiences[0])
    named = [fact for fact in facts if scope_name(fact.scope) == name]
    if name == "workspace":
        named += [fact for fact in facts if is_public(fact.scope) and not has_visitors(fact.scope)]
    if not named:
        raise InvalidInput(f"A correction goes where the old value was stated. {choose}")
    return named[0]
