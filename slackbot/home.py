"""The Home tab: one person's view of the memory, drawn afresh at each visit."""

import math
from collections.abc import Iterable
from datetime import timedelta
from itertools import islice

from django.db.models import Q
from django.utils import timezone

from memory.access import Actor, Door
from memory.facts.lifecycle import commitment_done, fact_confirm
from memory.facts.permissions import may_change, may_settle, said_or_owns
from memory.facts.selectors import change_list, commitment_list, conflict_list, fact_list
from memory.models import Fact, Job, Person, Relation
from memory.timeline.selectors import FactView
from memory.timeline.strength import FIRST_PERSON_SUPPORT
from memory.work.jobs import handles
from slackbot import lanes
from slackbot.cards.answers import dismiss_button
from slackbot.cards.conflicts import open_conflict, settle
from slackbot.cards.fact_lists import not_yet_listed, sides_of, soonest_first
from slackbot.cards.lists import fact_line
from slackbot.client import Slack, SlackRefused
from slackbot.intake.handlers import Interaction, on_event, on_interaction
from slackbot.markup import Json
from slackbot.models import Home, Nudge
from slackbot.outgoing.blocks import Block, Card, actions, button, context, escape, plain, section
from slackbot.outreach.digests import watched_channels
from slackbot.outreach.receivers import schedule_home
from slackbot.people import person_for
from slackbot.records import slack_id

MAX_ROWS = 5
MAX_COMMITMENTS = 15
MAX_CHANNELS = 40
CANDIDATES = 200
RECENTLY = timedelta(days=14)
FIRST_STEPS = (
    "*I remember what your team decides, and I have nothing for you yet.*\n"
    "1. Invite me to a channel with `/invite @Lore`. I read its history, and mark what I keep with :brain:.\n"
    "2. Tell me something: `/lore remember the Pro plan is $49 a month`, or share a PDF or a Word file.\n"
    "3. Ask: `/lore what does the Pro plan cost?`"
)
FOOTER = "New here? Try `/lore brief`. `/lore me` shows what I hold from you, and `/lore help` lists the rest."


@on_event("app_home_opened")
def home_opened(slack: Slack, event: Json) -> None:
    if event.get("tab") == "home":
        schedule_home(person_for(slack, slack_id(event.get("user"))))


@handles("slack.homes", lanes.SYNC)
def run_homes_review(job: Job) -> None:
    """Slack shows the old Home until a new one comes, so one that holds what is now hidden is drawn again."""
    homes = Home.objects.filter(person__workspace=job.workspace, person__is_active=True)
    for home in homes.select_related("person__workspace"):
        if home.facts.exclude(pk__in=Fact.objects.visible_to(Actor.of(home.person, Door.SLACK))).exists():
            schedule_home(home.person)


@handles("slack.home", lanes.EVENTS)
def run_home(job: Job) -> None:
    slack = Slack.of(job.workspace)
    person = Person.objects.filter(pk=int(job.key), is_active=True).first()
    if not (slack and person):
        return
    card = home_card(Actor.of(person, Door.SLACK))
    Home.objects.get_or_create(person=person)[0].facts.set(Fact.objects.filter(pk__in=card.fact_ids).only("pk"))
    try:
        slack.call("views.publish", user_id=person.slack_id, view={"type": "home", "blocks": card.blocks})
    except SlackRefused as refusal:
        if refusal.code != "not_enabled":  # the app's Home tab is switched off
            raise


