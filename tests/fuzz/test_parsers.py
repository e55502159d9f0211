"""Seeded rubbish for each parser. It may be refused in Lore's own words, and must raise nothing else."""

import json
import random
from contextlib import suppress
from datetime import UTC, date, datetime
from itertools import cycle
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from django.db import transaction

from integrations.llm.replies import final_json, safe_so_far
from integrations.llm.session import Shape
from integrations.llm.wire import Nonsense
from lore_project.demo.sample import write_export
from memory.access import Door
from memory.armor import for_prompt, instructs, mask
from memory.capture.passages import sentences, spoken
from memory.capture.validity import validity_in
from memory.capture.value_spans import whole_value
from memory.errors import InvalidInput
from memory.guidance.rules_files import draft_of, rules_import, rules_in
from memory.ingest.messages import MAX_CHARACTERS
from memory.models.scoped import Scope
from memory.screening.redact import screen
from memory.search.messages import search_messages
from memory.text.dates import parse_day, periods_in
from memory.text.numbers import numbers_in
from memory.text.terms import index_terms
from memory.text.values import read_value, same_value
from research.questions.intent import intent_of
from research.questions.kinds import kind_of
from research.questions.plan import plan_for
from slackbot.export.importer import Options, export_import
from slackbot.markup import Names, message_text, readable
from slackbot.records import changes_from
from slackbot.reminders.times import read_when
from tests.cast import actor
from tests.fuzz.caps import EFFORT, cpu_cap
from tests.fuzz.patterns import every_pattern, example

TODAY = date(2028, 2, 29)
# What Python takes for the same letter when it ignores case, or for a digit.
LOOKALIKES = {"i": "İı", "s": "ſ", "k": "K", "1": "١¹①", "2": "²２", "0": "٠", " ": "\u00a0\n\t\u2028"}
ODDITIES = [
    "\0",
    "\ud800",
    "\u202e",
    "e\u0301",
    "日本語",
    "👩‍👩‍👧",
    "%s",
    "{0}",
    "\\",
    "'",
    '"',
    "9" * 40,
    "9" * 5000,
    "1e999",
]
ODDITIES += ["0", "31", "99", "9999", "0000", "2100-02-29", "-", ".", ",", ":", "/", "$", "%", "?", "*", "`", "#"]
ODD_VALUES = [
    None,
    True,
    -1,
    2**70,
    1e308,
    float("nan"),
    "",
    "\0\ud800",
    "9" * 5000,
    "99999999999.0",
    "0.0",
    [],
    {},
    [[]],
]
ODD_VALUES += [[None, {}], {"ts": {}}, "../..", "U" * 3000]
KEYS = """id name ts user text type subtype thread_ts edited blocks elements attachments files reactions count members
    tz profile message previous_message deleted_ts style rows fields title bot_id comment
    user_profile team_id""".split()
KINDS = """message_changed message_deleted tombstone bot_message rich_text rich_text_section rich_text_list
    rich_text_quote table link emoji mrkdwn 1780000000.000100""".split()


def texts(count, *sources):
    """Runs of what the patterns in those files look for, slightly spoilt."""
    patterns = [each for each, (place, _) in every_pattern().items() if any(name in place for name in sources)]
    assert patterns
    for seed in range(count * EFFORT):
        chance = random.Random(seed)
        parts = [
            chance.choice(ODDITIES) if chance.random() < 0.2 else "".join(example(chance.choice(patterns), chance))
            for _ in range(chance.choice((1, 1, 2, 3, 8)))
        ]
        odds = chance.choice((0, 0, 0.3))
        letters = chance.choice((" ", " ", "", "\n")).join(parts)
        yield "".join(chance.choice(LOOKALIKES.get(c, c)) if chance.random() < odds else c for c in letters)


def junk(chance, depth=0):
    roll = chance.random()
    if depth > 4 or roll < 0.5:
        return chance.choice(ODD_VALUES if roll < 0.25 else KINDS)
    if roll < 0.7:
        return [junk(chance, depth + 1) for _ in range(chance.randrange(3))]
    return {key: junk(chance, depth + 1) for key in chance.sample(KEYS, 5)}


def spoilt(value, chance):
    if chance.random() < 0.04:
        return junk(chance)
    if isinstance(value, dict):
        added = {chance.choice(KEYS): junk(chance)} if chance.random() < 0.5 else {}
        return {key: spoilt(each, chance) for key, each in value.items()} | added
    return [spoilt(each, chance) for each in value] if isinstance(value, list) else value


class Price(Shape):
    price: int


