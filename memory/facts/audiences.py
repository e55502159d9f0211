"""Choose who can read a correction: one of the audiences that saw the old value, by default the narrowest."""

from collections.abc import Iterable, Sequence

from memory.errors import InvalidInput
from memory.models import Fact
from memory.models.scoped import Scope
from memory.timeline.chain import Step
from memory.workspaces.scopes import scope_name


def is_public(scope: Scope) -> bool:
    """Whether every full member may read it, outside Slack too."""
    is_closed = scope.channel and (scope.channel.is_private or scope.channel.slack_only)
    return not (is_closed or scope.group or scope.private_to)


def has_visitors(scope: Scope) -> bool:
    return scope.channel is not None and scope.channel.has_outsiders()


def width(scope: Scope) -> tuple[int, bool, int]:
    """A sort key that puts narrow audiences first: personal, private, "Slack only", then public."""
    if scope.private_to:
        return 0, False, 1
    if scope.group:
        return 1, has_visitors(scope), scope.group.members.count()
    if scope.channel and scope.channel.is_private:
        return 1, has_visitors(scope), scope.channel.members.count()
    return 3 if is_public(scope) else 2, has_visitors(scope), 0


def is_within(inner: Scope, outer: Scope) -> bool:
    """Whether everyone who can read `inner`, now or after joining it, can also read `outer`."""
    return inner == outer or inner.private_to is not None or (is_public(outer) and not has_visitors(inner))


def narrower_of(a: Scope, b: Scope) -> Scope | None:
    """None if neither is within the other."""
    if is_within(a, b):
        return a
    return b if is_within(b, a) else None


def audiences_of(steps: Iterable[Step]) -> list[Scope]:
    """The scopes in which these values were stated, narrowest first. Public scopes with the same readers count once."""
    scopes = list(dict.fromkeys(fact.scope for step in steps for fact in step.facts))
    repeated = [scope for scope in scopes if is_public(scope) and not has_visitors(scope)][1:]
    return sorted((scope for scope in scopes if scope not in repeated), key=width)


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
    """The name and label of each audience, for a form. The first is the default."""
    return [(scope_name(scope), audience_label(scope)) for scope in audiences_of(steps)]


def statement_for(steps: Sequence[Step], name: str) -> Fact:
    """The statement whose audience has this name or, with no name, the narrowest."""
    facts = [fact for step in steps for fact in step.facts]
    audiences = audiences_of(steps)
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