def home_card(actor: Actor) -> Card:
    card = Card("Home", [])

    def add(title: str, blocks: list[Block]) -> None:
        card.blocks += [{"type": "header", "text": plain(title, 150)}, *blocks] if blocks else []

    def rows(views: Iterable[FactView], label: str = "") -> list[Block]:
        shown = list(islice(not_yet_listed(card, views), MAX_ROWS))
        return [block for each in shown for block in row(actor, card, each, label, "home_confirm")]

    add("Your open commitments", commitment_rows(actor, card))
    add("Conflicts that wait for you", conflict_rows(actor, card))
    recent = change_list(actor=actor, since=timezone.now() - RECENTLY)
    add("Recent changes", rows(view for view in recent if view.status != "superseded" and not view.step.is_done))
    add("Fading: is it still true?", rows(fading(actor), "Still true"))
    add("Strongest facts", rows(strongest(actor)))
    if not card.blocks:
        card.blocks.append(section(FIRST_STEPS))
    channels = [escape(str(each)) for each in watched_channels(actor)]
    more = f" and {len(channels) - MAX_CHANNELS} more" if channels[MAX_CHANNELS:] else ""
    add("Channels that I watch", [section(", ".join(channels[:MAX_CHANNELS]) + more)] if channels else [])
    card.blocks.append(context(FOOTER))
    return card


def row(actor: Actor, card: Card, view: FactView, label: str, action_id: str) -> list[Block]:
    """With its labelled button, if any, and one to dismiss it for a person who may."""
    line = fact_line(card, view, actor)
    own = button(label, action_id, str(view.fact.pk)) if label else None
    dismiss = dismiss_button(view.fact) if may_change(actor, view.fact) else None
    return [section(line), actions(own, dismiss)] if own and dismiss else [section(line, own or dismiss)]


def commitment_rows(actor: Actor, card: Card) -> list[Block]:
    person = actor.require_person()
    disowned = set(Nudge.objects.filter(owner=person, is_disowned=True).values_list("fact", flat=True))
    own = not_yet_listed(card, commitment_list(actor=actor, owners=[person]))
    views = soonest_first(view for view in own if disowned.isdisjoint(fact.pk for fact in view.chain.facts))
    rows = [block for view in views[:MAX_COMMITMENTS] for block in row(actor, card, view, "Done", "home_done")]
    return rows + ([context(f"…and {len(views) - MAX_COMMITMENTS} more.")] if views[MAX_COMMITMENTS:] else [])


def conflict_rows(actor: Actor, card: Card) -> list[Block]:
    waiting = [each for each in conflict_list(actor=actor) if any(may_settle(actor, side) for side in sides_of(each))]
    card.citing(side for each in waiting[:MAX_ROWS] for side in sides_of(each))
    return [block for each in waiting[:MAX_ROWS] for block in open_conflict(actor, each, "home_settle").blocks]


def candidates(actor: Actor, condition: Q) -> list[FactView]:
    among = Fact.objects.filter(condition).exclude(kind=Fact.Kind.COMMITMENT)
    return list(islice(fact_list(actor=actor, among=among, statuses=["current"]), CANDIDATES))


def fading(actor: Actor) -> list[FactView]:
    """The fading facts, the person's own first. A fact said too recently to have faded is not even loaded."""
    policy = actor.workspace.policy
    half_lives = math.log2(FIRST_PERSON_SUPPORT / max(policy.fading_below, 0.01))
    old = Q(said_at__lt=timezone.now() - timedelta(days=half_lives * policy.half_life_days))
    views = [view for view in candidates(actor, old) if view.strength.is_fading]
    return sorted(views, key=lambda view: (not said_or_owns(actor, view.fact), view.strength.value))


def strongest(actor: Actor) -> list[FactView]:
    """Strength comes from being recent, or from being repeated or confirmed."""
    supported = Fact.objects.filter(Q(confirmations__isnull=False) | Q(links_to_later__relation=Relation.RESTATES))
    views = {each.fact: each for kind in (Q(), Q(pk__in=supported.values("pk"))) for each in candidates(actor, kind)}
    firm = (view for view in views.values() if not view.strength.is_fading and not view.strength.is_old)
    return sorted(firm, key=lambda view: -view.strength.value)


@on_interaction("home_confirm")
def still_true(click: Interaction) -> None:
    fact_confirm(actor=click.actor, fact_id=click.value)
    schedule_home(click.actor.require_person())


@on_interaction("home_done")
def done(click: Interaction) -> None:
    commitment_done(actor=click.actor, fact_id=click.value)
    schedule_home(click.actor.require_person())


@on_interaction("home_settle")
def settle_from_home(click: Interaction) -> None:
    settle(click)
    schedule_home(click.actor.require_person())
