"""Read a query: its filters, and the people, channels and dates that its words name."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from functools import lru_cache

from django.utils import timezone

from memory.access import Actor, readable_channels
from memory.errors import InvalidInput
from memory.models import Channel, Person
from memory.models.directory import visible_people
from memory.models.exposure import Exposure, exposure_of_question
from memory.screening.redact import clean
from memory.sql.conditions import rows_where
from memory.sql.statements import fetch_rows
from memory.text.dates import Period, parse_day, period_named
from memory.text.terms import query_terms

MAX_CHARACTERS = 2000
CHANNEL_NAMES_KEPT = 20_000
FILTER = re.compile(r"""(?<!\S)(in|from|before|after):(@?"[^"\n]{1,80}"|\S+)""", re.IGNORECASE)
AUTHOR_FILTER = re.compile(r"(?<!\S)from:@?(\w\S*(?: \w\S*){1,3})", re.IGNORECASE)
YEAR = re.compile(r"(?<![\w.#$€£/-])20[0-4]\d(?![\w%]|[.,]\d)")


@dataclass
class Query:
    text: str
    channel_ids: list[int]
    """The channels to search: those that the reader may see, narrowed by `in:`."""
    exposure: Exposure = Exposure.PUBLIC
    names_channels: bool = False
    author_ids: list[int] | None = None
    after: datetime | None = None
    before: datetime | None = None
    named_people: set[int] = field(default_factory=set)
    named_channels: dict[int, float] = field(default_factory=dict)
    channel_terms: dict[int, set[str]] = field(default_factory=dict)
    """The query's terms that each channel has in its name."""
    named_period: tuple[datetime, datetime] | None = None
    is_any_year: bool = False
    """Whether the period was named with no year, as in "the 6 August meeting"."""
    notices: list[str] = field(default_factory=list)


def checked_text(text: str) -> str:
    if len(text) > MAX_CHARACTERS:
        raise InvalidInput(f"A question or query holds at most {MAX_CHARACTERS:,} characters.")
    if not (text := clean(text).strip()):
        raise InvalidInput("The question is empty.")
    return text


def read_query(actor: Actor, raw: str, before: datetime | None = None) -> Query:
    raw = AUTHOR_FILTER.sub(lambda match: with_full_name_quoted(actor, match), checked_text(raw))
    filters: dict[str, list[str]] = {}
    for name, value in FILTER.findall(raw):
        filters.setdefault(name.lower(), []).append(value.lstrip("#@").rstrip("?,").strip('"'))
    visible = rows_where(Channel, readable_channels(actor))
    channels = fetch_rows(f"SELECT id, slack_id, name FROM {visible.sql} channel", visible.parameters)
    query = Query(" ".join(FILTER.sub("", raw).split()), [pk for pk, _, _ in channels], exposure_of_question(actor))

    def midnight(day: date) -> datetime:
        return datetime.combine(day, time.min, actor.zone)

    if "in" in filters:
        query.names_channels = True
        by_name = {key.casefold(): pk for pk, *keys in channels for key in keys}
        query.channel_ids = [by_name[name.casefold()] for name in filters["in"] if name.casefold() in by_name]
        query.notices += [f"There is no channel #{name}." for name in filters["in"] if name.casefold() not in by_name]
    if "from" in filters:
        query.author_ids = []
        for name in filters["from"]:
            found = {actor.person.pk} if name == "me" and actor.person else people_called(actor, [name])
            query.author_ids += found
            query.notices += [] if found else [f"Nobody is called {name}."]
    # As in Slack, both leave out the day that they name.
    if "after" in filters:
        query.after = midnight(parse_day(filters["after"][-1], "after:") + timedelta(days=1))
    named = midnight(parse_day(filters["before"][-1], "before:")) if "before" in filters else None
    query.before = min(filter(None, (named, before)), default=None)
    query.named_people = people_named_in(actor, query.text)
    asked = set(query_terms(query.text))
    query.channel_terms = {pk: asked & terms_of_channel(name) for pk, _, name in channels}
    query.named_channels = channels_named(query.channel_terms)
    year = YEAR.search(query.text)
    today = date(int(year[0]), 12, 31) if year else timezone.localdate(timezone=actor.zone)
    if period := period_named(query.text, today) or (year and Period(today.replace(month=1, day=1), today)):
        query.named_period = midnight(period.first), midnight(period.last + timedelta(days=1))
        query.is_any_year = not year and not period.is_relative
    return query


def with_full_name_quoted(actor: Actor, match: re.Match[str]) -> str:
    """`from:@Mina Park pricing` names Mina Park, where there is such a person."""
    words = match[1].split(" ")
    for count in range(len(words), 1, -1):
        if people_called(actor, [name := " ".join(words[:count]).rstrip("?,")]):
            return " ".join([f'from:"{name}"', *words[count:]])
    return match[0]


@lru_cache(maxsize=CHANNEL_NAMES_KEPT)
def terms_of_channel(name: str) -> frozenset[str]:
    return frozenset(query_terms(name))


def people_named_in(actor: Actor, text: str) -> set[int]:
    return people_called(actor, re.findall(r"\w(?:[\w.-]*\w)?", text))


def people_called(actor: Actor, names: list[str]) -> set[int]:
    visible = rows_where(Person, visible_people(actor))
    keys = ("split_part(lower(name), ' ', 1)", "lower(name)", "lower(handle)", "lower(display_name)", "lower(slack_id)")
    called = " OR ".join(f"{key} IN (SELECT unnest(%(names)s::text[]))" for key in keys)
    parameters = visible.parameters | {"names": [name.lower() for name in names]}
    return {pk for (pk,) in fetch_rows(f"SELECT id FROM {visible.sql} person WHERE {called}", parameters)}


def channels_named(shared: dict[int, set[str]]) -> dict[int, float]:
    """From 0 to 1: how well the query's words single each channel out by its name."""
    counts = Counter(term for terms in shared.values() for term in terms)
    rarity = {term: math.log((len(shared) + 1) / count) for term, count in counts.items()}
    scores = {pk: sum(rarity[term] for term in sorted(terms)) for pk, terms in shared.items() if terms}
    return {pk: score / max(*scores.values(), math.log(4)) for pk, score in scores.items()}