def read_a_value(text):
    value = read_value(text, TODAY)
    assert not value.key or same_value(value.key, value.key)
    start, end = whole_value(text, (len(text) // 3, len(text) // 2), TODAY)
    assert 0 <= start <= end <= len(text)
    first, last = validity_in(text, TODAY)
    assert not (first and last) or first <= last
    list(numbers_in(text))


def read_dates(text):
    assert all(each.first <= each.last for past in (False, True) for each in periods_in(text, TODAY, past=past))
    parse_day(text, "after:")


def read_a_reply(text):
    safe_so_far(text)
    with suppress(Nonsense):
        final_json(text, Price)


PARSERS = {
    "values": (read_a_value, "capture/val", "capture/amounts", "numbers", "clock", "dates"),
    "dates": (read_dates, "dates"),
    "reminders": (lambda text: read_when(text, datetime(2028, 2, 29, tzinfo=UTC)), "reminders/", "clock", "dates"),
    "markup": (lambda text: readable(text, Names()), "markup"),
    "screening": (lambda text: screen(text).encode(), "screening"),
    "armor": (lambda text: (mask(text), instructs(text), for_prompt(text)), "armor"),
    "passages": (lambda text: (sentences(spoken(text)), index_terms(text)), "passages", "terms"),
    "questions": (
        lambda text: (intent_of(text, TODAY), kind_of(text), plan_for(text)),
        "intent",
        "routing",
        "plan",
        "dates",
    ),
    "rules": (lambda text: [draft_of(rule, Scope()) for rule in rules_in(text)], "rules_files", "formats/text"),
    "replies": (read_a_reply, "replies"),
}


@pytest.mark.parametrize("name", PARSERS)
def test_a_parser_takes_any_text(name):
    parse, *sources = PARSERS[name]
    for text in texts(400, *sources):
        with suppress(InvalidInput), cpu_cap(2):
            parse(text if name in ("markup", "screening", "replies") else screen(text) or "a")


@pytest.mark.parametrize("name", PARSERS)
def test_a_parser_is_quick_on_the_longest_message(name):
    parse, *sources = PARSERS[name]
    for text in texts(4, *sources):
        run = screen(text) + " "
        with suppress(InvalidInput), cpu_cap(3):
            parse(run * (MAX_CHARACTERS // len(run)))


def test_any_slack_record_is_read_or_skipped():
    for seed in range(1000 * EFFORT):
        chance = random.Random(seed)
        record = {"ts": "1780000000.000100"} | {key: junk(chance) for key in chance.sample(KEYS, 8)}
        assert changes_from(record, Names())
        assert isinstance(message_text(record, Names()), str)


def test_any_search_is_run_or_refused(cast):
    cast.post(cast.pricing, cast.member, "The Pro plan is $29.")
    for start, text in zip(
        cycle(["", "in:", "plan from:", "after:", "plan before:"]), texts(40, "search/query", "dates")
    ):
        with suppress(InvalidInput):
            search_messages(actor=actor(cast.member), text=start + text)


def test_any_rules_file_is_proposed_or_refused(cast):
    nested = ["> " * 5000 + "a", "- " * 5000 + "a", "[" * 20_000, "*a " * 20_000, "#\n-\n", "# ~\n- a"]
    for text in [*texts(15, "rules_files", "formats/text"), *nested]:
        for encoding in ("utf-8", "utf-16"):
            with suppress(InvalidInput), cpu_cap(5):
                content = text.encode(encoding, "surrogatepass")
                rules_import(actor=actor(cast.member), name=text[:50], content=content, scope=Scope())


@pytest.fixture
def sample(tmp_path):
    write_export(tmp_path / "sample.zip", TODAY.replace(year=2024))
    with ZipFile(tmp_path / "sample.zip") as export:
        return {name: json.loads(export.read(name)) for name in export.namelist()}


def test_an_export_with_spoilt_records_is_imported_or_refused(db, sample, tmp_path):
    stored = 0
    for seed in range(6 * EFFORT):
        chance = random.Random(seed)
        with ZipFile(tmp_path / "spoilt.zip", "w") as export:
            for name, records in sample.items():
                export.writestr(name, json.dumps(spoilt(records, chance)))
        with suppress(InvalidInput), transaction.atomic():
            stored += export_import(path=tmp_path / "spoilt.zip", options=Options(), door=Door.CLI)[1].messages
            transaction.set_rollback(True)
    assert stored


def test_an_export_with_spoilt_bytes_is_read_or_refused(db, sample, tmp_path):
    with ZipFile(path := tmp_path / "spoilt.zip", "w", ZIP_DEFLATED) as export:
        for name, records in sample.items():
            export.writestr(name, json.dumps(records))
    whole = path.read_bytes()
    for seed in range(150 * EFFORT):
        chance, content = random.Random(seed), bytearray(whole)
        for _ in range(chance.choice((1, 5, 40))):
            content[chance.randrange(len(content))] = chance.choice((0, 12, 14, 255, chance.randrange(256)))
        path.write_bytes(content)
        with suppress(InvalidInput), cpu_cap(2):
            export_import(path=path, options=Options(dry_run=True), door=Door.CLI)
