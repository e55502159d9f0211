"""The writes by which a person states something: remember, correct and dispute."""

from collections.abc import Sequence
from contextlib import suppress
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from memory.access import Actor
from memory.audit import audit
from memory.capture.direct import fact_from_words, statement_to_remember
from memory.capture.linking import link_now
from memory.errors import InvalidInput, ModelUnavailable, NotAllowed, NotFound
from memory.facts.audiences import is_public, narrower_of, statement_for
from memory.facts.permissions import may_change, may_correct, require
from memory.facts.selectors import fact_get
from memory.models import Channel, Fact, Link, Message, Role
from memory.models.scoped import Scope
from memory.pipeline import schedule_catch_up
from memory.screening.redact import screen
from memory.signals import vouched
from memory.timeline.chain import Step, when_said
from memory.timeline.relations import relate
from memory.timeline.selectors import FactView
from memory.work.locks import lock_channel

MAX_CHARACTERS = 4000
WORKSPACE = Scope()
IS_GUIDANCE = "That is reviewed guidance. Propose a change to it on the console's Review page."
NO_RIGHT_TO_CORRECT = "Only its author, its owner or a reviewer can correct this fact. You can dispute it."


def checked(text: str, what: str) -> str:
    """The text, cleaned and redacted. `what` names it in the error if it is empty or too long."""
    if len(text) > MAX_CHARACTERS:
        raise InvalidInput(f"{what} holds at most {MAX_CHARACTERS:,} characters.")
    if not (text := screen(text).strip()):
        raise InvalidInput(f"{what} is empty.")
    return text


def require_scope(actor: Actor, scope: Scope) -> None:
    """A person writes only where they can read."""
    person = actor.require_person()
    if sum(map(bool, scope.columns().values())) > 1:
        raise InvalidInput("A fact has one scope: a channel, a group, a person or the workspace.")
    if scope.channel and not Channel.objects.visible_to(actor).filter(pk=scope.channel.pk).exists():
        raise NotFound("There is no such channel.")
    if scope.group and not person.groups.filter(pk=scope.group.pk).exists():
        raise NotAllowed("Only a group's members can add to it.")
    if scope.private_to not in (None, person) or not actor.is_active:
        raise NotAllowed("A personal fact can only be your own.")
    if scope == WORKSPACE and not person.is_full_member:
        raise NotAllowed("Guests can remember things in their own channels, or for themselves.")


@transaction.atomic
def fact_remember(*, actor: Actor, text: str, scope: Scope = WORKSPACE) -> FactView:
    """Store a person's own words as a fact. Repeating them while that fact is current stores nothing more."""
    require_scope(actor, scope)
    text = checked(text, "A fact")
    person = actor.require_person()
    same = Fact.objects.visible_to(actor).filter(author=person, text=text, message=None, **scope.columns())
    if last := same.order_by("said_at").last():
        view = fact_get(actor=actor, fact_id=last.pk)
        if not view.step.successor:
            return view
    fact = fact_from_words(text, person, scope, timezone.now())
    fact.is_unwitnessed = scope.private_to is None and not actor.has_role(Role.REVIEWER)
    return store(actor, fact, "fact.remembered")


@transaction.atomic
def message_remember(*, actor: Actor, message_id: int) -> FactView:
    """Keep a message as a fact, in its author's name, whether or not capture thought it one."""
    actor.require_person()
    message = Message.objects.visible_to(actor).filter(pk=message_id).first()
    if message:
        lock_channel(message.channel)
        message = Message.objects.visible_to(actor).filter(pk=message_id).first()
    if message is None:
        raise NotFound("There is no such message.")
    if known := max(message.facts.in_force(), key=when_said, default=None):
        message.facts.filter(origin=Fact.Origin.CAPTURED).update(origin=Fact.Origin.REMEMBERED)
        audit(actor=actor, event="fact.remembered", target=known)
        return fact_get(actor=actor, fact_id=known.pk)
    statement = statement_to_remember(message)
    return store(actor, statement.fact, "fact.remembered", statement.context)


@transaction.atomic
def fact_correct(*, actor: Actor, fact_id: UUID | str, value: str, reason: str, scope: str = "") -> FactView:
    """Give a fact a new value from now on. `value` may be the bare value or a whole sentence.

    `scope` names one of the audiences that heard the old value. With none, it is the narrowest.
    """
    view = fact_get(actor=actor, fact_id=fact_id)
    require(may_correct(actor, view.step), NO_RIGHT_TO_CORRECT)
    return amend(actor, [view.step], Fact.Origin.CORRECTED, value, checked(reason, "The reason"), scope)


