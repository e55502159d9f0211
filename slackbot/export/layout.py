"""Find the people, channels and day files of an export, wherever its maker put them."""

import hashlib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path, PurePosixPath

from memory.errors import InvalidInput
from memory.ingest.directory import IncomingChannel, IncomingPerson
from memory.ingest.messages import time_of_ts
from memory.screening.redact import clean
from slackbot.export.archive import Damaged, Entry
from slackbot.export.summary import Summary
from slackbot.markup import Json, mapping, mappings, string
from slackbot.records import channel_from, person_from, slack_id, stamp, teams_of

DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d")
CHANNEL_LISTS = {"channels.json": False, "groups.json": True}
PEOPLE_LISTS = ("org_users.json", "users.json")
DIRECT_LISTS = ("dms.json", "mpims.json")
SLACK_BEGAN = datetime(2013, 1, 1, tzinfo=UTC)


@dataclass
class ExportedChannel:
    channel: IncomingChannel
    members: list[str]
    record: Json
    listed_in: set[PurePosixPath] = field(default_factory=set)
    days: list[Entry] = field(default_factory=list)


@dataclass
class Layout:
    team_id: str
    people: list[IncomingPerson]
    channels: list[ExportedChannel]
    as_of: datetime
    """The latest moment in the export, which dates its member lists."""
    period: tuple[datetime, datetime] | None
    """The time for which it holds every message, as far as its messages show."""
    has_whole_lists: bool
    has_strays: bool
    """Whether a folder is in no channel list."""
    fingerprint: str
    workflows: set[str]
    """The user and bot ids of workflows."""
    canvases: dict[str, Json]
    uploads: dict[str, Entry]
    """Both by file id."""


def read_layout(entries: list[Entry], path: Path, summary: Summary) -> Layout:
    folders: dict[PurePosixPath, list[Entry]] = defaultdict(list)
    lists: dict[str, list[Entry]] = defaultdict(list)
    uploads = {entry.upload_id: entry for entry in entries if entry.upload_id}
    entries = [entry for entry in entries if not entry.upload_id]
    for entry in sorted(entries, key=lambda each: each.path):
        if DAY_FILE.match(entry.path.name):
            folders[entry.path.parent].append(entry)
        else:
            lists[entry.path.name.lower()].append(entry)
    channel_lists = [entry for name in CHANNEL_LISTS for entry in lists[name]]
    if not channel_lists:
        raise InvalidInput(f"{path} is not a Slack export: it has no channels.json.")
    if len({export_root(entry) for entry in channel_lists}) > 1:
        raise InvalidInput(f"{path} holds several exports. Import them one at a time.")

    user_lists = {entry.path: listed(entry, summary) for name in PEOPLE_LISTS for entry in lists[name]}
    users = [record for records in user_lists.values() for record in records]
    if not users:
        summary.notices.append("The export lists no people, so authors have only the names that their messages carry.")
    team_id, home_teams = home_of(users, is_organisation=bool(lists["org_users.json"]))
    people = {person.slack_id: person for record in users if (person := person_from(record, home_teams=home_teams))}
    channels = read_channels(channel_lists, folders, summary)
    has_whole_lists = not summary.problems
    keep_workspaces_apart(channels, user_lists)
    if not channels:
        raise InvalidInput(
            f"{path} has no channel to import: {(summary.problems or ['channels.json lists none'])[-1]}."
        )
    direct = [record for name in DIRECT_LISTS for entry in lists[name] for record in listed(entry, summary)]
    problems_before = len(summary.problems)
    report_leftovers(folders, {string(record.get(key)) for record in direct for key in ("id", "name")}, summary)
    days = [entry for each in channels for entry in each.days]
    as_of, files = latest_moment(days), sorted((entry.path.name, entry.size) for entry in entries)
    fingerprint = hashlib.sha256(ascii((as_of, [each.channel for each in channels], files)).encode()).hexdigest()
    return Layout(
        team_id,
        list(people.values()),
        channels,
        as_of,
        period_of(days),
        has_whole_lists,
        has_strays=len(summary.problems) > problems_before,
        fingerprint=fingerprint,
        workflows={its_id for user in users if user.get("is_workflow_bot") for its_id in ids_of(user)},
        canvases={
            slack_id(each.get("id")): each for entry in lists["canvases.json"] for each in listed(entry, Summary())
        },
        uploads=uploads,
    )


def ids_of(user: Json) -> set[str]:
    return {slack_id(user.get("id")), slack_id(mapping(user.get("profile")).get("bot_id"))} - {""}


def export_root(entry: Entry) -> PurePosixPath:
    """An Enterprise export keeps each workspace's lists under `teams/NAME/`."""
    folder = entry.path.parent
    return folder.parent.parent if folder.parent.name == "teams" else folder


def listed(entry: Entry, summary: Summary) -> list[Json]:
    try:
        return mappings(entry.records())
    except Damaged as damage:
        summary.problems.append(f"{clean(str(entry.path))} is {damage}")
        return []


