"""Erase what came of a person's words to Lore. Those are not stored messages, so memory's erasure misses them."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import Q

from approvals.erasure import approvals_erase
from approvals.models import Approval
from memory.models import Channel, Person, Workspace
from research.models import Run
from slackbot.models import Gap, Post, Reminder
from slackbot.outgoing.posts import posts_refresh

# A report and its canvas are named for their question.
REPORTS = Q(builder="report")


@transaction.atomic
def erase_asked_in(workspace: Workspace, names: Collection[str]) -> None:
    """Erase what these messages asked for. Each is named as `CHANNEL_ID/ts`."""
    asked = Q(workspace=workspace, asked_in__in=names)
    Run.objects.filter(asked).delete()
    approvals_erase(Approval.objects.filter(asked))
    reminders_and_gaps_erase(asked)
    posts_refresh(Post.objects.filter(REPORTS, workspace=workspace, key__in=[f"answer:{name}" for name in names]))


@transaction.atomic
def erase_asked_by(person: Person) -> None:
    Run.objects.filter(asker=person).delete()
    approvals_erase(Approval.objects.filter(asker=person))
    reminders_and_gaps_erase(Q(author=person))
    posts_refresh(Post.objects.filter(REPORTS, person=person))


@transaction.atomic
def erase_asked_in_channel(channel: Channel) -> None:
    """This includes the private runs of fuller answers, and the cards in direct messages that quote a question."""
    Run.objects.filter(workspace=channel.workspace, asked_in__startswith=f"{channel.slack_id}/").delete()
    approvals_erase(Approval.objects.filter(channel=channel))
    reminders_and_gaps_erase(Q(channel=channel))
    posts_refresh(Post.objects.filter(REPORTS, audience=channel))


def reminders_and_gaps_erase(which: Q) -> None:
    """Delete reminders and gaps, and withdraw the posts that quote them."""
    for name, model in (("reminder", Reminder), ("gap", Gap)):
        if ids := list(model.objects.filter(which).values_list("pk", flat=True)):
            model.objects.filter(pk__in=ids).delete()
            posts_refresh(Post.objects.filter(**{f"arguments__{name}__in": ids}))