@transaction.atomic
def fact_dispute(*, actor: Actor, fact_id: UUID | str, value: str, reason: str = "", scope: str = "") -> FactView:
    """Say that a fact is wrong and what is right, which opens a conflict."""
    view = fact_get(actor=actor, fact_id=fact_id)
    reason = checked(reason, "The reason") if reason.strip() else ""
    return amend(actor, [view.step], Fact.Origin.DISPUTED, value, reason, scope)


@transaction.atomic
def replacement_dispute(*, actor: Actor, fact_id: UUID | str) -> FactView:
    """Say that a value which was replaced still holds. Only those who can read both values hear of it."""
    old = fact_get(actor=actor, fact_id=fact_id)
    if (new := old.step.successor) is None:
        raise InvalidInput("That value stands again.")
    if (scope := narrower_of(old.fact.scope, new.first.scope)) is None:
        raise InvalidInput("The two values have different audiences. Dispute the new one on its own page.")
    fact = amendment(actor, new.first, scope, Fact.Origin.DISPUTED, old.fact.value or old.fact.text, "")
    return store_amendment(actor, new, fact)


def amend(actor: Actor, steps: Sequence[Step], origin: Fact.Origin, value: str, reason: str, scope: str) -> FactView:
    """`steps` are the value that is wrong, or the sides of a conflict."""
    require(not any(each.first.is_entry for each in steps), IS_GUIDANCE)
    amended = statement_for(steps, scope)
    step = next(each for each in steps if amended in each.facts)
    if origin == Fact.Origin.CORRECTED and amended.scope != step.first.scope and not is_public(step.first.scope):
        # The right to correct a private statement does not extend to what another person said elsewhere.
        require(may_change(actor, amended), NO_RIGHT_TO_CORRECT)
    return store_amendment(actor, step, amendment(actor, amended, amended.scope, origin, value, reason))


def amendment(actor: Actor, amended: Fact, scope: Scope, origin: Fact.Origin, value: str, reason: str) -> Fact:
    fact = fact_from_words(
        checked(value, "The new value"), actor.require_person(), scope, timezone.now(), amending=amended
    )
    fact.origin, fact.reason = origin, reason
    return fact


def store_amendment(actor: Actor, step: Step, fact: Fact) -> FactView:
    Fact.objects.select_for_update().filter(pk=step.first.pk).values("pk").first()  # one request at a time
    earlier = Fact.objects.visible_to(actor).filter(amends__in=step.facts, author=fact.author, origin=fact.origin)
    if duplicate := earlier.filter(text=fact.text, **fact.scope.columns()).order_by("said_at").last():
        view = fact_get(actor=actor, fact_id=duplicate.pk)
        if not view.step.successor:  # a repeated click. An amendment that was since replaced may be made again
            return view
    if fact_get(actor=actor, fact_id=step.first.pk).step.successor:
        raise InvalidInput("That fact has been replaced since. Look at the current one first.")
    # Correcting one's own side of a conflict must not replace the other side too.
    fact.is_unwitnessed = not all(may_correct(actor, rival) for rival in step.open_rivals)
    amended = fact.amends or step.first
    context = [*amended.context.all(), *filter(None, (amended.message, amended.proposal))]
    vouched.send(sender=Fact, actor=actor, facts=step.facts, amendment=fact)
    return store(actor, fact, f"fact.{fact.origin}", context)


def store(actor: Actor, fact: Fact, event: str, context: Sequence[Message] = ()) -> FactView:
    fact.save()
    fact.context.set(context)
    if fact.amends:
        judgement = relate(fact.amends, fact)
        Link.objects.create(
            earlier=fact.amends,
            later=fact,
            relation=judgement.relation,
            reason=judgement.reason,
            score=1,
            maker=actor.person,
        )
    audit(actor=actor, event=event, target=fact, amends=str(fact.amends_id) if fact.amends_id else None)
    with suppress(ModelUnavailable):
        link_now(fact)
    schedule_catch_up(actor.workspace)
    return fact_get(actor=actor, fact_id=fact.pk)
