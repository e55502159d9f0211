"""Times of day and time zones, as people write them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import time
from functools import cache
from zoneinfo import available_timezones

from memory.errors import InvalidInput

# The "T" is that of 2026-03-25T17:00.
CLOCK = re.compile(
    r"(?:\bat |@ ?)?(?:(?<![\d:/.])(?<!\d-)\b|(?<=\dT)|(?<=:\d\d-))"
    r"(?:(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d))? ?(?P<half>[ap])(?:\.m\b\.?|m\b)"
    r"|(?P<full_hour>\d\d?):(?P<full_minute>\d\d)(?::\d\d(?:\.\d{1,6})?)?(?:\b|(?=Z))|(?P<noon>noon|midday)\b)",
    re.IGNORECASE,
)
# As in "5-8pm". `CLOCK` passes over what follows a digit and a hyphen, which is mostly part of a date.
HOURS_DASH = re.compile(r"(?<=\d)-(?=\d\d?(?::\d\d)? ?[ap]\.?m\b)", re.IGNORECASE)
ZONE = re.compile(
    r" ?\(?(?P<zone>(?i:utc|gmt)(?: ?[-+−]\d\d?(?::\d\d)?)?|(?<=\d)(?:Z|\+\d\d:\d\d)|[A-Z]{1,3}[SDE]T"
    r"|(?i:[ecmp][sd]?t|ces?t|bst|ist|eastern|central|mountain|pacific)(?: [Tt]ime)?|[A-Z][A-Za-z]{1,12} time)\b\)?"
)


def time_of(match: re.Match[str]) -> time:
    if match["noon"]:
        return time(12)
    hour = int(match["hour"] or match["full_hour"])
    minute = int(match["minute"] or match["full_minute"] or 0)
    if minute > 59 or hour not in (range(1, 13) if match["half"] else range(24)):
        raise InvalidInput(f"“{match[0]}” is not a time of day.")
    if match["half"]:
        hour = hour % 12 + (12 if match["half"].lower() == "p" else 0)
    return time(hour, minute)


def times_in(text: str) -> Iterator[tuple[time, re.Match[str]]]:
    """Each time of day that a text names, with its match."""
    for match in CLOCK.finditer(HOURS_DASH.sub("–", text)):
        with suppress(InvalidInput):
            yield time_of(match), match


def zone_key(written: str) -> str:
    """One name for "PT", "PST" and "Pacific time": people write these for the same clock all year."""
    name = written.lower().removesuffix(" time").replace(" ", "")
    if name in ("eastern", "central", "mountain", "pacific") or re.fullmatch(r"[ecmp][sd]t", name):
        return f"{name[0]}t"
    return {"z": "utc", "gmt": "utc", "+00:00": "utc", "cest": "cet"}.get(name, name)


@cache
def zone_names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones() if "/" in name or name == "UTC"}


def zone_named(name: str) -> str:
    if name.lower() not in zone_names():
        raise InvalidInput(f"I don't know the time zone “{name[:40]}”. Write it like Europe/Berlin.")
    return zone_names()[name.lower()]
