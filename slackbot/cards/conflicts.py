"""A new conflict asks the people involved, privately, to settle it."""

from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from memory.access import Actor, Door
from memory.citations.sources import statement_source
from memory.facts.permissions import may_settle
from memory.facts.rulings import conflict_settle
from memory.facts.selectors import MAY_CONFLICT, Conflict, conflicts_in, fact_views, parse_id
from memory.models import Fact, Job, Link, Person, Workspace
from memory.timeline.chain import ruling_on
from memory.timeline.selectors import FactView, chains_of, rulings_on
from memory.work.jobs import handles, job_add
from research.answering.from_timeline import value_of
from slackbot import lanes
from slackbot.cards.answers import source_line
from slackbot.delivery.limits import unprompted
from slackbot.intake.handlers import Interaction, on_interaction
from slackbot.intake.inbox import was_heard_live
from slackbot.models import Post
from slackbot.outgoing.blocks import Card, actions, button, context, escape, notice, section
from slackbot.outgoing.posts import Place, builds, post_add

STILL_NEW = timedelta(days=1)


def just_said(facts: QuerySet[Fact]) -> QuerySet[Fact]:
    since = timezone.now() - STILL_NEW
    recent = (facts & Fact.objects.in_force()).filter(Q(said_at__gt=since) | Q(edited_at__gt=since))
    return recent.select_related("message__channel")


def schedule_conflicts(workspace: Workspace, facts: QuerySet[Fact]) -> None:
    """For those of these facts that were just said, and that contradict another."""
    for fact in just_said(facts).filter(links_to_earlier__in=Link.objects.filter(MAY_CONFLICT)):
        if fact.message is None or was_heard_live(fact.message):
            job_add(workspace=workspace, kind="slack.conflicts", key=str(fact.pk))


@handles("slack.conflicts", lanes.FOLLOW_UPS)
def tell_of_conflicts(job: Job) -> None:
    fact_id = parse_id(job.key)
    sides = Fact.objects.filter(Q(pk=fact_id) | Q(links_to_later__in=Link.objects.filter(MAY_CONFLICT, later=fact_id)))
    involved = Q(pk__in=sides.values("author")) | Q(pk__in=sides.values("owner"))
    for person in Person.objects.filter(involved, is_active=True, is_bot=False).select_related("workspace"):
        # Read as that person, so a conflict with a side that they cannot see does not exist.
        for chain in chains_of(Actor.of(person, Door.SLACK), [fact_id]):
            for conflict in conflicts_in(chain):
                if conflict.later.first.pk == fact_id:
                    pair = {"earlier": str(conflict.earlier.first.pk), "later": str(fact_id)}
                    key = f"conflict:{pair['earlier']}:{fact_id}:{person.pk}"
                    post_add(key=key, place=Place.direct(person), builder="conflict", arguments=pair)


def pair_in(post: Post, reader: Actor) -> tuple[FactView, FactView] | None:
    """The earlier and the later fact that a post is about, if its reader may see both."""
    earlier, later = (parse_id(post.arguments[side]) for side in ("earlier", "later"))
    views = fact_views(actor=reader, fact_ids=[earlier, later])
    return (views[earlier], views[later]) if earlier in views and later in views else None


@builds("conflict")
@unprompted
def conflict_card(post: Post) -> Card | None:
    reader = post.reader
    if not (pair := pair_in(post, reader)):
        return None
    earlier, later = pair
    for conflict in conflicts_in(later.chain):
        if (conflict.earlier, conflict.later) == (earlier.step, later.step):
            return open_conflict(reader, conflict)
    if not post.sent_at:
        return None
    standing = list(dict.fromkeys(step.first for view in (earlier, later) for step in view.chain.standing))
    card = notice(f"{how_it_ended(reader, earlier, later)} What stands: {' and '.join(map(value_of, standing))}.")
    return card.citing([earlier.fact, later.fact, *standing])


def how_it_ended(reader: Actor, earlier: FactView, later: FactView) -> str:
    successors = [view.step.successor.first for view in (earlier, later) if view.step.successor]
    is_ruled = ruling_on(earlier.fact, later.fact, rulings_on(reader, [later.fact]))
    if is_ruled or any(fact.origin == Fact.Origin.CORRECTED for fact in successors):
        return "Settled."
    if successors:
        return "Nobody ruled on this, but a later message has overtaken it."
    return "Nobody ruled on this, but I no longer read the two as a conflict."


def open_conflict(reader: Actor, conflict: Conflict, action: str = "conflict_settle") -> Card:
    earlier, later = conflict.earlier.first, conflict.later.first
    title = escape(f"Which is right: {value_of(earlier)} or {value_of(later)}?")
    blocks = [section(f":scales: *{title}*")]
    blocks += [section(source_line(statement_source(fact), reader.zone)) for fact in (earlier, later)]
    choices = [
        ("earlier", f"Keep {value_of(earlier)}", [later]),
        ("later", f"Keep {value_of(later)}", [earlier]),
        ("both", "Both hold", [earlier, later]),
    ]
    buttons = [
        button(label, f"{action}:{keep}", f"{keep} {earlier.pk} {later.pk}")
        for keep, label, given_up in choices
        if may_settle(reader, *given_up)
    ]
    blocks += [actions(*buttons)] if buttons else []
    if len(buttons) < len(choices):
        blocks.append(context("You can give way to the other side. Only its author or a reviewer can overrule it."))
    return Card(title, blocks).citing([earlier, later])


@on_interaction("conflict_settle")
def settle(click: Interaction) -> None:
    """The card itself then shows the outcome, for everyone who has it."""
    keep, earlier_id, later_id = click.value.split(" ")
    conflict_settle(actor=click.actor, earlier_id=earlier_id, later_id=later_id, keep=keep)