def home_of(users: list[Json], *, is_organisation: bool) -> tuple[str, set[str]]:
    """The workspace's id, and the ids whose people belong to it."""
    teams = Counter(filter(None, (slack_id(user.get("team_id")) for user in users if not user.get("is_stranger"))))
    organisations = Counter(
        filter(None, (slack_id(mapping(user.get("enterprise_user")).get("enterprise_id")) for user in users))
    )
    team_id = next((its_id for counts in (teams, organisations) for its_id, _ in counts.most_common(1)), "")
    ours = [user for user in users if not user.get("is_stranger")]
    joined = Counter(team for user in ours for team in sorted(teams_of(user) or ()))
    if is_organisation:
        return team_id, set(joined)
    # On Enterprise Grid, `team_id` may name the organisation, and only `enterprise_user.teams` the workspace.
    return team_id, {team_id} if team_id in joined else {team for team, _ in joined.most_common(1)}


def keep_workspaces_apart(channels: list[ExportedChannel], user_lists: dict[PurePosixPath, list[Json]]) -> None:
    """In an export of several workspaces, a public channel is open only to the full members of its own."""
    workspaces = {folder for each in channels for folder in each.listed_in if folder.parent.name == "teams"}
    if len(workspaces) < 2:
        return
    staff: dict[PurePosixPath, list[str]] = defaultdict(list)
    for path, records in user_lists.items():
        people = filter(None, (person_from(record, home_teams=set()) for record in records))
        staff[path.parent] += [person.slack_id for person in people if not (person.is_guest or person.is_outsider)]
    for each in channels:
        if not each.channel.is_private and each.listed_in < workspaces:
            each.channel = replace(each.channel, is_private=True)
            each.members += [member for folder in each.listed_in for member in staff[folder]]


def read_channels(
    lists: list[Entry], folders: dict[PurePosixPath, list[Entry]], summary: Summary
) -> list[ExportedChannel]:
    """Each listed channel takes its folder out of `folders`."""
    by_name = {(folder.parent, folder.name.casefold()): folder for folder in folders}
    found: dict[str, ExportedChannel] = {}
    # Private lists go first, so that a channel or a folder which both lists claim counts as private.
    for entry in reversed(lists):
        for record in listed(entry, summary):
            if not (channel := channel_from(record, is_private=CHANNEL_LISTS[entry.path.name.lower()])):
                summary.skipped["direct conversations" if record.get("id") else "channels with no id"] += 1
                continue
            members = record["members"] if isinstance(record.get("members"), list) else []
            exported = found.setdefault(
                channel.slack_id, ExportedChannel(channel, list(filter(None, map(slack_id, members))), record)
            )
            exported.listed_in.add(entry.path.parent)
            for parent in (entry.path.parent, export_root(entry)):
                for name in (channel.name, channel.slack_id):
                    if folder := by_name.get((parent, name.casefold())):
                        exported.days += folders.pop(folder, [])
    # Some tools write a folder's name in half-width or full-width letters. An exact name has taken its folder by now.
    by_folded = {(folder.parent, folded(folder.name)): folder for folder in folders}
    for exported in found.values():
        for parent in exported.listed_in | {export_root(lists[0])}:
            if folder := by_folded.get((parent, folded(exported.channel.name))):
                exported.days += folders.pop(folder, [])
    return sorted(found.values(), key=lambda each: each.channel.name)


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def report_leftovers(folders: dict[PurePosixPath, list[Entry]], direct: set[str], summary: Summary) -> None:
    for folder in folders:
        if folder.name in direct or folder.name.startswith("mpdm-"):
            summary.skipped["direct conversations"] += 1
        elif folder.name.startswith(("FC:", "FC_")):
            summary.skipped["comment folders of files"] += 1
        else:
            summary.problems.append(f"{clean(str(folder))}/ is in no channel list, so who may read it is unknown")


def moments_by_day(days: list[Entry], *, latest_first: bool) -> Iterator[list[tuple[datetime, Json]]]:
    horizon = datetime.now(UTC) + timedelta(days=366)  # one wild ts must not outdate every later export
    by_day: dict[str, list[Entry]] = defaultdict(list)
    for entry in days:
        by_day[entry.path.name[:10]].append(entry)
    for day in sorted(by_day, reverse=latest_first):
        records = [record for entry in by_day[day] for record in listed(entry, Summary())]
        yield [
            (at, record) for record in records if (ts := stamp(record.get("ts"))) and (at := time_of_ts(ts)) < horizon
        ]


def latest_moment(days: list[Entry]) -> datetime:
    return next((max(at for at, _ in day) for day in moments_by_day(days, latest_first=True) if day), time_of_ts("0"))


def period_of(days: list[Entry]) -> tuple[datetime, datetime] | None:
    """An export of some dates may bring an older parent or a later reply along, so threads alone extend no period."""
    bounds = []
    for pick in (min, max):
        for day in moments_by_day(days, latest_first=pick is max):
            if plain := [at for at, record in day if not record.get("thread_ts") and at > SLACK_BEGAN]:
                bound = pick(plain)
                bounds.append(pick(at for at, _ in day if abs(at - bound) < timedelta(days=1)))
                break
    return (bounds[0], bounds[1]) if bounds else None
