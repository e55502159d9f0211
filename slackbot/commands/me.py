"""What Lore holds from a person, with export, erasure and opting out."""

import json
import re
from typing import Any

from django.db import transaction
from django.utils import timezone

from approvals.models import Approval
from memory.access import Actor, Door, readable_scopes
from memory.audit import audit
from memory.models import Job, Person
from memory.privacy.personal_data import data_held_about, person_erase, person_export, person_opt_out
from memory.work.jobs import handles, job_add
from research.models import Run
from slackbot.asking.replying import reply_privately
from slackbot.asking.request import Request, command
from slackbot.client import Slack
from slackbot.erasure import erase_asked_by
from slackbot.files.transfer import upload
from slackbot.gaps.services import gap_list
from slackbot.intake.handlers import Interaction, on_interaction
from slackbot.markup import mapping
from slackbot.models import Follow, Mute, Reminder
from slackbot.outgoing.blocks import Card, actions, button, context, notice, section
from slackbot.outgoing.posts import Place, post_add

ERASE_WARNING = (
    "This removes your messages, files, facts, questions and reminders from Lore for good, in every channel. "
    "Slack keeps its own copies."
)


def requests_of(actor: Actor) -> dict[str, list[Any]]:
    """A question stays its asker's to see even when the sources of its answer no longer are."""
    person = actor.require_person()
    return {
        "questions": [*Run.objects.filter(readable_scopes(actor), asker=person).values("question", "asked_at")],
        "requests to act": [
            *Approval.objects.visible_to(actor).filter(asker=person).exclude(request="").values("request", "asked_at")
        ],
        "unanswered questions": [*gap_list(actor=actor).filter(author=person).values("text", "created_at")],
        "reminders": [*Reminder.objects.visible_to(actor).filter(author=person).values("text", "due_at", "state")],
        "facts followed": [*Follow.objects.filter(person=person).values("since")],
    }


def me_card(actor: Actor) -> Card:
    person = actor.require_person()
    counts = {name: rows.count() for name, rows in data_held_about(actor).items()}
    counts |= {name: len(rows) for name, rows in requests_of(actor).items()}
    lines = [f"• {name.capitalize()}: {count:,}" for name, count in counts.items()]
    keeping = "You have opted out: I keep none of your new messages." if person.is_opted_out else ""
    muted = "You have muted me." if Mute.objects.filter(person=person).exists() else ""
    buttons = actions(
        button("Export", "me_export", "export"),
        button("Opt in", "me_opt", "in") if person.is_opted_out else button("Opt out", "me_opt", "out"),
        button("Erase everything", "me_erase", "erase", style="danger", confirm=ERASE_WARNING),
    )
    note = f"{keeping or 'Opt out, and I keep none of your new messages or files.'} {muted}"
    title = "What I hold from you, in the places that you can read"
    return Card(title, [section("\n".join([f"*{title}*", *lines])), buttons, context(note)])


@command("me", "me", "what I hold from you: export it, erase it, or opt out")
def show_me(request: Request, match: re.Match[str]) -> None:
    reply_privately(request, me_card(request.actor))


@on_interaction("me_opt")
def opt_clicked(click: Interaction) -> Card:
    person_opt_out(actor=click.actor, is_opted_out=click.value == "out")
    return me_card(click.actor)


def start_job(click: Interaction, kind: str) -> None:
    """In a job of its own, as a long-standing member has many thousands of messages."""
    job_add(workspace=click.actor.workspace, kind=kind, key=str(click.actor.require_person().pk), again=True)


@on_interaction("me_export")
def export_clicked(click: Interaction) -> Card:
    start_job(click, "slack.export")
    return notice("I will send it to you as a file, in a direct message.")


@on_interaction("me_erase")
def erase_clicked(click: Interaction) -> Card:
    start_job(click, "slack.erase")
    return notice("Erasing. I will message you when it is done.")


@handles("slack.export")
def run_export(job: Job) -> None:
    slack = Slack.of(job.workspace)
    person = Person.objects.get(pk=int(job.key))
    if slack and person.is_active:
        actor = Actor.of(person, Door.SLACK)
        content = json.dumps(person_export(actor=actor) | requests_of(actor), default=str, ensure_ascii=False, indent=1)
        upload(
            slack,
            channel_slack_id=mapping(slack.call("conversations.open", users=person.slack_id).get("channel"))["id"],
            name=f"lore-{timezone.localdate(timezone=person.zone)}.json",
            content=content.encode(),
            comment="What I hold from you. This copy is yours: erasing does not reach it.",
        )


@handles("slack.erase")
def run_erase(job: Job) -> None:
    person = Person.objects.get(pk=int(job.key))
    person_erase(actor=(actor := Actor.of(person, Door.SLACK)))
    with transaction.atomic():
        erase_asked_by(person)
        Follow.objects.filter(person=person).delete()
        audit(actor=actor, event="person.erased", target=person)
        card = notice("I have erased what I held from you. Unless you opt out in /lore me, I keep what you say next.")
        post_add(key=f"erased:{person.pk}:{job.generation}", place=Place.direct(person), card=card)
