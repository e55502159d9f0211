"""People, as Slack describes them."""

import json
import re
from collections.abc import Iterable

from django.db.models import F

from memory.errors import InvalidInput
from memory.ingest.directory import IncomingPerson, people_store
from memory.models import Job, Person
from memory.work.jobs import handles
from slackbot import lanes
from slackbot.client import Slack, SlackRefused
from slackbot.markup import Json, Names, mapping
from slackbot.records import person_from

MENTIONED_PEOPLE = re.compile(r'(?:<@|"user(?:_id)?": ")([UW][A-Z0-9_]{1,30})')
MENTIONED_CHANNELS = re.compile(r'(?:<#|"channel_id": ")([CG][A-Z0-9_]{1,30})')
# Any more stay outsiders, who see the least, until the directory is next read.
MAX_LOOK_UPS = 25


def person_in_record(slack: Slack, record: Json) -> IncomingPerson | None:
    return person_from(record, home_teams={slack.workspace.slack_id})


def person_refresh(slack: Slack, slack_id: str) -> None:
    try:
        person = person_in_record(slack, mapping(slack.call("users.info", user=slack_id).get("user")))
    except SlackRefused as refusal:
        if refusal.code not in ("user_not_found", "user_not_visible"):
            raise
        person = None
    if person:
        people_store(workspace=slack.workspace, people=[person])
    elif not slack.workspace.people.filter(slack_id=slack_id).update(is_outsider=True):
        stranger = IncomingPerson(slack_id, slack_id, slack_id, is_outsider=True)
        people_store(workspace=slack.workspace, people=[stranger], overwrite=False)


@handles("slack.person", lanes.SYNC)
def run_person_refresh(job: Job) -> None:
    if slack := Slack.of(job.workspace):
        person_refresh(slack, job.key)


def people_for(slack: Slack, slack_ids: Iterable[str]) -> dict[str, Person]:
    """These people, looked up in Slack where Lore has no more than their id."""
    rows = slack.workspace.people.filter(slack_id__in=(wanted := set(slack_ids)))
    known = {person.slack_id: person for person in rows.exclude(is_outsider=True, name=F("slack_id"))}
    if unknown := sorted(wanted - known.keys()):
        for slack_id in unknown[:MAX_LOOK_UPS]:
            person_refresh(slack, slack_id)
        return {person.slack_id: person for person in rows}
    return known


def person_for(slack: Slack, slack_id: str) -> Person:
    if not slack_id:
        raise InvalidInput("Slack did not say who this came from.")
    return people_for(slack, [slack_id])[slack_id]


def names_in(slack: Slack, records: object) -> Names:
    """The names of the people and public channels that these records mention."""
    text = json.dumps(records)
    people = people_for(slack, MENTIONED_PEOPLE.findall(text))
    channels = slack.workspace.channels.filter(slack_id__in=MENTIONED_CHANNELS.findall(text), is_private=False)
    return Names(
        {key: person.name for key, person in people.items()},
        dict(channels.values_list("slack_id", "name")),
        {key for key, person in people.items() if person.is_bot},
    )
