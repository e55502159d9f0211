"""Work out a document's date from its text, its name and its properties. A file's time on disk is not used."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from pathlib import PurePath

from memory.documents.structure import Block, Heading, Listing, Paragraph, Parsed, Table
from memory.errors import InvalidInput
from memory.models import Document
from memory.text.dates import Period, periods_in

LABEL = re.compile(
    r"""(?:^|[|·•(,.;–—-]\ |\(|\bthis\ \w+\ (?:is|was)\ )[-\ ]*
    (?:(?:last\ ?)?(?:updated?|revis(?:ed|ion)|modified|reviewed|edited|mod)|effective|valid|published|issued?|approved
      |adopted|dated?|as\ of|version\ [\w.]+|v\d[\d.]*)
    (?:\ (?:date|on|from|as\ of|at))*[:,\ –—(-]+(?:[a-z]+day,?\ )?""",
    re.IGNORECASE | re.VERBOSE,
)
YEAR = re.compile(r"(?<![\d$€£#])(?:19[89]|20\d)\d(?!\d)")
OPENING_BLOCKS = 8
CLOSING_BLOCKS = 2
MAX_ROWS = 12
LONGEST_LINE = 300
# Downloading from an online editor, or printing to PDF, writes that moment into the file's properties.
FRESH_COPY = timedelta(days=7)
# The libraries that programs write Word and PowerPoint files with leave their templates' dates in them.
TEMPLATE_DAYS = (date(2013, 12, 23), date(2013, 1, 27))


def date_of(parsed: Parsed, name: str, *, arrived: datetime, is_shared: bool) -> tuple[datetime, Document.Dating]:
    saved = parsed.saved_at.replace(tzinfo=parsed.saved_at.tzinfo or UTC) if parsed.saved_at else None
    if saved and (arrived - saved < FRESH_COPY or saved.date() in TEMPLATE_DAYS or saved.year <= 1980):
        saved = None
    if period := stated_period(parsed, name, arrived.date()):
        # "Prices 2026" was written at some time in that year, which the file or its message may tell.
        known = (each for each in (saved, arrived if is_shared else None) if each)
        within = next((each for each in known if period.first <= each.date() <= period.last), None)
        return within or moment_on(period.first, arrived), Document.Dating.OWN
    if saved:
        return saved, Document.Dating.OWN
    return arrived, Document.Dating.SHARED if is_shared else Document.Dating.NONE


def moment_on(day: date, latest: datetime) -> datetime:
    """Noon, which is the same day in nearly every time zone."""
    if day > latest.date() + timedelta(days=1):
        raise InvalidInput(f"A document's date cannot be in the future, as {day} is.")
    return min(datetime.combine(day, time(12), UTC), latest)


def stated_period(parsed: Parsed, name: str, today: date) -> Period | None:
    """The latest date that a label gives, else a date in the title, on a line of its own, or in the file's name."""
    opening = [line[:LONGEST_LINE] for block in parsed.blocks[:OPENING_BLOCKS] for line in lines_in(block)]
    closing = [line[:LONGEST_LINE] for block in parsed.blocks[-CLOSING_BLOCKS:] for line in lines_in(block)]
    lines = [*(line[:LONGEST_LINE] for line in parsed.details[:50]), *opening, *closing]
    labelled = [
        period
        for line in lines
        for label in LABEL.finditer(line)
        for period in periods_with_years(line[label.end() :], today)
        if period.span[0] == 0
    ]
    if labelled:
        return max(labelled, key=lambda period: period.first)
    alone = [each for line in opening[:3] for each in periods_with_years(line, today) if each.span == (0, len(line))]
    titles = [*(block.text for block in parsed.blocks[:1] if isinstance(block, Heading)), PurePath(name).stem]
    titled = [period for title in titles for period in periods_with_years(title.replace("_", " "), today)]
    return min([*alone, *titled], key=lambda period: period.last - period.first, default=None)


def lines_in(block: Block) -> list[str]:
    if isinstance(block, Table):  # only its title, or a name and a value
        rows = (list(dict.fromkeys(filter(None, map(str.strip, row.cells)))) for row in block.rows[:MAX_ROWS])
        return [": ".join(cells) for cells in rows if len(cells) <= 2]
    if isinstance(block, Listing):
        return [item for item in block.items[:MAX_ROWS] if ": " in item]
    return [block.text] if isinstance(block, Heading | Paragraph) else []


def periods_with_years(text: str, today: date) -> Iterator[Period]:
    """A day that is still to come is what the document is about, and not when it was written."""
    years = {int(year[0]): year.span() for year in YEAR.finditer(text)}
    named = [each for each in periods_in(text, today, past=True) if str(each.first.year) in text[slice(*each.span)]]
    for year in years.keys() - {each.first.year for each in named}:
        named.append(Period(date(year, 1, 1), date(year, 12, 31), years[year]))
    return (period for period in named if period.first <= today)
